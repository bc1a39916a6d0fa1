#include "search/blame.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

Finding undecided(const Investigation &inv, const std::vector<size_t> &commits,
                  std::string reason) {
  Finding finding{.reason = std::move(reason)};
  for (size_t commit : commits)
    finding.candidates.push_back(inv.id(commit));
  return finding;
}

Finding regression(const Investigation &inv, size_t commit, std::optional<Probe> passing) {
  return {.verdict = Verdict::regression,
          .evidence = Evidence::parent,
          .culprit = inv.id(commit),
          .reason =
              fmt::format("{} fails and its parent passes, on clean builds.", inv.name(commit)),
          .fails_on = inv.clean(commit),
          .passes_on = std::move(passing)};
}

/// The earlier commit that breaks the test as `culprit` has it.
struct Breaker {
  size_t commit;
  Probe fails_on;
  Probe passes_on;
};

std::variant<std::monostate, Breaker, Hidden> find_breaker(const Investigation &inv, size_t culprit,
                                                           std::optional<size_t> hint) {
  const Id &pinned = inv.id(culprit);
  auto by_revert = [&](size_t commit) -> std::optional<Breaker> {
    Probe probe = inv.without(inv.clean(culprit), commit);
    probe.test_from = pinned;
    if (inv.lab.conflicting(probe) || inv.observer.result(probe) != ProbeResult::passes)
      return std::nullopt;
    return Breaker{commit, inv.clean(culprit), probe};
  };
  if (std::optional<Breaker> found = hint && *hint < culprit ? by_revert(*hint) : std::nullopt)
    return *found;

  // Where the culprit changes the compiler too, its test may need that change. Then no earlier
  // compiler can be held to it, and only a revert can show that another commit is in the way.
  bool needs_own_change = inv.changes_tool(culprit);
  std::optional<Range> range;
  if (!needs_own_change ||
      inv.observer.result(inv.clean(culprit - 1, pinned)) == ProbeResult::fails)
    range = look_back(inv, culprit - 1, pinned);
  if (range) {
    Location found = locate(inv, *range, Method::history);
    if (const auto *hidden = std::get_if<Hidden>(&found); hidden != nullptr && !needs_own_change)
      return *hidden;
    if (const auto *first = std::get_if<Boundary>(&found))
      if (!needs_own_change || by_revert(first->commit))
        return Breaker{first->commit, inv.clean(first->commit, pinned),
                       inv.clean(first->commit - 1, pinned)};
  }
  if (std::optional<Reverted> found = revert_earlier(inv, culprit, pinned))
    return Breaker{found->commit, inv.clean(culprit), found->passing};
  return std::monostate();
}

/// The first failing commit added or changed the test, so the fault may be the test's, or older.
Finding examine_test(const Investigation &inv, const Boundary &boundary) {
  size_t commit = boundary.commit;
  const Id &id = inv.id(commit);
  Probe pinned_parent = inv.clean(commit - 1, id);
  ProbeResult before = inv.observer.result(pinned_parent);
  if (before == ProbeResult::passes)
    return regression(inv, commit, pinned_parent);
  bool changes_tool = inv.changes_tool(commit);
  if (before == ProbeResult::unknown && !changes_tool)
    return undecided(
        inv, {commit},
        fmt::format("{} changed the test, but its parent gives no answer for that copy.",
                    inv.name(commit)));

  Failure failure = inv.observer.failure().value_or(Failure{});
  // New CHECK lines explain a mismatch with the old ones, but nothing excuses a crash on them.
  if (changes_tool && failure.kind != Kind::mismatch && inv.has_test(commit - 1))
    if (Probe old_test = inv.clean(commit, inv.id(commit - 1));
        inv.observer.result(old_test) == ProbeResult::fails &&
        inv.observer.result(inv.clean(commit - 1)) == ProbeResult::passes) {
      Finding finding = regression(inv, commit, inv.clean(commit - 1));
      finding.fails_on = old_test;
      return finding;
    }

  auto breaker = find_breaker(inv, commit, boundary.also_reverts);
  Finding finding = regression(inv, commit, std::nullopt);
  if (const auto *found = std::get_if<Breaker>(&breaker)) {
    finding.verdict = Verdict::collision;
    finding.related = inv.id(found->commit);
    finding.fails_on = found->fails_on;
    finding.passes_on = found->passes_on;
    finding.reason =
        fmt::format("{} added or changed the test, which would pass but for the earlier {}.",
                    inv.name(commit), inv.name(found->commit));
    if (failure.kind == Kind::crash || failure.kind == Kind::sanitizer)
      finding.notes.push_back(fmt::format(
          "The test crashes the compiler, so {} probably has a bug.", inv.name(found->commit)));
  } else if (const auto *hidden = std::get_if<Hidden>(&breaker)) {
    return undecided(
        inv, hidden->candidates,
        fmt::format("The test of {} passes on an older compiler, but commits that give "
                    "no answer hide which one broke it.",
                    inv.name(commit)));
  } else if (!changes_tool) {
    finding.verdict = Verdict::bad_test;
    finding.reason = fmt::format("{} added or changed the test and no input of the tool, and none "
                                 "of the compilers tried in the {} before it passes that test.",
                                 inv.name(commit), counted(commit, "commit"));
  } else {
    finding.reason = fmt::format("{} changed both the compiler and the test, and fails on a clean "
                                 "build; no earlier commit was found to be in its way.",
                                 inv.name(commit));
  }
  return finding;
}

Finding judge(const Investigation &inv, const Range &range, const Location &location) {
  return std::visit(
      Overloaded{
          [&](const Boundary &found) {
            if (inv.changes_test(found.commit))
              return examine_test(inv, found);
            if (found.also_reverts)
              return undecided(inv, {*found.also_reverts, found.commit},
                               fmt::format("Revert and parent disagree: {} passes without {}, but "
                                           "{} is the first commit to fail.",
                                           inv.name(range.top), inv.name(*found.also_reverts),
                                           inv.name(found.commit)));
            return regression(inv, found.commit, inv.clean(found.commit - 1));
          },
          [&](const Reverted &found) {
            return Finding{.verdict = Verdict::regression,
                           .evidence = Evidence::revert,
                           .culprit = inv.id(found.commit),
                           .reason = fmt::format("{} fails, and passes once {} is reverted.",
                                                 inv.name(range.top), inv.name(found.commit)),
                           .fails_on = inv.clean(range.top),
                           .passes_on = found.passing};
          },
          [&](const Hidden &found) {
            return undecided(inv, found.candidates,
                             "Commits that do not build, or that fail differently, hide where the "
                             "failure begins, and no single revert settles it.");
          },
          [&](const FloorFails &found) {
            return undecided(inv, {},
                             fmt::format("{} gave different answers.", inv.name(found.commit)));
          }},
      location);
}

/// The failure is there at `failing`, which the request took for good.
Finding blame_earlier(const Investigation &inv, size_t failing) {
  Finding finding;
  if (std::optional<Range> range = look_back(inv, failing, {}))
    finding = judge(inv, *range, locate(inv, *range, Method::history));
  if (finding.verdict == Verdict::collision || finding.verdict == Verdict::bad_test) {
    finding.notes.push_back(
        fmt::format("Not the blamed changes: it already fails at {}.", inv.name(failing)));
    return finding;
  }
  finding.verdict = Verdict::preexisting;
  finding.reason =
      fmt::format("It already fails at {}, before the blamed changes. {}", inv.name(failing),
                  finding.culprit.empty() ? "Where it begins was not found within the look-back."
                                          : finding.reason);
  if (!finding.fails_on)
    finding.fails_on = inv.clean(failing);
  return finding;
}

Finding blame_pull_request(const Investigation &inv) {
  size_t base = inv.timeline.good;
  size_t head = inv.timeline.bad;
  ProbeResult at_base =
      inv.has_test(base) ? inv.observer.result(inv.clean(base)) : ProbeResult::passes;
  if (at_base == ProbeResult::fails)
    return blame_earlier(inv, base);
  if (at_base == ProbeResult::unknown)
    return undecided(inv, {},
                     fmt::format("The pull request fails, but its base gives no answer: it {}.",
                                 inv.observer.sample(inv.clean(base), 1).describe()));

  bool changes_tool = false;
  for (size_t commit = base + 1; commit <= head; ++commit)
    changes_tool = changes_tool || inv.changes_tool(commit);
  Finding finding{.verdict = Verdict::own_change,
                  .advice = changes_tool ? Advice::fix_forward : Advice::fix_test,
                  .evidence = Evidence::parent,
                  .reason =
                      fmt::format("The base {} {}, and the pull request merged onto it fails.",
                                  inv.name(base), inv.has_test(base) ? "passes" : "lacks the test"),
                  .fails_on = inv.clean(head)};
  if (changes_tool)
    if (Probe old_tool = inv.clean(base, inv.id(head));
        inv.observer.result(old_tool) == ProbeResult::passes)
      finding.passes_on = old_tool;
  Location location = locate(inv, {base, head}, Method::history);
  if (const auto *first = std::get_if<Boundary>(&location))
    finding.culprit = inv.id(first->commit);
  else if (const auto *hidden = std::get_if<Hidden>(&location))
    finding.candidates = undecided(inv, hidden->candidates, "").candidates;
  return finding;
}

} // namespace

Finding blame(const Investigation &inv) {
  if (inv.timeline.premerge)
    return blame_pull_request(inv);
  Range range{inv.timeline.good, inv.timeline.bad};
  Location location = locate(inv, range, inv.request.quick ? Method::quick : Method::any);
  if (const auto *floor = std::get_if<FloorFails>(&location); floor && floor->commit == range.floor)
    return blame_earlier(inv, floor->commit);
  return judge(inv, range, location);
}

} // namespace culprit::bisect
