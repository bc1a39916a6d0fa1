#include "search/whole_way.hpp"

#include "search/odds.hpp"

namespace culprit::bisect {
namespace {

/// People can act on the early answer, so the time after it counts for less.
constexpr double share_after_early_answer = 0.75;
/// A way that is less likely than this is not followed probe by probe.
constexpr double least_chance_followed = 0.02;

bool reverts_one_with_its_blockers(const Position &position, const Move &move) {
  auto first = std::ranges::find(position.suspects, move.commits.front(), &Suspect::commit);
  return move.kind == Move::Kind::revert && first != position.suspects.end() &&
         std::ranges::equal(first->blockers, std::span(move.commits).subspan(1));
}

class Rollout {
public:
  Rollout(const CostModel &costs, Applied first) : costs_(costs), imagined_{std::move(first)} {}

  /// `chance` is that the search gets here.
  double seconds(std::span<const Suspect> suspects, double chance) {
    if (suspects.size() == 1)
      return seconds_to_confirm(suspects.front().commit);
    double total = total_weight(suspects);
    std::optional<size_t> middle;
    double share = 0;
    double so_far = 0;
    for (size_t i = 0; i + 1 < suspects.size(); ++i) {
      so_far += suspects[i].weight / total;
      if (suspects[i].can_visit && (!middle || std::abs(so_far - 0.5) < std::abs(share - 0.5))) {
        middle = i;
        share = so_far;
      }
    }
    if (!middle)
      return 0;
    Applied tree = costs_.up_to(suspects[*middle].commit);
    double sum = costs_.cost(tree, imagined_);
    // Each later step is about half as long.
    if (chance < least_chance_followed)
      return 2 * sum + costs_.seconds_per_probe() * std::log2(suspects.size());
    imagined_.push_back(std::move(tree));
    sum += share * seconds(suspects.first(*middle + 1), chance * share) +
           (1 - share) * seconds(suspects.subspan(*middle + 1), chance * (1 - share));
    imagined_.pop_back();
    return sum;
  }

  /// Leaves out what the two probes would cost on any way.
  double seconds_to_confirm(size_t culprit) {
    Applied tree = costs_.up_to(culprit);
    double sum = costs_.cost(tree, imagined_);
    imagined_.push_back(tree);
    tree[culprit] = false;
    sum += costs_.cost(tree, imagined_);
    imagined_.pop_back();
    return sum - 2 * costs_.seconds_per_probe();
  }

private:
  const CostModel &costs_;
  std::vector<Applied> imagined_; ///< the trees that are built on the way here
};

} // namespace

double expected_seconds(const Position &position, const CostModel &costs, const Plan &plan) {
  Rollout rollout(costs, tree_of(plan.move, costs));
  double seconds = plan.seconds;
  for (ProbeResult result : {ProbeResult::passes, ProbeResult::fails}) {
    double chance = result == ProbeResult::passes ? plan.chance : 1 - plan.chance;
    bool is_answer =
        is_early_answer(plan.move, result) ||
        (result == ProbeResult::passes && reverts_one_with_its_blockers(position, plan.move));
    if (!is_answer)
      seconds += chance * rollout.seconds(advance(position, plan, result).suspects, chance);
    else if (!position.stops_early)
      seconds +=
          chance * share_after_early_answer * rollout.seconds_to_confirm(plan.move.commits.front());
  }
  return seconds;
}

} // namespace culprit::bisect
