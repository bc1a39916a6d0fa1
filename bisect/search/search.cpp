#include "search/search.hpp"

#include "search/later_commits.hpp"
#include "search/odds.hpp"

#include <fmt/core.h>

#include <numeric>

namespace culprit::bisect {
namespace {

/// The share of the weight that is spread evenly, since a ranking can be wrong about anything.
constexpr double doubt = 0.15;
/// A suspect with this share of the weight is worth reverting with the commits in its way.
constexpr double likely = 0.1;

class Search {
public:
  Search(const Investigation &inv, const Range &range, SearchRules rules)
      : inv_(inv), range_(range), rules_(rules), first_(range.floor + 1),
        survey_(inv.lab.survey({inv.timeline.commits.begin() + static_cast<long>(first_),
                                inv.timeline.commits.begin() + static_cast<long>(range.top) + 1})),
        costs_(survey_, !rules.applies), position_(opening(suspects(), costs_)) {
    position_.stops_early = rules.stops_early;
    for (const Probe &probe : inv.lab.remembered())
      if (std::optional<Move> move = move_of(probe))
        position_.free.push_back(*move);
  }

  Narrowing run() {
    Narrowing narrowed{.floor = range_.floor};
    while (!narrowed.reverted && !narrowed.applied) {
      std::vector<Plan> round = next_round();
      if (tell_from_blockers(narrowed))
        continue;
      if (round.empty())
        break;
      play(std::move(round), narrowed);
    }
    inv_.observer.expect({});
    for (const Suspect &suspect : position_.suspects)
      narrowed.suspects.push_back(first_ + suspect.commit);
    if (narrowed.suspects.empty())
      narrowed.suspects.push_back(range_.top);
    return narrowed;
  }

private:
  /// A probe for each worker, with none that has a conflict.
  std::vector<Plan> next_round() {
    unsigned workers = inv_.lab.width();
    for (;;) {
      std::vector<Plan> round = plan_round(position_, costs_, workers);
      bool applies = true;
      for (const Plan &next : round)
        if (std::optional<Id> stuck = inv_.lab.conflicting(probe_of(next.move))) {
          rule_out(next.move, *stuck);
          applies = false;
        }
      if (applies)
        return round;
    }
  }

  /// Where the top has passed without a suspect and its blockers, tries it without the blockers
  /// alone. Returns whether there was such a suspect.
  bool tell_from_blockers(Narrowing &narrowed) {
    for (Suspect &suspect : position_.suspects) {
      Move together{Move::Kind::revert, suspect.blockers};
      together.commits.insert(together.commits.begin(), suspect.commit);
      if (suspect.blockers.empty() || !has(passed_, together))
        continue;
      const size_t commit = first_ + suspect.commit;
      Move alone{Move::Kind::revert, std::exchange(suspect.blockers, {})};
      if (inv_.lab.conflicting(probe_of(alone)))
        continue;
      if (!position_.tried.contains(alone))
        play({{.move = alone, .chance = 0.5, .seconds = costs_.cost(tree_of(alone, costs_))}},
             narrowed);
      if (inv_.observer.fails(probe_of(alone))) {
        narrowed.reverted = commit;
        for (size_t blocker : alone.commits)
          narrowed.blockers.push_back(first_ + blocker);
      }
      return true;
    }
    return false;
  }

  /// Takes the answers as they come, and waits for none that they have made useless.
  void play(std::vector<Plan> round, Narrowing &narrowed) {
    if (inv_.request.explain)
      for (const Plan &next : round)
        inv_.progress.note(fmt::format("next {}, of {}: {}", probe_of(next.move).describe(),
                                       counted(position_.suspects.size(), "suspect"),
                                       next.explain()));
    while (!round.empty() && !narrowed.reverted && !narrowed.applied) {
      std::vector<Probe> probes;
      probes.reserve(round.size());
      for (const Plan &next : round)
        probes.push_back(probe_of(next.move));
      size_t first = inv_.observer.first_answered(probes);
      Plan answered = round[first];
      const Move &move = answered.move;
      ProbeResult result = inv_.observer.result(probes[first]);
      take_measure(answered, probes[first]);
      if (result == ProbeResult::passes)
        passed_.push_back(move);
      position_ = advance(std::move(position_), answered, result);
      if (result == ProbeResult::passes && move.kind == Move::Kind::visit)
        narrowed.floor = first_ + move.commits.front();
      else if (bisect::is_early_answer(move, result))
        (move.kind == Move::Kind::revert ? narrowed.reverted : narrowed.applied) =
            first_ + move.commits.front();
      std::erase_if(round, [&](const Plan &other) { return !is_useful(position_, other.move); });
    }
  }

  /// Puts the measured cost in the place of the predicted one, which is what guesses are charged.
  void take_measure(Plan &answered, const Probe &probe) {
    double measured = answered.seconds > 0 ? inv_.observer.take_seconds(probe) : 0;
    costs_.built(tree_of(answered.move, costs_), measured);
    if (measured == 0)
      return;
    if (inv_.request.explain)
      inv_.progress.note(fmt::format("cost of {}: measured {:.1f} s of CPU, predicted {:.1f} s",
                                     probe.describe(), measured, answered.seconds));
    answered.seconds = measured;
  }

  std::vector<Suspect> suspects() const {
    bool own_tests = range_.pinned.empty();
    std::vector<Suspect> result;
    double total = 0;
    for (size_t commit = first_; commit <= std::min(range_.top, rules_.last_suspect); ++commit) {
      if (!rules_.strict && !survey_.changes_tool[commit - first_] &&
          !(own_tests && inv_.changes_test(commit)))
        continue;
      result.push_back({.commit = commit - first_,
                        .weight = inv_.history.suspicion(
                            inv_.id(commit), inv_.observer.failure().value_or(Failure{})),
                        // Taking the test away shows nothing about the compiler.
                        .can_revert = rules_.reverts && (!own_tests || !inv_.changes_test(commit) ||
                                                         inv_.has_test(commit - 1)),
                        .can_visit = rules_.visits && (!own_tests || inv_.has_test(commit)),
                        .can_apply = rules_.applies});
      total += result.back().weight;
    }
    for (Suspect &suspect : result)
      suspect.weight =
          (1 - doubt) * suspect.weight / total + doubt / static_cast<double>(result.size());
    if (inv_.request.explain)
      inv_.progress.note(fmt::format("{} of {} can change the result", result.size(),
                                     counted(range_.top - range_.floor, "commit")));
    return result;
  }

  Probe probe_of(const Move &move) const {
    if (move.kind == Move::Kind::apply) {
      Probe probe = inv_.at(range_.floor);
      for (size_t commit : move.commits)
        probe.applies.push_back(inv_.id(first_ + commit));
      return probe;
    }
    bool visit = move.kind == Move::Kind::visit;
    Probe probe = inv_.at(visit ? first_ + move.commits.front() : range_.top, range_.pinned);
    probe.clean = rules_.strict;
    if (!visit) {
      probe.test_from = range_.pinned;
      for (auto commit = move.commits.rbegin(); commit != move.commits.rend(); ++commit)
        probe.reverts.push_back(inv_.id(first_ + *commit));
    }
    return probe;
  }

  /// The move of this search that makes `probe`, if there is one.
  std::optional<Move> move_of(const Probe &probe) const {
    Move move{probe.reverts.empty() ? Move::Kind::visit : Move::Kind::revert};
    if (!probe.applies.empty())
      move.kind = Move::Kind::apply;
    for (const Suspect &suspect : position_.suspects)
      if (const Id &id = inv_.id(first_ + suspect.commit);
          move.kind == Move::Kind::visit ? suspect.can_visit && id == probe.commit
                                         : (suspect.can_revert && has(probe.reverts, id)) ||
                                               (suspect.can_apply && has(probe.applies, id)))
        move.commits.push_back(suspect.commit);
    if (move.commits.empty() || probe_of(move) != probe)
      return std::nullopt;
    return move;
  }

  void rule_out(const Move &move, const Id &stuck) {
    bool reverts = move.kind == Move::Kind::revert;
    position_.tried.insert(move);
    for (Suspect &suspect : position_.suspects)
      if (inv_.id(first_ + suspect.commit) == stuck &&
          std::exchange(reverts ? suspect.can_revert : suspect.can_apply, false) && reverts &&
          suspect.weight >= likely * total_weight(position_.suspects))
        for (size_t blocker : blockers_of(inv_, first_ + suspect.commit, range_))
          suspect.blockers.push_back(blocker - first_);
    if (inv_.request.explain)
      inv_.progress.note(
          fmt::format("{} does not {} cleanly", short_id(stuck), reverts ? "revert" : "apply"));
  }

  const Investigation &inv_;
  const Range &range_;
  SearchRules rules_;
  size_t first_;
  Survey survey_;
  CostModel costs_;
  Position position_;
  std::vector<Move> passed_;
};

} // namespace

Probe applied_to(const Investigation &inv, size_t base, size_t commit, bool clean) {
  Probe probe = inv.at(base);
  probe.applies = {inv.id(commit)};
  probe.clean = clean;
  return probe;
}

Range narrow_at_hand(const Investigation &inv, Range range) {
  std::vector<size_t> open;
  for (size_t commit = range.floor + 1; commit < range.top; ++commit)
    if ((!range.pinned.empty() || inv.has_test(commit)) &&
        inv.lab.is_at_hand(inv.clean(commit, range.pinned)))
      open.push_back(commit);
  while (!open.empty()) {
    auto middle = open.begin() + static_cast<long>(open.size() / 2);
    ProbeResult result = inv.observer.result(inv.clean(*middle, range.pinned));
    if (result == ProbeResult::passes) {
      range.floor = *middle;
      open.erase(open.begin(), middle + 1);
    } else if (result == ProbeResult::fails) {
      range.top = *middle;
      open.erase(middle, open.end());
    } else {
      open.erase(middle);
    }
  }
  return range;
}

Narrowing search(const Investigation &inv, const Range &range, SearchRules rules) {
  return Search(inv, range, rules).run();
}

} // namespace culprit::bisect
