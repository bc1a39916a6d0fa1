#include "culprit/bisect/planner.hpp"

#include "search/odds.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

// The result of a revert scales the suspects' weights by these factors and rules nobody out,
// because two commits can cause a failure together or mask each other.
constexpr double left_when_cleared = 0.01;
constexpr double left_when_others_help = 0.001;
/// A probe whose result is almost certain gives fewer bits of information than this, and is not
/// worth running however cheap it is.
constexpr double min_bits = 0.05;

/// Returns the first commit that plain bisection of the original suspects would test and whose
/// result is not yet implied by earlier probes.
size_t plain_midpoint(const Position &position) {
  std::span<const size_t> open = position.first_commits;
  for (;;) {
    size_t middle = (open.size() - 1) / 2;
    if (open[middle] < position.suspects.front().commit)
      open = open.subspan(middle + 1);
    else if (open[middle] >= position.suspects.back().commit)
      open = open.first(middle + 1);
    else
      return open[middle];
  }
}

std::optional<Plan> halve(const Position &position, const CostModel &costs) {
  const std::vector<Suspect> &suspects = position.suspects;
  size_t midpoint = plain_midpoint(position);
  std::optional<Plan> best;
  double best_bits = 0;
  for (size_t i = 0; i + 1 < suspects.size(); ++i) {
    double chance = 1 - static_cast<double>(i + 1) / static_cast<double>(suspects.size());
    double bits = entropy(chance) * chance_of_answer(position, suspects[i].commit);
    if (suspects[i].commit == midpoint && position.dead_ends.empty())
      // Entropy is at most 1 bit, so this makes the midpoint win.
      bits = 2;
    if (suspects[i].can_visit && bits >= best_bits) {
      best = Plan{{Move::Kind::visit, {suspects[i].commit}}, chance, 0, true};
      best_bits = bits;
    }
  }
  if (best)
    best->seconds = costs.cost(tree_of(best->move, costs));
  return best;
}

void price_plain_bisection(std::span<Suspect> suspects, CostModel costs, double so_far) {
  if (suspects.size() == 1) {
    suspects.front().plain_seconds = so_far;
    return;
  }
  size_t middle = (suspects.size() - 1) / 2;
  Applied tree = costs.up_to(suspects[middle].commit);
  so_far += costs.cost(tree);
  costs.built(tree);
  price_plain_bisection(suspects.first(middle + 1), costs, so_far);
  price_plain_bisection(suspects.subspan(middle + 1), std::move(costs), so_far);
}

/// Picks, among the candidate moves entered, the one that gains the most information per predicted
/// second.
class Contest {
public:
  Contest(const Position &position, const CostModel &costs)
      : position_(position), costs_(costs),
        midpoint_{Move::Kind::visit, {plain_midpoint(position)}},
        allowance_(std::ranges::min(position.suspects, {}, &Suspect::plain_seconds).plain_seconds -
                   position.gambled) {}

  void enter(Move move, double chance, double bits) {
    if (bits < min_bits || position_.tried.contains(move))
      return;
    double seconds = costs_.cost(tree_of(move, costs_));
    if (bool halves = move == midpoint_;
        (halves || seconds <= allowance_) && bits / seconds > best_rate_) {
      best_rate_ = bits / seconds;
      best_ = Plan{std::move(move), chance, seconds, halves};
    }
  }

  void enter_visits() {
    const std::vector<Suspect> &suspects = position_.suspects;
    double total = total_weight(suspects);
    double so_far = 0;
    for (const Suspect &suspect : std::span(suspects).first(suspects.size() - 1)) {
      so_far += suspect.weight;
      double chance = 1 - so_far / total;
      if (suspect.can_visit)
        enter({Move::Kind::visit, {suspect.commit}}, chance,
              entropy(chance) * chance_of_answer(position_, suspect.commit));
    }
  }

  /// Enters a revert of each single suspect, and reverts of growing groups of the suspects with the
  /// highest weight per cost.
  void enter_reverts() {
    double total = total_weight(position_.suspects);
    std::vector<std::pair<double, const Suspect *>> by_value;
    for (const Suspect &suspect : position_.suspects)
      if (suspect.can_revert) {
        double chance = suspect.weight / total;
        // If this revert passes, it also ends the search, which is credited as one more probe's
        // worth of information.
        enter({Move::Kind::revert, {suspect.commit}}, chance, entropy(chance) + chance);
        by_value.emplace_back(chance / costs_.cost(costs_.without({suspect.commit})), &suspect);
      }
    std::ranges::stable_sort(by_value, std::greater(), [](const auto &pair) { return pair.first; });
    by_value.resize(std::min(by_value.size(), position_.max_group));
    std::vector<size_t> group;
    double chance = 0;
    for (const auto &[value, suspect] : by_value) {
      group.insert(std::ranges::upper_bound(group, suspect->commit), suspect->commit);
      chance += suspect->weight / total;
      if (group.size() > 1)
        enter({Move::Kind::revert, group}, chance, entropy(chance));
    }
  }

  const std::optional<Plan> &winner() const { return best_; }

private:
  const Position &position_;
  const CostModel &costs_;
  Move midpoint_;
  double allowance_;
  std::optional<Plan> best_;
  double best_rate_ = 0;
};

void advance_by_visit(Position &position, size_t commit, ProbeResult result) {
  std::erase_if(position.suspects, [&](const Suspect &suspect) {
    return result == ProbeResult::passes ? suspect.commit <= commit
                                         : result == ProbeResult::fails && suspect.commit > commit;
  });
  for (Suspect &suspect : position.suspects)
    if (suspect.commit == commit)
      suspect.can_visit = false;
  if (result == ProbeResult::unknown)
    position.dead_ends.push_back(commit);
}

void advance_by_revert(Position &position, const std::vector<size_t> &group, ProbeResult result) {
  if (result == ProbeResult::unknown && group.size() > 1)
    position.max_group = group.size() / 2;
  for (Suspect &suspect : position.suspects) {
    bool reverted = has(group, suspect.commit);
    if (result == ProbeResult::fails && reverted)
      suspect.weight *= left_when_cleared;
    if (result == ProbeResult::passes && !reverted)
      suspect.weight *= left_when_others_help;
    if (reverted && group.size() == 1)
      suspect.can_revert = false;
  }
}

} // namespace

Applied tree_of(const Move &move, const CostModel &costs) {
  return move.kind == Move::Kind::visit ? costs.up_to(move.commits.front())
                                        : costs.without(move.commits);
}

Position opening(std::vector<Suspect> suspects, const CostModel &costs) {
  Position position{.suspects = std::move(suspects)};
  for (const Suspect &suspect : position.suspects)
    position.first_commits.push_back(suspect.commit);
  if (!position.suspects.empty())
    price_plain_bisection(position.suspects, costs, 0);
  return position;
}

std::optional<Plan> plan(const Position &position, const CostModel &costs) {
  const std::vector<Suspect> &suspects = position.suspects;
  if (suspects.size() < 2)
    return std::nullopt;
  for (const Move &move : position.free)
    if (!position.tried.contains(move) &&
        (move.kind == Move::Kind::revert || (move.commits.front() >= suspects.front().commit &&
                                             move.commits.front() < suspects.back().commit)))
      return Plan{move};
  Contest contest(position, costs);
  contest.enter_visits();
  contest.enter_reverts();
  return contest.winner() ? contest.winner() : halve(position, costs);
}

Position advance(Position position, const Plan &plan, ProbeResult result) {
  position.tried.insert(plan.move);
  if (!plan.halves && !plan.spare)
    position.gambled += plan.seconds;
  if (plan.move.kind == Move::Kind::visit)
    advance_by_visit(position, plan.move.commits.front(), result);
  else
    advance_by_revert(position, plan.move.commits, result);
  return position;
}

std::string Plan::explain() const {
  if (seconds == 0)
    return "its answer is on record";
  if (spare)
    return fmt::format("for an idle worker: {:.0f}% likely to pass", chance * 100);
  return fmt::format("{}: {:.0f}% likely to pass, {:.2f} bits for a predicted {:.0f} s",
                     halves ? "halves the suspects" : "the most gain for its cost", chance * 100,
                     entropy(chance), seconds);
}

} // namespace culprit::bisect
