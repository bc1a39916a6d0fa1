#include "search/revert_plan.hpp"

#include <fmt/core.h>

#include <set>

namespace culprit::bisect {
namespace {

/// The budget for other tests on one revert.
constexpr size_t max_other_tests = 200;
constexpr Seconds time_for_changed_tests{300};
constexpr Seconds time_for_neighbours{60};
constexpr unsigned runs_to_rule_out_a_flake = 5;
constexpr size_t max_named = 10;

bool always_fails(const Observation &seen) { return !seen.failures.empty() && seen.passes == 0; }

bool does_not_build(const Observation &seen) {
  return seen.state == Observation::State::unbuildable;
}

bool is_red(const Observation &seen) { return always_fails(seen) || does_not_build(seen); }

bool has_run(const Observation &seen) { return seen.state == Observation::State::ran; }

bool is_off(const Observation &seen) {
  return seen.is_disabled || seen.state == Observation::State::no_test;
}

bool is_green(const Observation &seen) {
  return is_off(seen) || (seen.passes > 0 && seen.failures.empty());
}

struct Results {
  Strings paths;
  std::vector<Observation> seen;

  Strings where(bool (*holds)(const Observation &)) const {
    Strings selected;
    for (size_t i = 0; i < seen.size(); ++i)
      if (holds(seen[i]))
        selected.push_back(paths[i]);
    return selected;
  }
};

Results run(const Investigation &inv, const Probe &probe, const OtherTests &tests) {
  Results results{tests.paths};
  if (!tests.paths.empty())
    results.seen = inv.lab.observe_others(probe, tests);
  for (const Observation &seen : results.seen)
    if (seen.state == Observation::State::broken_host)
      throw BrokenHost(seen.detail);
  return results;
}

/// Runs the tests that the stack and later commits have changed, and those beside the failing one.
/// One that fails is held against the revert only if the tip itself is green on it.
void try_other_tests(const Investigation &inv, const Probe &reverted, Revert &revert) {
  size_t tip = inv.timeline.tip();
  std::set<std::string> listed;
  size_t taken = 0;
  auto add = [&](Strings &paths, const Strings &more, size_t until) {
    for (const std::string &path : more)
      if (listed.insert(path).second && taken < until) {
        paths.push_back(path);
        ++taken;
      }
  };
  // The stack's own tests go back with it, so those of the commits that stay come first.
  OtherTests changed{.budget = time_for_changed_tests};
  for (size_t commit = revert.stack.front() + 1; commit <= tip; ++commit)
    if (!has(revert.stack, commit))
      add(changed.paths, inv.history.tests_changed_by(inv.id(commit)), max_other_tests * 3 / 5);
  for (size_t commit : revert.stack)
    add(changed.paths, inv.history.tests_changed_by(inv.id(commit)), max_other_tests * 4 / 5);
  OtherTests neighbours{.may_build = false, .budget = time_for_neighbours};
  add(neighbours.paths, inv.history.neighbours_at(inv.id(tip)), max_other_tests);

  Strings red;
  size_t gone = 0;
  for (const OtherTests &tests : {changed, neighbours}) {
    Results results = run(inv, reverted, tests);
    add_new(red, results.where(is_red));
    revert.other_tests += static_cast<unsigned>(results.where(has_run).size());
    gone += results.where(is_off).size();
  }
  revert.tests_left_out = static_cast<unsigned>(listed.size() - gone) - revert.other_tests;
  red = run(inv, inv.clean(tip), {red, runs_to_rule_out_a_flake}).where(is_green);
  Probe clean = reverted;
  clean.clean = true;
  Results again = run(inv, clean, {red, runs_to_rule_out_a_flake});
  revert.newly_failing = again.where(always_fails);
  revert.breaks_a_build = !again.where(does_not_build).empty();
}

Probe at_tip(const Investigation &inv, const Stack &stack) {
  return without_stack(inv, inv.timeline.tip(), stack, !inv.request.quick);
}

Revert try_revert(const Investigation &inv, const Stack &stack) {
  Revert revert{stack};
  try {
    Probe probe = at_tip(inv, stack);
    // Only a clean build may speak against a revert.
    probe.clean = probe.clean || !is_clear(inv, probe, stack);
    revert.is_about_the_test = !is_clear(inv, probe, stack) && !inv.observer.fails(probe) &&
                               inv.observer.state(probe) == Observation::State::ran;
    if (is_clear(inv, probe, stack)) {
      try_other_tests(inv, probe, revert);
      revert.outcome = Revert::Green{inv.observer.passes(probe)};
      if (revert.breaks_a_build)
        revert.outcome = Revert::Harmful{"a tool that other tests need would no longer build"};
      else if (!revert.newly_failing.empty())
        revert.outcome = Revert::Harmful{
            fmt::format("{} would newly fail", counted(revert.newly_failing.size(), "other test"))};
    } else if (inv.observer.fails(probe)) {
      revert.outcome = Revert::Harmful{"the test still fails without it"};
    } else {
      std::string what = "the result " + inv.observer.describe(probe);
      using enum Observation::State;
      Observation::State state = inv.observer.state(probe);
      if (state == conflict || state == unbuildable ||
          (state == ran && !inv.observer.sample(probe, 1).other.empty()))
        revert.outcome = Revert::Harmful{what};
      else
        revert.outcome = Revert::Unknown{what};
    }
  } catch (const BrokenHost &broken) {
    revert.outcome = Revert::Unknown{std::string("a machine failed: ") + broken.what()};
  }
  return revert;
}

/// The stack with the later commits that added or changed the tests which it breaks. Nothing if a
/// test has no such commit, as then no further revert can take it away.
std::optional<Stack> with_authors_of(const Investigation &inv, const Revert &revert) {
  Stack stack = revert.stack;
  for (const std::string &test : revert.newly_failing) {
    size_t commit = inv.timeline.tip();
    while (commit > stack.front() &&
           (has(revert.stack, commit) || !has(inv.history.tests_changed_by(inv.id(commit)), test)))
      --commit;
    if (commit == stack.front())
      return std::nullopt;
    if (!has(stack, commit))
      stack.push_back(commit);
  }
  std::ranges::sort(stack);
  return stack;
}

void find_stack(const Investigation &inv, RevertsOf &reverts) {
  size_t tip = inv.timeline.tip();
  Revert latest = reverts.tried.front();
  // Taking more tests away would only hide that a tool is broken.
  if (latest.breaks_a_build)
    return;
  if (latest.newly_failing.empty()) {
    // The floor is the tip, as the failure is known not to have ended before it.
    Aftermath after = follow_up(inv, latest.stack.front(), {tip, tip});
    reverts.is_too_large = after.is_too_large;
    reverts.also_breaking = after.also_breaking;
    if (after.stack.size() < 2)
      return;
    latest = try_revert(inv, after.stack);
  }
  while (!latest.newly_failing.empty() && !latest.breaks_a_build) {
    std::optional<Stack> larger = with_authors_of(inv, latest);
    std::optional<Stack> applicable = larger ? make_applicable(inv, *larger, tip) : std::nullopt;
    reverts.is_too_large = larger && !applicable;
    if (!applicable)
      break;
    latest = try_revert(inv, *applicable);
  }
  if (latest.stack.size() > 1) {
    reverts.in_the_way.assign(latest.stack.begin() + 1, latest.stack.end());
    reverts.tried.push_back(latest);
  }
}

RevertsOf reverts_of(const Investigation &inv, size_t commit, bool with_stack) {
  RevertsOf reverts{{try_revert(inv, {commit})}};
  if (!with_stack || !std::holds_alternative<Revert::Harmful>(reverts.tried.front().outcome))
    return reverts;
  try {
    find_stack(inv, reverts);
  } catch (const BrokenHost &broken) {
    inv.progress.note(broken.what());
  }
  for (size_t later = commit + 1; reverts.tried.size() == 1 && later <= inv.timeline.tip(); ++later)
    if (reverts.in_the_way.size() < max_named &&
        inv.history.overlaps(inv.id(later), inv.id(commit)))
      reverts.in_the_way.push_back(later);
  return reverts;
}

} // namespace

std::vector<Probe> probes_to_advise(const Investigation &inv, size_t culprit) {
  return {inv.clean(inv.timeline.tip()), at_tip(inv, {culprit})};
}

RevertPlan plan_reverts(const Investigation &inv, const Origin &origin, const TipStatus &tip) {
  std::optional<size_t> culprit = culprit_of(origin);
  // A test that passes against its XFAIL needs that line removed, and not the fix.
  if (!culprit || inv.is_xpass())
    return {};
  RevertPlan plan;
  bool still_fails = std::holds_alternative<StillFails>(tip);
  if (still_fails || std::holds_alternative<FailsOtherwise>(tip)) {
    plan.commits.push_back(reverts_of(inv, *culprit, still_fails));
    if (const auto *collision = std::get_if<Collision>(&origin))
      plan.commits.push_back(reverts_of(inv, collision->earlier, false));
  } else if (const auto *silent = std::get_if<NoAnswer>(&tip)) {
    try {
      plan.before_tip = inv.observer.passes(
          without_stack(inv, silent->newest_failing, {*culprit}, !inv.request.quick));
    } catch (const BrokenHost &broken) {
      inv.progress.note(broken.what());
    }
  }
  return plan;
}

} // namespace culprit::bisect
