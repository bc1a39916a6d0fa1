#include "search/locate.hpp"

#include "search/later_commits.hpp"
#include "search/revert_plan.hpp"
#include "search/search.hpp"

#include <fmt/core.h>

#include <numeric>

namespace culprit::bisect {
namespace {

/// The most hidden candidates that are each tried by a revert.
constexpr size_t max_settling_reverts = 16;

Probe revert_probe(const Investigation &inv, const Range &range, size_t commit, bool clean,
                   const Stack &blockers = {}) {
  Probe probe = inv.without(inv.at(range.top), commit);
  for (size_t blocker : blockers)
    probe.reverts.insert(probe.reverts.begin(), inv.id(blocker));
  probe.test_from = range.pinned;
  probe.clean = clean;
  return probe;
}

/// The tree in which only the blockers are reverted.
Probe with_commit_back(Probe reverted) {
  reverted.reverts.pop_back();
  return reverted;
}

/// Whether the top still fails after each blocker's revert. If not, one of them may have ended the
/// commit's failure, and a later one begun another.
bool fails_behind_each_blocker(const Investigation &inv, Probe reverted) {
  while (reverted.reverts.size() > 1)
    if (reverted = with_commit_back(reverted);
        inv.lab.conflicting(reverted) || !inv.observer.fails(reverted))
      return false;
  return true;
}

bool revert_passes(const Investigation &inv, const Probe &probe) {
  return !inv.lab.conflicting(probe) && inv.observer.result(probe) == ProbeResult::passes;
}

class Locator {
public:
  Locator(const Investigation &inv, const Range &range, Method method)
      : inv_(inv), whole_(range), range_(range), method_(method),
        rules_{.reverts = method != Method::history, .stops_early = method == Method::quick} {}

  Location run() {
    for (size_t commit = range_.floor + 1; commit <= range_.top; ++commit)
      if (has(inv_.request.leads, inv_.id(commit)) && is_boundary(commit))
        return Boundary{commit};
    range_ = narrow_at_hand(inv_, range_);
    if (range_.floor + 1 == range_.top && is_at_hand(range_.floor) && is_at_hand(range_.top) &&
        is_boundary(range_.top))
      return Boundary{range_.top};
    // Each turn ends, narrows the range, or tightens the rules.
    for (;;) {
      Narrowing narrowed = search(inv_, range_, rules_);
      if (std::optional<Location> found = follow_revert(narrowed))
        return *found;
      if (narrowed.reverted)
        continue;
      if (std::optional<Location> found = follow_visits(narrowed))
        return *found;
    }
  }

private:
  ProbeResult clean_result(size_t commit) {
    return inv_.observer.result(inv_.clean(commit, range_.pinned));
  }

  bool is_at_hand(size_t commit) const {
    return inv_.lab.is_at_hand(inv_.clean(commit, range_.pinned));
  }

  bool lacks_test(size_t commit) const { return range_.pinned.empty() && !inv_.has_test(commit); }

  /// After `first`, what is asked next if `commit` is the culprit.
  void expect_confirmation(size_t commit, std::vector<Probe> first, bool by_parent) const {
    if (by_parent)
      first.push_back(inv_.clean(commit, range_.pinned));
    if (by_parent && !lacks_test(commit - 1))
      first.push_back(inv_.clean(commit - 1, range_.pinned));
    if (method_ != Method::history)
      std::ranges::copy(probes_to_advise(inv_, commit), std::back_inserter(first));
    inv_.expect(std::move(first));
  }

  bool is_boundary(size_t commit) {
    expect_confirmation(commit, {}, true);
    if (clean_result(commit) != ProbeResult::fails)
      return false;
    if (lacks_test(commit - 1))
      return true;
    if (clean_result(commit - 1) == ProbeResult::unknown && range_.pinned.empty() &&
        inv_.changes_test(commit))
      return inv_.observer.is_test_off(inv_.clean(commit - 1));
    return clean_result(commit - 1) == ProbeResult::passes &&
           (!inv_.observer.uses_rates() ||
            inv_.observer.fails_more(inv_.clean(commit, range_.pinned),
                                     inv_.clean(commit - 1, range_.pinned)));
  }

  /// Whether the top passes without `commit` for that reason. An earlier probe could have left
  /// something stale in the tree, so putting the commit back must bring the failure back.
  bool is_early_answer(size_t commit, const Stack &blockers = {}) {
    Probe reverted = revert_probe(inv_, whole_, commit, false, blockers);
    Probe restored =
        blockers.empty() ? inv_.at(whole_.top, whole_.pinned) : with_commit_back(reverted);
    expect_confirmation(commit, {reverted, restored}, method_ != Method::quick);
    if (!revert_passes(inv_, reverted) || inv_.observer.result(restored) != ProbeResult::fails ||
        !fails_behind_each_blocker(inv_, reverted))
      return false;
    if (inv_.observer.uses_rates() && !inv_.observer.fails_more(restored, reverted))
      return false;
    // Where the failing part of the test came later, the two commits collided. So the commit has
    // to make the difference for the test as it was then, too.
    Probe with_old_test = reverted;
    with_old_test.test_from = inv_.id(commit);
    if (whole_.pinned.empty() &&
        inv_.history.test_at(inv_.id(commit)).version !=
            inv_.history.test_at(inv_.id(whole_.top)).version &&
        (lacks_test(commit) || !inv_.observer.fails(inv_.clean(whole_.top, inv_.id(commit))) ||
         inv_.observer.fails(with_old_test)))
      return false;
    // A revert that takes back the failing part of the test would pass with any compiler.
    reverted.test_from = inv_.id(whole_.top);
    return !whole_.pinned.empty() || !inv_.changes_test(commit) ||
           inv_.observer.result(reverted) == ProbeResult::passes;
  }

  std::optional<Location> follow_revert(const Narrowing &narrowed) {
    std::optional<size_t> commit = narrowed.reverted;
    if (!commit && method_ == Method::quick && rules_.reverts && narrowed.suspects.size() == 1 &&
        !lacks_test(narrowed.suspects.front() - 1))
      commit = narrowed.suspects.front();
    if (!commit)
      return std::nullopt;
    rules_.reverts = false;
    if (is_early_answer(*commit, narrowed.blockers)) {
      Probe passing = revert_probe(inv_, whole_, *commit, false, narrowed.blockers);
      inv_.progress.note(fmt::format("early answer: {} passes without {}",
                                     with_commit_back(passing).describe() +
                                         (narrowed.blockers.empty() ? "" : ", which fails,"),
                                     inv_.name(*commit)));
      if (inv_.request.on_early_answer)
        inv_.request.on_early_answer(inv_.id(*commit));
      if (method_ == Method::quick)
        return Reverted{*commit, passing};
      if (narrowed.blockers.empty())
        early_ = commit;
    }
    if (!narrowed.reverted)
      return std::nullopt;
    if (is_boundary(*commit))
      return Boundary{.commit = *commit, .top_passes_without = early_ == commit};
    if (clean_result(*commit) == ProbeResult::passes && *commit < range_.top) {
      range_.floor = *commit;
    } else if (!lacks_test(*commit - 1) && clean_result(*commit - 1) == ProbeResult::fails) {
      if (*commit - 1 == range_.floor)
        return FloorFails{range_.floor};
      range_.top = *commit - 1;
    }
    return std::nullopt;
  }

  std::optional<Location> follow_visits(const Narrowing &narrowed) {
    size_t top = narrowed.suspects.back();
    if (is_boundary(top))
      return boundary_at(top);
    bool was_strict = std::exchange(rules_.strict, true);
    if (clean_result(top) != ProbeResult::fails) {
      if (clean_result(top) == ProbeResult::passes && top < range_.top)
        range_.floor = top;
      return was_strict ? std::optional(hidden(narrowed)) : std::nullopt;
    }
    // The floor may never have been built, so it is tried before anything is held against the rest.
    for (size_t earlier : {narrowed.floor, top - 1})
      if (!lacks_test(earlier) && clean_result(earlier) == ProbeResult::fails) {
        if (earlier == range_.floor)
          return FloorFails{earlier};
        range_.top = earlier;
        return std::nullopt;
      }
    return hidden(narrowed);
  }

  Location boundary_at(size_t commit) {
    Boundary boundary{.commit = commit, .top_passes_without = early_ == commit};
    if (early_ && *early_ != commit &&
        revert_passes(inv_, revert_probe(inv_, whole_, *early_, true)))
      boundary.also_reverts = early_;
    return boundary;
  }

  /// One revert, and only one, that makes the top pass settles which of the candidates it is.
  Location hidden(const Narrowing &narrowed) {
    std::vector<size_t> helping;
    if (method_ != Method::history && narrowed.suspects.size() <= max_settling_reverts) {
      std::vector<Probe> reverts;
      reverts.reserve(narrowed.suspects.size());
      for (size_t commit : narrowed.suspects)
        reverts.push_back(revert_probe(inv_, whole_, commit, false));
      inv_.expect(reverts);
      for (size_t commit : narrowed.suspects)
        if (revert_passes(inv_, revert_probe(inv_, whole_, commit, false)))
          helping.push_back(commit);
    } else if (early_ && has(narrowed.suspects, *early_)) {
      helping.push_back(*early_);
    }
    if (helping.size() == 1 && is_early_answer(helping.front()))
      if (Probe probe = revert_probe(inv_, whole_, helping.front(), true);
          revert_passes(inv_, probe))
        return Reverted{helping.front(), probe};
    return Hidden{narrowed.suspects};
  }

  const Investigation &inv_;
  const Range whole_;
  Range range_;
  Method method_;
  SearchRules rules_;
  std::optional<size_t> early_;
};

/// The last commit before a stretch that disables the test, if the test already fails there. The
/// commit that ends such a stretch only shows an older failure again.
std::optional<size_t> failing_before_disabled(const Investigation &inv, size_t enabling) {
  auto is_disabled = [&](size_t commit) {
    return !inv.lacks_test(commit) &&
           (!inv.has_test(commit) || inv.observer.is_test_off(inv.clean(commit)));
  };
  if (!inv.changes_test(enabling) || !is_disabled(enabling - 1))
    return std::nullopt;
  for (size_t commit = enabling - 1; commit > 0; --commit)
    if (inv.changes_test(commit) && !is_disabled(commit - 1))
      return inv.has_test(commit - 1) && inv.observer.fails(inv.clean(commit - 1))
                 ? std::optional(commit - 1)
                 : std::nullopt;
  return std::nullopt;
}

/// What to say where the first commit to fail has been followed by other breakages.
Location among_breakages(const Investigation &inv, const Range &range, const Location &found,
                         const Aftermath &after, std::optional<size_t> was_reverted) {
  size_t commit = commit_of(found).value();
  std::optional<Stack> others = enough_without_first(inv, after.stack, range);
  if (others && others->size() == 1 && !inv.changes_test(others->front()))
    return Reverted{others->front(), without_stack(inv, range.top, *others, true, range.pinned)};
  // If the test has changed too, it may fail without the commit only because it now needs it.
  bool is_one_of_two = !after.stack.empty() && std::ranges::none_of(after.stack, [&](size_t other) {
    return other != commit && inv.changes_test(other);
  });
  if (!others && !was_reverted && (!after.fails_without_culprit || is_one_of_two)) {
    Location first = found;
    if (auto *boundary = std::get_if<Boundary>(&first))
      boundary->also_breaking = after.also_breaking;
    return first;
  }
  Hidden hidden{others.value_or(after.stack)};
  if (hidden.candidates.empty()) {
    hidden.candidates = after.also_breaking.empty() ? std::vector{range.top} : after.also_breaking;
    hidden.candidates.insert(hidden.candidates.begin(), commit);
  }
  // It may have landed again.
  for (size_t later = was_reverted.value_or(range.top) + 1; later <= range.top; ++later)
    if (!has(hidden.candidates, later) && inv.history.overlaps(inv.id(later), inv.id(commit)))
      hidden.candidates.push_back(later);
  return hidden;
}

/// Whether the top fails without the later commits that keep this one from being reverted, and
/// passes without it too. Reverts on the top cost far less than visits to those commits.
bool decides_behind_blockers(const Investigation &inv, const Range &range, size_t commit) {
  Stack blockers = blockers_of(inv, commit, range);
  if (blockers.empty() || inv.changes_test(commit))
    return false;
  Probe without = revert_probe(inv, range, commit, true, blockers);
  return revert_passes(inv, without) && fails_behind_each_blocker(inv, without);
}

/// The search has found a commit, but its failure may have ended before the top. This gives the
/// commit to go on from, or else the answer.
std::variant<size_t, Location> check_that_it_lasts(const Investigation &inv, const Range &range,
                                                   const Location &found, bool top_passes_without) {
  size_t commit = commit_of(found).value();
  if (inv.is_xpass()) {
    std::optional<size_t> ended = find_end(inv, std::nullopt, {commit, range.top, range.pinned});
    return ended ? std::variant<size_t, Location>(*ended) : found;
  }
  std::optional<size_t> was_reverted;
  for (size_t later = commit + 1; later <= range.top; ++later) {
    if (!inv.history.undoes(inv.id(later), inv.id(commit)))
      continue;
    if (!inv.observer.fails(inv.clean(later, range.pinned)))
      return later;
    // It fails with nothing of the commit left, so another breakage has taken over.
    Probe without = without_stack(inv, later, {commit}, true, range.pinned);
    if (!was_reverted && !inv.lab.conflicting(without) && inv.observer.fails(without))
      was_reverted = later;
  }
  if (commit == range.top || (top_passes_without && !was_reverted))
    return found;
  if (!was_reverted && decides_behind_blockers(inv, range, commit))
    return found;
  Aftermath after = follow_up(inv, commit, {commit, range.top, range.pinned});
  if (after.ended_at)
    return *after.ended_at;
  Location location = among_breakages(inv, range, found, after, was_reverted);
  if (commit_of(location) > commit)
    return check_that_it_lasts(inv, range, location, true);
  return location;
}

} // namespace

void note_boundary(const Investigation &inv, size_t commit) {
  inv.progress.note(
      fmt::format("on clean builds, {} fails and its parent does not", inv.name(commit)));
}

Location locate(const Investigation &inv, Range range, Method method, std::optional<size_t> until) {
  const size_t top = until.value_or(range.top);
  if (inv.is_xpass())
    method = Method::history;
  std::optional<size_t> maybe_undone; // a culprit whose revert gives no answer
  for (;;) {
    Location found = Locator(inv, range, method).run();
    std::optional<size_t> commit = commit_of(found);
    if (auto *hidden = std::get_if<Hidden>(&found); hidden != nullptr && maybe_undone)
      hidden->candidates.insert(hidden->candidates.begin(), *maybe_undone);
    if (!commit)
      return found;
    const auto *boundary = std::get_if<Boundary>(&found);
    if (std::optional<size_t> older = range.pinned.empty() && boundary != nullptr
                                          ? failing_before_disabled(inv, *commit)
                                          : std::nullopt;
        older && *older > range.floor) {
      range.top = *older;
      continue;
    }
    if (boundary != nullptr && !inv.lacks_test(*commit - 1))
      note_boundary(inv, *commit);
    bool is_settled = range.top == top && (boundary == nullptr || boundary->top_passes_without ||
                                           boundary->also_reverts);
    range.top = top;
    try {
      auto next = check_that_it_lasts(inv, range, found, is_settled);
      if (const auto *location = std::get_if<Location>(&next))
        return *location;
      range.floor = std::get<size_t>(next);
      maybe_undone =
          inv.observer.passes(inv.clean(range.floor, range.pinned)) ? std::nullopt : commit;
    } catch (const BrokenHost &broken) { // which takes nothing away from what has been shown
      inv.progress.note(broken.what());
      return found;
    }
  }
}

std::optional<Range> look_back(const Investigation &inv, size_t failing, const Id &pinned) {
  auto begins_range = [&](size_t commit) {
    return (pinned.empty() && !inv.has_test(commit)) ||
           (inv.observer.result(inv.at(commit, pinned)) == ProbeResult::passes &&
            inv.observer.result(inv.clean(commit, pinned)) == ProbeResult::passes);
  };
  const size_t top = failing;    // the only commit that is known to fail on a clean build
  std::optional<size_t> too_old; // the latest commit tried that gave no answer
  size_t commit = failing;
  for (size_t step = 1; commit > 0; step *= 2) {
    commit -= std::min(step, commit);
    if (begins_range(commit))
      return Range{commit, top, pinned};
    if (inv.observer.result(inv.at(commit, pinned)) == ProbeResult::fails) {
      failing = commit;
      too_old.reset();
    } else if (!too_old) {
      too_old = commit;
    }
  }
  // The steps may have leapt over the commits that are new enough for the test, and still pass it.
  while (too_old && *too_old + 1 < failing) {
    commit = std::midpoint(*too_old, failing);
    if (begins_range(commit))
      return Range{commit, top, pinned};
    if (inv.observer.result(inv.at(commit, pinned)) == ProbeResult::fails)
      failing = commit;
    else
      too_old = commit;
  }
  return std::nullopt;
}

std::optional<Reverted> revert_earlier(const Investigation &inv, size_t failing, const Id &pinned) {
  Range range{0, failing, pinned};
  Narrowing narrowed = search(inv, range, {.visits = false});
  std::optional<size_t> commit = narrowed.reverted;
  if (!commit || *commit == failing)
    return std::nullopt;
  // The revert of a commit that has been reverted and has landed again takes out the reland.
  for (size_t later = *commit + 1; later < failing; ++later)
    if (inv.history.undoes(inv.id(later), inv.id(*commit)))
      return std::nullopt;
  Probe probe = revert_probe(inv, range, *commit, true);
  return revert_passes(inv, probe) ? std::optional(Reverted{*commit, probe}) : std::nullopt;
}

} // namespace culprit::bisect
