// The advice follows LLVM's policy: revert to green, but only where the revert improves the tip.
#include "search/blame.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

constexpr size_t max_dependents = 10;

size_t index_of(const Case &c, const Id &id) {
  return static_cast<size_t>(std::ranges::find(c.timeline.commits, id) -
                             c.timeline.commits.begin());
}

/// A later commit, with bad's copy of the test where it has none that can give an answer.
Probe later_probe(const Case &c, size_t commit, bool clean) {
  Probe probe = c.at(commit, c.has_test(commit) ? Id() : c.id(c.timeline.bad));
  probe.clean = clean || commit == c.timeline.bad;
  return probe;
}

/// The commit after bad that passes while its parent fails; none if that cannot be shown.
Id find_fix(const Case &c, const Id &culprit) {
  auto sign = [&](size_t commit, bool clean) {
    return c.observer.sign(later_probe(c, commit, clean));
  };
  auto is_fix = [&](size_t commit) {
    bool clean = !c.request.quick;
    return sign(commit, clean) == Sign::passes && sign(commit - 1, clean) == Sign::fails;
  };
  size_t failing = c.timeline.bad;
  size_t passing = c.timeline.tip();
  for (size_t commit = failing + 1; !culprit.empty() && commit <= passing; ++commit)
    if (c.history.undoes(c.id(commit), culprit) && is_fix(commit))
      return c.id(commit);

  std::vector<size_t> open;
  for (size_t commit = failing + 1; commit <= passing; ++commit)
    if (c.changes_test(commit) || c.changes_tool(commit))
      open.push_back(commit);
  while (open.size() > 1) {
    auto middle = open.begin() + static_cast<long>((open.size() - 1) / 2);
    Sign found = sign(*middle, false);
    if (found == Sign::passes)
      open.erase(middle + 1, open.end());
    else
      open.erase(found == Sign::fails ? open.begin() : middle, middle + 1);
  }
  return !open.empty() && is_fix(open.front()) ? c.id(open.front()) : Id();
}

Probe revert_at_tip(const Case &c, size_t commit) {
  Probe probe = c.without(later_probe(c, c.timeline.tip(), true), commit);
  probe.whole_revert = true;
  probe.clean = !c.request.quick;
  return probe;
}

RevertTrial try_revert(const Case &c, const Id &id) {
  size_t commit = index_of(c, id);
  Probe probe = revert_at_tip(c, commit);
  RevertTrial trial{.commit = id};
  Sign sign = c.observer.sign(probe);
  // Reverting the commit that brought the test, or that enabled it, takes the failure with it.
  Observation::State state = c.observer.state(probe);
  bool test_is_gone =
      (state == Observation::State::no_test || state == Observation::State::not_run) &&
      c.changes_test(commit) && !c.has_test(commit - 1);
  trial.green = sign == Sign::passes || test_is_gone;
  if (trial.green)
    return trial;
  trial.obstacle = sign == Sign::fails ? "the test still fails without it"
                                       : "the result " + c.observer.sample(probe, 1).other;
  for (size_t later = commit + 1; later <= c.timeline.tip(); ++later)
    if (trial.dependents.size() < max_dependents && c.history.overlaps(c.id(later), id))
      trial.dependents.push_back(c.id(later));
  return trial;
}

} // namespace

std::vector<Probe> probes_to_advise(const Case &c, size_t culprit) {
  return {later_probe(c, c.timeline.tip(), !c.request.quick), revert_at_tip(c, culprit)};
}

Finding advise(const Case &c, Finding finding) {
  using enum Verdict;
  if (finding.verdict == inconclusive || finding.verdict == own_change)
    return finding;
  finding.advice = finding.verdict == preexisting ? Advice::none : Advice::fix_test;
  if (c.timeline.premerge)
    return finding; // the base is at fault, and its own builders will say what to revert

  size_t tip = c.timeline.tip();
  if (!c.has_test(tip))
    finding.notes.push_back(fmt::format("The tip has removed or disabled the test, so it was tried "
                                        "with the copy of {}.",
                                        c.name(c.timeline.bad)));
  if (c.observer.sign(later_probe(c, tip, !c.request.quick)) == Sign::passes &&
      c.observer.sign(later_probe(c, tip, true)) == Sign::passes) {
    if (!finding.related.empty())
      finding.notes.push_back(fmt::format("It collided with {}.", short_id(finding.related)));
    finding.verdict = fixed;
    finding.advice = Advice::none;
    finding.related = find_fix(c, finding.culprit);
    finding.reason +=
        fmt::format(" The tip {} passes already{}.", c.name(tip),
                    finding.related.empty() ? "" : ", since " + short_id(finding.related));
    return finding;
  }
  if (finding.verdict == preexisting)
    return finding;

  finding.reverts.push_back(try_revert(c, finding.culprit));
  if (!finding.related.empty())
    finding.reverts.push_back(try_revert(c, finding.related));
  if (finding.verdict == regression)
    finding.advice = finding.reverts.front().green ? Advice::revert : Advice::fix_forward;
  return finding;
}

} // namespace culprit::bisect
