#include "culprit/bisect/planner.hpp"

#include <algorithm>
#include <cmath>

namespace culprit::bisect {

namespace {

/// After this many files, a build has the precompiled headers that it wants.
constexpr unsigned early_files = 12;

} // namespace

CostModel::CostModel(const Survey &survey, bool starts_at_top)
    : survey_(&survey), seconds_per_probe_(survey.seconds_per_probe),
      current_(survey.units.size()) {
  built(starts_at_top ? without({}) : only({}));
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

double CostModel::work(const Applied &tree, std::span<const Applied> imagined) const {
  double seconds = 0;
  unsigned compiled = 0;
  for (size_t index = 0; index < current_.size(); ++index) {
    const WorkUnit &unit = survey_->units[index];
    std::uint64_t wanted = version(index, tree);
    if (wanted == (imagined.empty() ? current_[index] : version(index, imagined.back())))
      continue;
    auto has_it = [&](const Applied &other) { return version(index, other) == wanted; };
    if (unit.cacheable && (cached_.contains(wanted) || std::ranges::any_of(imagined, has_it))) {
      seconds += unit.files * survey_->seconds_per_hit;
    } else {
      seconds += unit.seconds;
      compiled += unit.files;
    }
  }
  return seconds + std::min(compiled, early_files) * survey_->seconds_per_early_file;
}

double CostModel::cost(const Applied &tree, std::span<const Applied> imagined) const {
  return seconds_per_probe_ + scale_ * work(tree, imagined);
}

// The error is laid on whichever part was predicted to be the larger. One probe may be an outlier,
// so the model goes only half of the way.
void CostModel::built(const Applied &tree, double measured_seconds) {
  constexpr double largest_step = 4;
  if (measured_seconds > 0) {
    double error = std::clamp(measured_seconds / cost(tree), 1 / largest_step, largest_step);
    (scale_ * work(tree, {}) > seconds_per_probe_ ? scale_ : seconds_per_probe_) *=
        std::sqrt(error);
  }
  built(tree);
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

Applied CostModel::only(const std::vector<size_t> &commits) const {
  Applied tree = without(commits);
  tree.flip();
  return tree;
}

} // namespace culprit::bisect
