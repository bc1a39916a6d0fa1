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

bool is_green(const Observation &seen) {
  return seen.is_disabled || seen.state == Observation::State::no_test ||
         (seen.passes > 0 && seen.failures.empty());
}

/// Those of the tests for which `holds` is true of their runs on the probe.
Strings select(const Investigation &inv, const Probe &probe, const OtherTests &tests,
               bool (*holds)(const Observation &), unsigned *answered = nullptr) {
  std::vector<Observation> seen =
      tests.paths.empty() ? std::vector<Observation>() : inv.lab.observe_others(probe, tests);
  Strings selected;
  for (size_t i = 0; i < seen.size(); ++i) {
    if (seen[i].state == Observation::State::broken_host)
      throw BrokenHost(seen[i].detail);
    if (answered != nullptr && seen[i].state == Observation::State::ran)
      ++*answered;
    if (holds(seen[i]))
      selected.push_back(tests.paths[i]);
  }
  return selected;
}

/// Runs the tests that the stack and later commits have changed, and those beside the failing one.
/// One that fails is held against the revert only if the tip itself is green on it.
void try_other_tests(const Investigation &inv, const Probe &reverted, Revert &revert) {
  size_t tip = inv.timeline.tip();
  std::set<std::string> listed;
  auto add = [&](Strings &paths, const Strings &more) {
    for (const std::string &path : more)
      if (listed.size() < max_other_tests && listed.insert(path).second)
        paths.push_back(path);
  };
  OtherTests changed{.budget = time_for_changed_tests};
  for (size_t commit : revert.stack)
    add(changed.paths, inv.history.tests_changed_by(inv.id(commit)));
  for (size_t commit = revert.stack.front() + 1; commit <= tip; ++commit)
    add(changed.paths, inv.history.tests_changed_by(inv.id(commit)));
  OtherTests neighbours{.may_build = false, .budget = time_for_neighbours};
  add(neighbours.paths, inv.history.neighbours_at(inv.id(tip)));

  Strings failing = select(inv, reverted, changed, always_fails, &revert.other_tests);
  add_new(failing, select(inv, reverted, neighbours, always_fails, &revert.other_tests));
  failing = select(inv, inv.clean(tip), {failing, runs_to_rule_out_a_flake}, is_green);
  Probe clean = reverted;
  clean.clean = true;
  revert.newly_failing = select(inv, clean, {failing, runs_to_rule_out_a_flake}, always_fails);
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
    revert.is_about_the_test =
        !is_clear(inv, probe, stack) && inv.observer.state(probe) == Observation::State::ran;
    if (is_clear(inv, probe, stack)) {
      try_other_tests(inv, probe, revert);
      revert.outcome = Revert::Green{inv.observer.passes(probe)};
      if (!revert.newly_failing.empty())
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
  if (latest.newly_failing.empty()) {
    // The floor is the tip, as the failure is known not to have ended before it.
    Aftermath after = follow_up(inv, latest.stack.front(), {tip, tip});
    reverts.is_too_large = after.is_too_large;
    reverts.second = after.second;
    if (after.stack.size() < 2)
      return;
    latest = try_revert(inv, after.stack);
  }
  while (!latest.newly_failing.empty()) {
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
