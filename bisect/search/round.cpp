// Choosing probes for several workers at once.
#include "culprit/bisect/planner.hpp"

#include "search/odds.hpp"

#include <map>

namespace culprit::bisect {
namespace {

/// A gain below this is floating-point rounding error.
constexpr double min_gain = 1e-12;

/// The probes chosen so far to run in parallel. It also partitions the suspects into the groups
/// that the results of those probes cannot tell apart.
class Round {
public:
  Round(const Position &position, const CostModel &costs)
      : position_(position), suspects_(position.suspects), costs_(costs),
        groups_(suspects_.size()) {}

  const std::vector<Plan> &plans() const { return plans_; }

  void add(const Plan &plan) {
    plans_.push_back(plan);
    Applied tree = tree_of(plan.move, costs_);
    std::map<std::pair<size_t, bool>, size_t> parts;
    for (size_t i = 0; i < suspects_.size(); ++i)
      groups_[i] =
          parts.try_emplace({groups_[i], tree[suspects_[i].commit]}, parts.size()).first->second;
  }

  /// Adds the visit nearest to the middle of the suspects, unless the round has it already.
  void add_middle() {
    add_best([&](size_t i) {
      double share = static_cast<double>(i + 1) / static_cast<double>(suspects_.size());
      return entropy(share);
    });
  }

  /// Adds the visit that gives the most information beyond the probes already in the round. Returns
  /// false if no visit adds any.
  bool add_most_telling() {
    std::vector<double> all(suspects_.size());
    for (size_t i = 0; i < suspects_.size(); ++i)
      all[groups_[i]] += suspects_[i].weight;
    std::vector<double> so_far(suspects_.size());
    std::vector<double> gains;
    double total = total_weight(suspects_);
    double gain = 0;
    for (size_t i = 0; i < suspects_.size(); ++i) {
      size_t group = groups_[i];
      gain -= all[group] / total * entropy(so_far[group] / all[group]);
      so_far[group] += suspects_[i].weight;
      gain += all[group] / total * entropy(so_far[group] / all[group]);
      gains.push_back(gain);
    }
    return add_best([&](size_t i) { return gains[i]; });
  }

private:
  template <typename Gain> bool add_best(const Gain &gain_of) {
    std::optional<size_t> best;
    double best_gain = min_gain;
    for (size_t i = 0; i + 1 < suspects_.size(); ++i)
      if (double gain = gain_of(i) * chance_of_answer(position_, suspects_[i].commit);
          suspects_[i].can_visit && gain > best_gain) {
        best = i;
        best_gain = gain;
      }
    if (!best)
      return false;
    Move move{Move::Kind::visit, {suspects_[*best].commit}};
    if (std::ranges::find(plans_, move, &Plan::move) != plans_.end())
      return false;
    add({.move = move,
         .chance = total_weight(suspects_.subspan(*best + 1)) / total_weight(suspects_),
         .seconds = costs_.cost(tree_of(move, costs_)),
         .spare = true});
    return true;
  }

  const Position &position_;
  std::span<const Suspect> suspects_;
  const CostModel &costs_;
  std::vector<size_t> groups_; ///< each suspect's group
  std::vector<Plan> plans_;
};

} // namespace

bool is_useful(const Position &position, const Move &move) {
  const std::vector<Suspect> &suspects = position.suspects;
  if (suspects.size() < 2 || position.tried.contains(move))
    return false;
  if (move.kind == Move::Kind::visit)
    return move.commits.front() >= suspects.front().commit &&
           move.commits.front() < suspects.back().commit;
  return std::ranges::any_of(
      suspects, [&](const Suspect &suspect) { return has(move.commits, suspect.commit); });
}

std::vector<Plan> plan_round(const Position &position, const CostModel &costs, unsigned workers) {
  std::optional<Plan> first = plan(position, costs);
  if (!first)
    return {};
  if (has(position.free, first->move)) {
    // Ask for the other useful free moves too: a fleet may still be running some of them, and it
    // cancels every probe that it is not asked for.
    std::vector<Plan> known{*first};
    for (const Move &move : position.free)
      if (workers > 1 && is_useful(position, move) &&
          std::ranges::find(known, move, &Plan::move) == known.end())
        known.push_back({move});
    return known;
  }
  Round round(position, costs);
  round.add(*first);
  if (workers > 1)
    round.add_middle();
  for (bool added = true; added && round.plans().size() < workers;)
    added = round.add_most_telling();
  return round.plans();
}

} // namespace culprit::bisect
