#include "search/blame.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

Finding undecided(const Case &c, const std::vector<size_t> &commits, std::string reason) {
  Finding finding{.reason = std::move(reason)};
  for (size_t commit : commits)
    finding.candidates.push_back(c.id(commit));
  return finding;
}

Finding regression(const Case &c, size_t commit, std::optional<Probe> passing) {
  return {.verdict = Verdict::regression,
          .evidence = Evidence::parent,
          .culprit = c.id(commit),
          .reason = fmt::format("{} fails and its parent passes, on clean builds.", c.name(commit)),
          .fails_on = c.clean(commit),
          .passes_on = std::move(passing)};
}

/// The earlier commit that breaks the test as `culprit` has it.
struct Breaker {
  size_t commit;
  Probe fails_on;
  Probe passes_on;
};

std::variant<std::monostate, Breaker, Hidden> find_breaker(const Case &c, size_t culprit,
                                                           std::optional<size_t> hint) {
  const Id &pinned = c.id(culprit);
  auto by_revert = [&](size_t commit) -> std::optional<Breaker> {
    Probe probe = c.without(c.clean(culprit), commit);
    probe.test_from = pinned;
    if (c.lab.conflicting(probe) || c.observer.sign(probe) != Sign::passes)
      return std::nullopt;
    return Breaker{commit, c.clean(culprit), probe};
  };
  if (std::optional<Breaker> found = hint && *hint < culprit ? by_revert(*hint) : std::nullopt)
    return *found;

  // Where the culprit changes the compiler too, its test may need that change. Then no earlier
  // compiler can be held to it, and only a revert can show that another commit is in the way.
  bool needs_own_change = c.changes_tool(culprit);
  std::optional<Span> span;
  if (!needs_own_change || c.observer.sign(c.clean(culprit - 1, pinned)) == Sign::fails)
    span = look_back(c, culprit - 1, pinned);
  if (span) {
    Location found = locate(c, *span, Method::history);
    if (const auto *hidden = std::get_if<Hidden>(&found); hidden != nullptr && !needs_own_change)
      return *hidden;
    if (const auto *first = std::get_if<Boundary>(&found))
      if (!needs_own_change || by_revert(first->commit))
        return Breaker{first->commit, c.clean(first->commit, pinned),
                       c.clean(first->commit - 1, pinned)};
  }
  if (std::optional<Reverted> found = revert_earlier(c, culprit, pinned))
    return Breaker{found->commit, c.clean(culprit), found->passing};
  return std::monostate();
}

/// The first failing commit added or changed the test, so the fault may be the test's, or older.
Finding examine_test(const Case &c, const Boundary &boundary) {
  size_t commit = boundary.commit;
  const Id &id = c.id(commit);
  Probe pinned_parent = c.clean(commit - 1, id);
  Sign before = c.observer.sign(pinned_parent);
  if (before == Sign::passes)
    return regression(c, commit, pinned_parent);
  bool changes_tool = c.changes_tool(commit);
  if (before == Sign::unknown && !changes_tool)
    return undecided(
        c, {commit},
        fmt::format("{} changed the test, but its parent gives no answer for that copy.",
                    c.name(commit)));

  Failure failure = c.observer.failure().value_or(Failure{});
  // New CHECK lines explain a mismatch with the old ones, but nothing excuses a crash on them.
  if (changes_tool && failure.kind != Kind::mismatch && c.has_test(commit - 1))
    if (Probe old_test = c.clean(commit, c.id(commit - 1));
        c.observer.sign(old_test) == Sign::fails &&
        c.observer.sign(c.clean(commit - 1)) == Sign::passes) {
      Finding finding = regression(c, commit, c.clean(commit - 1));
      finding.fails_on = old_test;
      return finding;
    }

  auto breaker = find_breaker(c, commit, boundary.also_reverts);
  Finding finding = regression(c, commit, std::nullopt);
  if (const auto *found = std::get_if<Breaker>(&breaker)) {
    finding.verdict = Verdict::collision;
    finding.related = c.id(found->commit);
    finding.fails_on = found->fails_on;
    finding.passes_on = found->passes_on;
    finding.reason =
        fmt::format("{} added or changed the test, which would pass but for the earlier {}.",
                    c.name(commit), c.name(found->commit));
    if (failure.kind == Kind::crash || failure.kind == Kind::sanitizer)
      finding.notes.push_back(fmt::format(
          "The test crashes the compiler, so {} probably has a bug.", c.name(found->commit)));
  } else if (const auto *hidden = std::get_if<Hidden>(&breaker)) {
    return undecided(
        c, hidden->candidates,
        fmt::format("The test of {} passes on an older compiler, but commits that give "
                    "no answer hide which one broke it.",
                    c.name(commit)));
  } else if (!changes_tool) {
    finding.verdict = Verdict::bad_test;
    finding.reason = fmt::format("{} added or changed the test and no input of the tool, and none "
                                 "of the compilers tried in the {} before it passes that test.",
                                 c.name(commit), counted(commit, "commit"));
  } else {
    finding.reason = fmt::format("{} changed both the compiler and the test, and fails on a clean "
                                 "build; no earlier commit was found to be in its way.",
                                 c.name(commit));
  }
  return finding;
}

Finding judge(const Case &c, const Span &span, const Location &location) {
  return std::visit(
      Overloaded{
          [&](const Boundary &found) {
            if (c.changes_test(found.commit))
              return examine_test(c, found);
            if (found.also_reverts)
              return undecided(c, {*found.also_reverts, found.commit},
                               fmt::format("Revert and parent disagree: {} passes without {}, but "
                                           "{} is the first commit to fail.",
                                           c.name(span.top), c.name(*found.also_reverts),
                                           c.name(found.commit)));
            return regression(c, found.commit, c.clean(found.commit - 1));
          },
          [&](const Reverted &found) {
            return Finding{.verdict = Verdict::regression,
                           .evidence = Evidence::revert,
                           .culprit = c.id(found.commit),
                           .reason = fmt::format("{} fails, and passes once {} is reverted.",
                                                 c.name(span.top), c.name(found.commit)),
                           .fails_on = c.clean(span.top),
                           .passes_on = found.passing};
          },
          [&](const Hidden &found) {
            return undecided(c, found.candidates,
                             "Commits that do not build, or that fail differently, hide where the "
                             "failure begins, and no single revert settles it.");
          },
          [&](const FloorFails &found) {
            return undecided(c, {},
                             fmt::format("{} gave different answers.", c.name(found.commit)));
          }},
      location);
}

/// The failure is there at `failing`, which the request took for good.
Finding blame_earlier(const Case &c, size_t failing) {
  Finding finding;
  if (std::optional<Span> span = look_back(c, failing, {}))
    finding = judge(c, *span, locate(c, *span, Method::history));
  if (finding.verdict == Verdict::collision || finding.verdict == Verdict::bad_test) {
    finding.notes.push_back(
        fmt::format("Not the blamed changes: it already fails at {}.", c.name(failing)));
    return finding;
  }
  finding.verdict = Verdict::preexisting;
  finding.reason =
      fmt::format("It already fails at {}, before the blamed changes. {}", c.name(failing),
                  finding.culprit.empty() ? "Where it begins was not found within the look-back."
                                          : finding.reason);
  if (!finding.fails_on)
    finding.fails_on = c.clean(failing);
  return finding;
}

Finding blame_pull_request(const Case &c) {
  size_t base = c.timeline.good;
  size_t head = c.timeline.bad;
  Sign at_base = c.has_test(base) ? c.observer.sign(c.clean(base)) : Sign::passes;
  if (at_base == Sign::fails)
    return blame_earlier(c, base);
  if (at_base == Sign::unknown)
    return undecided(c, {},
                     fmt::format("The pull request fails, but its base gives no answer: it {}.",
                                 c.observer.sample(c.clean(base), 1).describe()));

  bool changes_tool = false;
  for (size_t commit = base + 1; commit <= head; ++commit)
    changes_tool = changes_tool || c.changes_tool(commit);
  Finding finding{.verdict = Verdict::own_change,
                  .advice = changes_tool ? Advice::fix_forward : Advice::fix_test,
                  .evidence = Evidence::parent,
                  .reason =
                      fmt::format("The base {} {}, and the pull request merged onto it fails.",
                                  c.name(base), c.has_test(base) ? "passes" : "lacks the test"),
                  .fails_on = c.clean(head)};
  if (changes_tool)
    if (Probe old_tool = c.clean(base, c.id(head)); c.observer.sign(old_tool) == Sign::passes)
      finding.passes_on = old_tool;
  Location location = locate(c, {base, head}, Method::history);
  if (const auto *first = std::get_if<Boundary>(&location))
    finding.culprit = c.id(first->commit);
  else if (const auto *hidden = std::get_if<Hidden>(&location))
    finding.candidates = undecided(c, hidden->candidates, "").candidates;
  return finding;
}

} // namespace

Finding blame(const Case &c) {
  if (c.timeline.premerge)
    return blame_pull_request(c);
  Span span{c.timeline.good, c.timeline.bad};
  Location location = locate(c, span, c.request.quick ? Method::quick : Method::any);
  if (const auto *floor = std::get_if<FloorFails>(&location); floor && floor->commit == span.floor)
    return blame_earlier(c, floor->commit);
  return judge(c, span, location);
}

} // namespace culprit::bisect
