#include "culprit/bisect/planner.hpp"

#include <algorithm>

namespace culprit::bisect {

CostModel::CostModel(const Survey &survey) : survey_(&survey), current_(survey.units.size()) {
  built(without({}));
}

/// Identifies the output of a build unit in `tree`. That output depends only on which of the
/// commits that touch the unit are applied.
std::uint64_t CostModel::version(size_t unit, const Applied &tree) const {
  constexpr std::uint64_t mixer = 0x9E3779B97F4A7C15;
  std::uint64_t hash = (unit + 1) * mixer;
  for (size_t commit : survey_->units[unit].touched_by)
    if (!tree[commit])
      hash = ((hash ^ (hash >> 29U)) + commit + 1) * mixer;
  return hash;
}

double CostModel::cost(const Applied &tree) const {
  double seconds = survey_->seconds_per_probe;
  for (size_t unit = 0; unit < current_.size(); ++unit) {
    std::uint64_t wanted = version(unit, tree);
    if (survey_->units[unit].cacheable ? !cached_.contains(wanted) : wanted != current_[unit])
      seconds += survey_->units[unit].seconds;
  }
  return seconds;
}

void CostModel::built(const Applied &tree) {
  for (size_t unit = 0; unit < current_.size(); ++unit)
    cached_.insert(current_[unit] = version(unit, tree));
}

Applied CostModel::up_to(size_t commit) const {
  Applied tree(survey_->changes_tool.size(), false);
  std::fill_n(tree.begin(), commit + 1, true);
  return tree;
}

Applied CostModel::without(const std::vector<size_t> &commits) const {
  Applied tree(survey_->changes_tool.size(), true);
  for (size_t commit : commits)
    tree[commit] = false;
  return tree;
}

} // namespace culprit::bisect
