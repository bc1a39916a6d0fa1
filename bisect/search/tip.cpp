#include "search/tip.hpp"

#include "search/later_commits.hpp"

#include <numeric>

namespace culprit::bisect {
namespace {

enum class State : std::uint8_t { fails, over, silent };

/// A test is disabled by the tree only if it has changed, as it ran here at bad.
bool is_switched_off(const Investigation &inv, size_t commit, const Probe &probe) {
  return !inv.has_test(commit) || (inv.history.test_at(inv.id(commit)).version !=
                                       inv.history.test_at(inv.id(inv.timeline.bad)).version &&
                                   inv.observer.is_test_off(probe));
}

/// That a failure is over is believed only of a clean build.
State state_at(const Investigation &inv, size_t commit, const Probe &probe) {
  if (is_switched_off(inv, commit, probe))
    return State::over;
  if (inv.observer.fails(probe))
    return State::fails;
  if (!inv.observer.passes(probe))
    return State::silent;
  inv.observer.sample(inv.clean(commit), runs_for_a_revert);
  if (inv.observer.passes(inv.clean(commit)))
    return State::over;
  return inv.observer.fails(inv.clean(commit)) ? State::fails : State::silent;
}

State state_at(const Investigation &inv, size_t commit) {
  return state_at(inv, commit, inv.clean(commit));
}

/// A commit after bad at which the failure is over while its parent has it, if that can be shown.
std::optional<size_t> find_fix(const Investigation &inv, std::optional<size_t> culprit,
                               size_t over) {
  auto is_fix = [&](size_t commit) {
    return state_at(inv, commit) == State::over && state_at(inv, commit - 1) == State::fails;
  };
  std::vector<size_t> open;
  for (size_t commit = inv.timeline.bad + 1; commit <= over; ++commit) {
    if (culprit && inv.history.undoes(inv.id(commit), inv.id(*culprit)) && is_fix(commit))
      return commit;
    if (inv.changes_test(commit) || inv.changes_tool(commit))
      open.push_back(commit);
  }
  while (open.size() > 1) {
    auto middle = open.begin() + static_cast<long>((open.size() - 1) / 2);
    Probe probe = inv.at(*middle);
    if (is_switched_off(inv, *middle, probe) || inv.observer.passes(probe))
      open.erase(middle + 1, open.end());
    else
      open.erase(inv.observer.fails(probe) ? open.begin() : middle, middle + 1);
  }
  return !open.empty() && is_fix(open.front()) ? std::optional(open.front()) : std::nullopt;
}

/// Steps back from a tip that gives no answer, in growing steps and then by halves.
size_t newest_that_answers(const Investigation &inv) {
  auto answers = [&](size_t commit) {
    return commit == inv.timeline.bad || state_at(inv, commit, inv.at(commit)) != State::silent;
  };
  size_t silent = inv.timeline.tip();
  size_t found = silent;
  for (size_t step = 1; found == silent && found > inv.timeline.bad; step *= 2) {
    found -= std::min(step, found - inv.timeline.bad);
    if (!answers(found))
      silent = found;
  }
  while (found + 1 < silent) {
    size_t middle = std::midpoint(found, silent);
    (answers(middle) ? found : silent) = middle;
  }
  return found;
}

/// `failing` is a later commit that has the failure again, if one is known.
Fixed describe_fix(const Investigation &inv, std::optional<size_t> culprit, size_t over,
                   std::optional<size_t> failing) {
  Fixed fixed{.at = over};
  if (inv.has_test(over))
    fixed.pass = inv.observer.passes(inv.clean(over));
  try {
    if (size_t tip = inv.timeline.tip(); over != tip)
      fixed.tip = inv.observer.describe(inv.clean(tip));
    fixed.by = find_fix(inv, culprit, over);
    if (fixed.by && inv.has_test(*fixed.by)) {
      fixed.before_fix = inv.observer.fails(inv.clean(*fixed.by - 1));
      fixed.with_fix = inv.observer.passes(inv.clean(*fixed.by));
    }
    if (failing && inv.observer.fails(inv.clean(*failing)))
      fixed.broken_again_by = commit_of(locate(inv, {over, *failing}, Method::any));
  } catch (const BrokenHost &broken) { // the failure has ended, whoever ended it
    inv.progress.note(broken.what());
  }
  return fixed;
}

TipStatus follow_to_tip(const Investigation &inv, std::optional<size_t> culprit) {
  size_t tip = inv.timeline.tip();
  Probe probe = inv.clean(tip);
  size_t newest = state_at(inv, tip) == State::silent ? newest_that_answers(inv) : tip;
  State state = state_at(inv, newest);
  if (state == State::over)
    return describe_fix(inv, culprit, newest, std::nullopt);
  if (state == State::silent)
    newest = inv.timeline.bad;
  if (std::optional<size_t> ended =
          culprit ? find_end(inv, culprit, {inv.timeline.bad, newest}) : std::nullopt)
    return describe_fix(inv, culprit, *ended, newest);
  if (newest == tip)
    return StillFails{inv.observer.fails(probe).value()};
  if (inv.observer.state(probe) == Observation::State::ran)
    return FailsOtherwise{inv.observer.describe(probe), newest};
  return NoAnswer{inv.observer.describe(probe), newest};
}

} // namespace

TipStatus look_at_tip(const Investigation &inv, std::optional<size_t> culprit) {
  try {
    return follow_to_tip(inv, culprit);
  } catch (const BrokenHost &broken) {
    return NoAnswer{std::string("could not be tried, as a machine failed: ") + broken.what(),
                    inv.timeline.bad};
  }
}

} // namespace culprit::bisect
