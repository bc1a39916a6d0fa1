#include "search/head_start.hpp"

#include "search/later_commits.hpp"
#include "search/search.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

bool keeps_the_test(History &history, const Timeline &timeline, size_t until) {
  TestCopy first = history.test_at(timeline.commits[timeline.good]);
  for (size_t commit = timeline.good + 1; commit <= until; ++commit)
    if (history.test_at(timeline.commits[commit]).version != first.version)
      return false;
  return first.usable;
}

bool is_at_hand(Lab &lab, const Timeline &timeline, size_t commit) {
  return lab.is_at_hand({.commit = timeline.commits[commit], .clean = true});
}

bool can_use_tip(History &history, Lab &lab, const Timeline &timeline) {
  return is_at_hand(lab, timeline, timeline.tip()) &&
         keeps_the_test(history, timeline, timeline.tip());
}

/// Its breakage may be over, and bad's may be another's.
bool is_undone(const Investigation &inv, size_t commit, size_t until) {
  for (size_t later = commit + 1; later <= until; ++later)
    if (inv.history.undoes(inv.id(later), inv.id(commit)))
      return true;
  return false;
}

/// Where later commits have changed the commit's lines, any of them may have ended its failure. So
/// each is applied too, and has to leave the failure there.
bool outlasts_later_edits(const Investigation &inv, size_t base, size_t commit) {
  size_t bad = inv.timeline.bad;
  if (inv.history.is_intact_at(inv.id(bad), inv.id(commit)))
    return true;
  Stack stack = make_applicable(inv, {commit}, bad).value_or(Stack());
  Probe with = applied_to(inv, base, commit, false);
  for (size_t i = 1; i < stack.size(); ++i) {
    with.applies.push_back(inv.id(stack[i]));
    if (inv.lab.conflicting(with) || !inv.observer.fails(with))
      return false;
  }
  return stack.size() > 1;
}

/// No flaky test and no stale tree can fake this: both builds are clean, and each has many runs.
template <typename Found>
std::optional<Origin> prove(const Investigation &inv, size_t commit, const Probe &failing,
                            const Probe &passing) {
  inv.observer.sample(failing, runs_for_a_revert);
  inv.observer.sample(passing, runs_for_a_revert);
  std::optional<Fail> fail = inv.observer.fails(failing);
  std::optional<Pass> pass = inv.observer.passes(passing);
  if (!fail || !pass)
    return std::nullopt;
  bool is_revert = failing.applies.empty();
  inv.progress.note(fmt::format("early answer: {} {} {}", short_id(failing.commit),
                                is_revert ? "passes without" : "fails with", inv.name(commit)));
  if (inv.request.on_early_answer)
    inv.request.on_early_answer(inv.id(commit));
  return Found{commit, *fail, *pass};
}

HeadStart revert_on_tip(const Investigation &inv) {
  size_t tip = inv.timeline.tip();
  inv.lab.start_from(inv.id(tip));
  Narrowing narrowed = search(inv, {inv.timeline.good, tip},
                              {.stops_early = inv.request.quick, .last_suspect = inv.timeline.bad});
  size_t commit = narrowed.reverted.value_or(narrowed.suspects.back());
  if (commit > inv.timeline.bad || is_undone(inv, commit, tip))
    return {};
  Probe without = inv.without(inv.clean(tip), commit);
  if (inv.lab.conflicting(without))
    return {commit};
  return {commit, prove<PassesWithout>(inv, commit, inv.clean(tip), without)};
}

HeadStart apply_to_floor(const Investigation &inv, const Range &range) {
  inv.lab.start_from(inv.id(range.floor));
  Narrowing narrowed =
      search(inv, range, {.reverts = false, .applies = true, .stops_early = inv.request.quick});
  size_t commit = narrowed.applied.value_or(narrowed.suspects.back());
  if (is_undone(inv, commit, inv.timeline.tip()))
    return {};
  // Visits may have come down to one suspect, and then the latest that has passed is the nearest.
  size_t base = narrowed.applied ? range.floor : narrowed.floor;
  if (inv.lab.conflicting(applied_to(inv, base, commit, true)))
    base = commit - 1;
  // From there it takes no longer to confirm the answer.
  if ((base != range.floor && !inv.request.quick) || !outlasts_later_edits(inv, base, commit))
    return {commit};
  return {commit,
          prove<FailsAlone>(inv, commit, applied_to(inv, base, commit, true), inv.clean(base))};
}

HeadStart find_suspect(const Investigation &inv) {
  const Timeline &timeline = inv.timeline;
  Range range = narrow_at_hand(inv, {timeline.good, timeline.bad});
  if (range.top < timeline.bad && range.floor + 1 == range.top)
    return {range.top};
  if (range.floor == timeline.good && can_use_tip(inv.history, inv.lab, timeline) &&
      inv.observer.fails(inv.clean(timeline.tip())))
    return revert_on_tip(inv);
  if (is_at_hand(inv.lab, timeline, range.floor) && inv.observer.passes(inv.clean(range.floor)))
    return apply_to_floor(inv, range);
  return {};
}

} // namespace

bool has_head_start(const Request &request, History &history, Lab &lab) {
  const Timeline &timeline = request.timeline;
  const std::optional<Failure> &reported = request.reported;
  bool is_exact = reported && (reported->kind == Kind::mismatch ||
                               ((reported->kind == Kind::crash || reported->kind == Kind::error) &&
                                !reported->message.empty()));
  if (!is_exact || timeline.premerge || !request.leads.empty() ||
      is_at_hand(lab, timeline, timeline.bad) || !keeps_the_test(history, timeline, timeline.bad))
    return false;
  // A search that has been interrupted goes on as it began.
  if (has(lab.remembered(), Probe{.commit = timeline.commits[timeline.bad], .clean = true}))
    return false;
  for (size_t commit = timeline.good; commit < timeline.bad; ++commit)
    if (is_at_hand(lab, timeline, commit))
      return true;
  return can_use_tip(history, lab, timeline);
}

HeadStart head_start(const Investigation &inv) {
  HeadStart found;
  try {
    found = find_suspect(inv);
    if (found.suspect && !(found.early && inv.request.quick) &&
        inv.observer.fails(inv.clean(*found.suspect)) &&
        inv.observer.passes(inv.clean(*found.suspect - 1)))
      note_boundary(inv, *found.suspect);
  } catch (const Unsteady &) { // which takes bad and good to judge
    found = {};
  } catch (const BrokenHost &broken) {
    inv.progress.note(broken.what());
  }
  inv.lab.start_from(inv.id(inv.timeline.bad));
  return found;
}

} // namespace culprit::bisect
