#include "search/blame.hpp"

#include "search/later_commits.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// The result of two probes that `locate` has found to fail and to pass.
template <typename Found>
Origin shown_by(const Investigation &inv, size_t commit, const Probe &failing,
                const Probe &passing) {
  std::optional<Fail> fail = inv.observer.fails(failing);
  std::optional<Pass> pass = inv.observer.passes(passing);
  if (fail && pass)
    return Found{commit, *fail, *pass};
  return Undecided{{commit}, fmt::format("{} gave different answers.", inv.name(commit))};
}

/// The earlier commit that breaks the test as `culprit` has it, or those that hide which one does.
std::variant<std::monostate, Collision, Hidden> find_collision(const Investigation &inv,
                                                               const Fail &itself, size_t culprit,
                                                               std::optional<size_t> hint) {
  const Id &pinned = inv.id(culprit);
  auto by_revert = [&](size_t commit) -> std::optional<Collision> {
    Probe probe = inv.without(inv.clean(culprit), commit);
    probe.test_from = pinned;
    std::optional<Pass> pass =
        inv.lab.conflicting(probe) ? std::nullopt : inv.observer.passes(probe);
    return pass ? std::optional(Collision{culprit, commit, itself, *pass}) : std::nullopt;
  };
  if (std::optional<Collision> found = hint && *hint < culprit ? by_revert(*hint) : std::nullopt)
    return *found;

  // Where the culprit changes the compiler too, its test may need that change. Then no earlier
  // compiler can be held to it, and only a revert can show that another commit is in the way.
  bool needs_own_change = inv.changes_tool(culprit);
  std::optional<Range> range;
  if (inv.observer.fails(inv.clean(culprit - 1, pinned)))
    range = look_back(inv, culprit - 1, pinned);
  if (range) {
    // If bad has the same test, the earlier commit's part has to last until there.
    size_t bad = inv.timeline.bad;
    bool is_same = inv.history.test_at(inv.id(bad)).version == inv.history.test_at(pinned).version;
    Location found = locate(inv, *range, Method::history, is_same ? bad : range->top);
    if (std::optional<size_t> later = commit_of(found); later > culprit)
      return Hidden{{culprit, *later}};
    if (const auto *hidden = std::get_if<Hidden>(&found); hidden != nullptr && !needs_own_change)
      return *hidden;
    if (std::optional<size_t> first = commit_of(found)) {
      std::optional<Fail> with = inv.observer.fails(inv.clean(*first, pinned));
      std::optional<Pass> without = inv.observer.passes(inv.clean(*first - 1, pinned));
      if (with && without && (!needs_own_change || by_revert(*first)))
        return Collision{culprit, *first, *with, *without};
    }
  }
  if (std::optional<Reverted> found = revert_earlier(inv, culprit, pinned))
    if (std::optional<Collision> collision = by_revert(found->commit))
      return *collision;
  return std::monostate();
}

size_t last_change_of_test(const Investigation &inv) {
  size_t last = inv.timeline.bad;
  while (last > 0 && !inv.changes_test(last))
    --last;
  return last;
}

/// A commit between `first` and bad that has been probed, and has had another failure.
std::optional<size_t> seen_failing_otherwise(const Investigation &inv, size_t first) {
  for (const ProbeRecord &record : inv.observer.records())
    for (size_t commit = first + 1; commit < inv.timeline.bad; ++commit)
      if (record.probe == inv.at(commit) && record.failures + record.passes == 0 &&
          inv.observer.state(record.probe) == Observation::State::ran)
        return commit;
  return std::nullopt;
}

/// A commit after `first` without which bad has been seen to pass.
std::optional<size_t> seen_passing_without(const Investigation &inv, size_t first) {
  for (const ProbeRecord &record : inv.observer.records())
    for (size_t commit = first + 1; commit <= inv.timeline.bad; ++commit)
      if (const Probe &probe = record.probe;
          record.passes > 0 && record.failures == 0 && probe.commit == inv.id(inv.timeline.bad) &&
          probe.test_from.empty() && probe.reverts == Strings{inv.id(commit)})
        return commit;
  return std::nullopt;
}

/// A later commit may have rewritten the test, so that at bad it fails for another reason.
Origin unless_rewritten(const Investigation &inv, const Collision &collision) {
  size_t last = last_change_of_test(inv);
  Probe without = without_stack(inv, inv.timeline.bad, {collision.earlier}, true);
  if (last == collision.commit || inv.lab.conflicting(without) || !inv.observer.fails(without))
    return collision;
  return Undecided{
      {collision.commit, last},
      fmt::format("The test of {} fails because of {}, but as {} has left it, it fails "
                  "without that commit too.",
                  inv.name(collision.commit), inv.name(collision.earlier), inv.name(last))};
}

/// The first failing commit added or changed the test, so the fault may be the test's, or older.
Origin examine_test(const Investigation &inv, const Boundary &boundary, const Fail &itself) {
  size_t commit = boundary.commit;
  Probe pinned_parent = inv.clean(commit - 1, inv.id(commit));
  if (std::optional<Pass> parent = inv.observer.passes(pinned_parent))
    return FirstToFail{commit, itself, *parent};
  bool changes_tool = inv.changes_tool(commit);
  if (!inv.observer.fails(pinned_parent) && !changes_tool)
    return Undecided{
        {commit},
        fmt::format("{} changed the test, but its parent gives no answer for that copy.",
                    inv.name(commit))};

  std::optional<Pass> parent =
      inv.has_test(commit - 1) ? inv.observer.passes(inv.clean(commit - 1)) : std::nullopt;
  // New CHECK lines explain a mismatch with the old ones, but nothing excuses a crash on them.
  if (changes_tool && parent && inv.observer.failure().value_or(Failure{}).kind != Kind::mismatch)
    if (std::optional<Fail> old_test = inv.observer.fails(inv.clean(commit, inv.id(commit - 1))))
      return FirstToFail{commit, *old_test, *parent};

  auto earlier = find_collision(inv, itself, commit, boundary.also_reverts);
  if (const auto *found = std::get_if<Collision>(&earlier))
    return unless_rewritten(inv, *found);
  if (const auto *hidden = std::get_if<Hidden>(&earlier))
    return Undecided{
        hidden->candidates,
        fmt::format("The test of {} passes on an older compiler, but commits that give "
                    "no answer hide which one broke it.",
                    inv.name(commit))};
  if (size_t bad = inv.timeline.bad; inv.observer.passes(inv.clean(commit, inv.id(bad))))
    return Undecided{{commit, last_change_of_test(inv)},
                     fmt::format("The test of {0} fails, but {0} passes the test as it is at {1}.",
                                 inv.name(commit), inv.name(bad))};
  if (changes_tool)
    return FailsItsOwnTest{commit, itself, parent};
  // A test that never passes gives no sign that its failure at bad still has the first cause.
  if (size_t last = last_change_of_test(inv); last > commit)
    return Undecided{{commit, last},
                     fmt::format("The test passes neither as {} wrote it, nor as {} has left it.",
                                 inv.name(commit), inv.name(last))};
  if (std::optional<size_t> later = seen_failing_otherwise(inv, commit))
    return Undecided{{commit},
                     fmt::format("The test of {} fails, but at {} it fails in another way, so bad "
                                 "may have another cause.",
                                 inv.name(commit), inv.name(*later))};
  return BadTest{commit, itself, parent};
}

Origin judge(const Investigation &inv, size_t top, const Location &location) {
  auto at_boundary = [&](const Boundary &found) -> Origin {
    if (std::optional<Fail> itself = inv.observer.fails(inv.clean(found.commit));
        itself && inv.changes_test(found.commit) && found.also_reverts <= found.commit)
      return examine_test(inv, found, *itself);
    if (found.also_reverts)
      return Undecided{
          {*found.also_reverts, found.commit},
          fmt::format("Revert and parent disagree: {} passes without {}, but {} is the "
                      "first commit to fail.",
                      inv.name(top), inv.name(*found.also_reverts), inv.name(found.commit))};
    return shown_by<FirstToFail>(inv, found.commit, inv.clean(found.commit),
                                 inv.clean(found.commit - 1));
  };
  return std::visit(
      Overloaded{
          at_boundary,
          [&](const Reverted &found) {
            Probe with = found.passing;
            std::erase(with.reverts, inv.id(found.commit));
            with.whole_revert = false;
            with.clean = true;
            return shown_by<PassesWithout>(inv, found.commit, with, found.passing);
          },
          [&](const Hidden &found) -> Origin {
            return Undecided{found.candidates,
                             "Commits that do not build, or that fail differently, hide where the "
                             "failure begins, and no single revert settles it."};
          },
          [&](const FloorFails &found) -> Origin {
            return Undecided{{}, fmt::format("{} gave different answers.", inv.name(found.commit))};
          }},
      location);
}

/// Whether the failure here may be this machine's own. A test that lacks a back end, or anything
/// else, fails at every commit, and that must clear nobody.
bool may_never_pass_here(const Investigation &inv, const Origin &origin) {
  const std::optional<Failure> &reported = inv.request.reported;
  if (!reported || inv.observer.has_seen_a_pass())
    return false;
  bool has_the_builders_message = !reported->message.empty() && reported->kind != Kind::mismatch;
  return !culprit_of(origin) || !has_the_builders_message;
}

/// The failure is there at `failing`, which the request took for good.
Cause blame_earlier(const Investigation &inv, size_t failing, const Fail &there) {
  size_t bad = inv.timeline.bad;
  std::optional<Range> range = look_back(inv, failing, {});
  Location location = range ? locate(inv, *range, Method::history, bad) : FloorFails{0};
  // The old failure may have ended in the range, and another may have begun there.
  if (std::optional<size_t> ended =
          commit_of(location) ? std::nullopt : find_end(inv, std::nullopt, {failing, bad}))
    location = locate(inv, {*ended, bad}, Method::history);
  else if (!range)
    location = Hidden{};
  Origin origin = judge(inv, bad, location);
  const auto *open = std::get_if<Undecided>(&origin);
  std::vector<size_t> named = open != nullptr ? open->candidates : std::vector{*culprit_of(origin)};
  std::vector<size_t> also_breaking = also_breaking_in(location);
  if (inv.timeline.premerge)
    named.insert(named.end(), also_breaking.begin(), also_breaking.end());
  if (!named.empty() && std::ranges::max(named) > failing)
    return inv.timeline.premerge
               ? InRange{Undecided{named, "The base fails too, but the pull request ends that "
                                          "failure, or adds another cause of it."}}
               : InRange{origin, also_breaking};
  if (std::optional<size_t> commit = seen_passing_without(inv, failing))
    return InRange{Undecided{{*commit},
                             fmt::format("It fails at {} too, but bad passes without {}.",
                                         inv.name(failing), inv.name(*commit))}};
  // With no commit to follow, only the same failure all the way shows that it is the old one.
  for (size_t commit :
       open != nullptr ? likeliest_between(inv, {failing, bad}) : std::vector<size_t>())
    if (Probe probe = inv.at(commit); inv.has_test(commit) && !inv.observer.fails(probe) &&
                                      inv.observer.state(probe) == Observation::State::ran)
      return InRange{Undecided{
          .reason =
              fmt::format("It fails at {} too, but {} {}, so that may be another breakage.",
                          inv.name(failing), inv.name(commit), inv.observer.describe(probe))}};
  if (!may_never_pass_here(inv, origin))
    return BeforeRange{failing, there, origin, also_breaking};
  Undecided undecided{.reason = fmt::format(
                          "The test fails here at {} too, but it has passed here on no commit that "
                          "was tried. It may need something that this build lacks, so this clears "
                          "nobody.",
                          inv.name(failing))};
  if (std::optional<size_t> author = culprit_of(origin))
    undecided.candidates = {*author};
  return InRange{undecided};
}

Cause blame_pull_request(const Investigation &inv, const Fail &merged) {
  size_t base = inv.timeline.good;
  size_t head = inv.timeline.bad;
  OwnChange found{merged};
  if (inv.has_test(base)) {
    if (std::optional<Fail> there = inv.observer.fails(inv.clean(base)))
      return blame_earlier(inv, base, *there);
    found.base = inv.observer.passes(inv.clean(base));
    if (!found.base && !inv.observer.is_test_off(inv.clean(base)))
      return InRange{Undecided{{},
                               fmt::format("The pull request fails, but its base gives no answer: "
                                           "it {}.",
                                           inv.observer.describe(inv.clean(base)))}};
  }
  for (size_t commit = base + 1; commit <= head; ++commit)
    found.changes_tool = found.changes_tool || inv.changes_tool(commit);
  try {
    if (found.changes_tool)
      found.base_with_new_test = inv.observer.passes(inv.clean(base, inv.id(head)));
    Location location = locate(inv, {base, head}, Method::history);
    found.commit = commit_of(location);
    if (const auto *hidden = std::get_if<Hidden>(&location))
      found.candidates = hidden->candidates;
  } catch (const BrokenHost &broken) { // which of its commits it is matters little
    inv.progress.note(broken.what());
  }
  return found;
}

} // namespace

Cause blame(const Investigation &inv, const Fail &bad) {
  if (inv.timeline.premerge)
    return blame_pull_request(inv, bad);
  Range range{inv.timeline.good, inv.timeline.bad};
  Location location = locate(inv, range, inv.request.quick ? Method::quick : Method::any);
  if (const auto *floor = std::get_if<FloorFails>(&location); floor && floor->commit <= range.floor)
    if (std::optional<Fail> there = inv.observer.fails(inv.clean(floor->commit)))
      return blame_earlier(inv, floor->commit, *there);
  return InRange{judge(inv, range.top, location), also_breaking_in(location)};
}

} // namespace culprit::bisect
