#include "culprit/bisect/planner.hpp"

#include "search/odds.hpp"
#include "search/whole_way.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

// The result of a revert scales the suspects' weights by these factors and rules nobody out,
// because two commits can cause a failure together or mask each other.
constexpr double left_when_cleared = 0.01;
constexpr double left_when_others_help = 0.001;
/// A commit that passes alone may still fail on top of the commits before it.
constexpr double left_when_harmless_alone = 0.05;
/// A probe whose result is almost certain gives fewer bits of information than this, and is not
/// worth running however cheap it is.
constexpr double min_bits = 0.05;
/// How many of the visits, and of the guesses, are followed to the answer.
constexpr size_t most_weighed = 6;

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

/// Collects the moves that the allowance covers, and picks one. Information per second makes the
/// short list, and the whole way to the answer decides.
class Contest {
public:
  Contest(const Position &position, const CostModel &costs)
      : position_(position), costs_(costs),
        midpoint_{Move::Kind::visit, {plain_midpoint(position)}},
        allowance_(std::ranges::min(position.suspects, {}, &Suspect::plain_seconds).plain_seconds -
                   position.gambled),
        total_(total_weight(position.suspects)) {
    enter_visits();
    enter_guesses(Move::Kind::revert, &Suspect::can_revert);
    enter_guesses(Move::Kind::apply, &Suspect::can_apply);
  }

  std::optional<Plan> winner() {
    std::optional<Entry> best = best_visit();
    std::ranges::stable_sort(guesses_, std::greater(), &Entry::rate);
    guesses_.resize(std::min(guesses_.size(), 2 * most_weighed));
    for (const Entry &guess : guesses_)
      if (!best || (guess.rate() > best->rate() && whole_way(guess) < best->whole_way))
        return guess.plan;
    return best ? std::optional(best->plan) : std::nullopt;
  }

private:
  struct Entry {
    Plan plan;
    double bits = 0;
    double whole_way = 0;

    double rate() const { return bits / plan.seconds; }
  };

  double whole_way(const Entry &entry) const {
    return expected_seconds(position_, costs_, entry.plan);
  }

  std::optional<Entry> best_visit() {
    std::ranges::stable_sort(visits_, std::greater(), &Entry::bits);
    // The two that tell the most stay, as they are a likely suspect and its parent if there is one.
    if (visits_.size() > most_weighed) {
      std::ranges::stable_sort(std::span(visits_).subspan(2), std::greater(), &Entry::rate);
      visits_.resize(most_weighed);
    }
    std::optional<Entry> best;
    for (Entry &visit : visits_) {
      visit.whole_way = whole_way(visit);
      // A visit that gives no answer leaves all of the way to go.
      double wasted = visit.plan.seconds *
                      (1 / chance_of_answer(position_, visit.plan.move.commits.front()) - 1);
      visit.whole_way += wasted;
      if (!best || visit.whole_way < best->whole_way * (1 - 1e-9))
        best = visit;
    }
    return best;
  }

  void enter(Move move, double chance, double bits) {
    if (bits < min_bits || position_.tried.contains(move))
      return;
    double seconds = costs_.cost(tree_of(move, costs_));
    std::vector<Entry> &entries = move.kind == Move::Kind::visit ? visits_ : guesses_;
    if (bool halves = move == midpoint_; halves || seconds <= allowance_)
      entries.push_back({{std::move(move), chance, seconds, halves}, bits});
  }

  void enter_visits() {
    const std::vector<Suspect> &suspects = position_.suspects;
    double so_far = 0;
    for (const Suspect &suspect : std::span(suspects).first(suspects.size() - 1)) {
      so_far += suspect.weight;
      double chance = 1 - so_far / total_;
      if (suspect.can_visit)
        enter({Move::Kind::visit, {suspect.commit}}, chance,
              entropy(chance) * chance_of_answer(position_, suspect.commit));
    }
  }

  void enter_guess(Move move) {
    double guilty = 0;
    for (const Suspect &suspect : position_.suspects)
      if (std::ranges::binary_search(move.commits, suspect.commit))
        guilty += suspect.weight / total_;
    double passes = move.kind == Move::Kind::revert ? guilty : 1 - guilty;
    // A hit on one commit is also the early answer, which is credited as one more probe's worth of
    // information.
    double bits = entropy(guilty) + (move.commits.size() == 1 ? guilty : 0);
    enter(std::move(move), passes, bits);
  }

  /// Enters each single suspect, and growing groups of the suspects with the highest weight per
  /// cost.
  void enter_guesses(Move::Kind kind, bool Suspect::*is_possible) {
    std::vector<std::pair<double, size_t>> by_value;
    for (const Suspect &suspect : position_.suspects) {
      Move move{kind, {suspect.commit}};
      if (suspect.*is_possible) {
        by_value.emplace_back(suspect.weight / costs_.cost(tree_of(move, costs_)), suspect.commit);
        enter_guess(move);
      } else if (kind == Move::Kind::revert && !suspect.blockers.empty()) {
        move.commits.insert(move.commits.end(), suspect.blockers.begin(), suspect.blockers.end());
        enter_guess(move);
      }
    }
    std::ranges::stable_sort(by_value, std::greater(), [](const auto &pair) { return pair.first; });
    by_value.resize(std::min(by_value.size(), position_.max_group));
    std::vector<size_t> group;
    for (const auto &[value, commit] : by_value) {
      group.insert(std::ranges::upper_bound(group, commit), commit);
      if (group.size() > 1)
        enter_guess({kind, group});
    }
  }

  const Position &position_;
  const CostModel &costs_;
  Move midpoint_;
  double allowance_;
  double total_;
  std::vector<Entry> visits_;
  std::vector<Entry> guesses_;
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

void advance_by_guess(Position &position, const Move &move, ProbeResult result) {
  const std::vector<size_t> &group = move.commits;
  bool reverts = move.kind == Move::Kind::revert;
  bool is_in_group = result == (reverts ? ProbeResult::passes : ProbeResult::fails);
  if (result == ProbeResult::unknown && group.size() > 1)
    position.max_group = group.size() / 2;
  for (Suspect &suspect : position.suspects) {
    bool is_member = has(group, suspect.commit);
    if (is_in_group && !is_member)
      suspect.weight *= left_when_others_help;
    if (!is_in_group && is_member && result != ProbeResult::unknown)
      suspect.weight *= reverts ? left_when_cleared : left_when_harmless_alone;
    if (is_member && group.size() == 1)
      (reverts ? suspect.can_revert : suspect.can_apply) = false;
  }
}

} // namespace

Applied tree_of(const Move &move, const CostModel &costs) {
  if (move.kind == Move::Kind::visit)
    return costs.up_to(move.commits.front());
  return move.kind == Move::Kind::revert ? costs.without(move.commits) : costs.only(move.commits);
}

bool is_early_answer(const Move &move, ProbeResult result) {
  return move.kind != Move::Kind::visit && move.commits.size() == 1 &&
         result == (move.kind == Move::Kind::revert ? ProbeResult::passes : ProbeResult::fails);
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
        (move.kind != Move::Kind::visit || (move.commits.front() >= suspects.front().commit &&
                                            move.commits.front() < suspects.back().commit)))
      return Plan{move};
  std::optional<Plan> winner = Contest(position, costs).winner();
  return winner ? winner : halve(position, costs);
}

Position advance(Position position, const Plan &plan, ProbeResult result) {
  position.tried.insert(plan.move);
  if (!plan.halves && !plan.spare)
    position.gambled += plan.seconds;
  if (plan.move.kind == Move::Kind::visit)
    advance_by_visit(position, plan.move.commits.front(), result);
  else
    advance_by_guess(position, plan.move, result);
  return position;
}

std::string Plan::explain() const {
  if (seconds == 0)
    return "its answer is on record";
  if (spare)
    return fmt::format("for an idle worker: {:.0f}% likely to pass", chance * 100);
  return fmt::format("{}: {:.0f}% likely to pass, {:.2f} bits for a predicted {:.0f} s",
                     halves ? "halves the suspects" : "the shortest way to the answer",
                     chance * 100, entropy(chance), seconds);
}

} // namespace culprit::bisect
