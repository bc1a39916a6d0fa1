// The advice follows LLVM's policy: revert to green, but only where the revert improves the tip.
#include "search/blame.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

constexpr size_t max_dependents = 10;

size_t index_of(const Investigation &inv, const Id &id) {
  return static_cast<size_t>(std::ranges::find(inv.timeline.commits, id) -
                             inv.timeline.commits.begin());
}

/// A later commit, with bad's copy of the test where it has none that can give an answer.
Probe later_probe(const Investigation &inv, size_t commit, bool clean) {
  Probe probe = inv.at(commit, inv.has_test(commit) ? Id() : inv.id(inv.timeline.bad));
  probe.clean = clean || commit == inv.timeline.bad;
  return probe;
}

/// The commit after bad that passes while its parent fails; none if that cannot be shown.
Id find_fix(const Investigation &inv, const Id &culprit) {
  auto result = [&](size_t commit, bool clean) {
    return inv.observer.result(later_probe(inv, commit, clean));
  };
  auto is_fix = [&](size_t commit) {
    bool clean = !inv.request.quick;
    return result(commit, clean) == ProbeResult::passes &&
           result(commit - 1, clean) == ProbeResult::fails;
  };
  size_t failing = inv.timeline.bad;
  size_t passing = inv.timeline.tip();
  for (size_t commit = failing + 1; !culprit.empty() && commit <= passing; ++commit)
    if (inv.history.undoes(inv.id(commit), culprit) && is_fix(commit))
      return inv.id(commit);

  std::vector<size_t> open;
  for (size_t commit = failing + 1; commit <= passing; ++commit)
    if (inv.changes_test(commit) || inv.changes_tool(commit))
      open.push_back(commit);
  while (open.size() > 1) {
    auto middle = open.begin() + static_cast<long>((open.size() - 1) / 2);
    ProbeResult found = result(*middle, false);
    if (found == ProbeResult::passes)
      open.erase(middle + 1, open.end());
    else
      open.erase(found == ProbeResult::fails ? open.begin() : middle, middle + 1);
  }
  return !open.empty() && is_fix(open.front()) ? inv.id(open.front()) : Id();
}

Probe revert_at_tip(const Investigation &inv, size_t commit) {
  Probe probe = inv.without(later_probe(inv, inv.timeline.tip(), true), commit);
  probe.whole_revert = true;
  probe.clean = !inv.request.quick;
  return probe;
}

RevertTrial try_revert(const Investigation &inv, const Id &id) {
  size_t commit = index_of(inv, id);
  Probe probe = revert_at_tip(inv, commit);
  RevertTrial trial{.commit = id};
  ProbeResult result = inv.observer.result(probe);
  // Reverting the commit that brought the test, or that enabled it, takes the failure with it.
  Observation::State state = inv.observer.state(probe);
  bool test_is_gone =
      (state == Observation::State::no_test || state == Observation::State::not_run) &&
      inv.changes_test(commit) && !inv.has_test(commit - 1);
  trial.green = result == ProbeResult::passes || test_is_gone;
  if (trial.green)
    return trial;
  trial.obstacle = result == ProbeResult::fails
                       ? "the test still fails without it"
                       : "the result " + inv.observer.sample(probe, 1).other;
  for (size_t later = commit + 1; later <= inv.timeline.tip(); ++later)
    if (trial.dependents.size() < max_dependents && inv.history.overlaps(inv.id(later), id))
      trial.dependents.push_back(inv.id(later));
  return trial;
}

} // namespace

std::vector<Probe> probes_to_advise(const Investigation &inv, size_t culprit) {
  return {later_probe(inv, inv.timeline.tip(), !inv.request.quick), revert_at_tip(inv, culprit)};
}

Finding advise(const Investigation &inv, Finding finding) {
  using enum Verdict;
  if (finding.verdict == inconclusive || finding.verdict == own_change)
    return finding;
  finding.advice = finding.verdict == preexisting ? Advice::none : Advice::fix_test;
  if (inv.timeline.premerge)
    return finding; // the base is at fault, and its own builders will say what to revert

  size_t tip = inv.timeline.tip();
  if (!inv.has_test(tip))
    finding.notes.push_back(fmt::format("The tip has removed or disabled the test, so it was tried "
                                        "with the copy of {}.",
                                        inv.name(inv.timeline.bad)));
  if (inv.observer.result(later_probe(inv, tip, !inv.request.quick)) == ProbeResult::passes &&
      inv.observer.result(later_probe(inv, tip, true)) == ProbeResult::passes) {
    if (!finding.related.empty())
      finding.notes.push_back(fmt::format("It collided with {}.", short_id(finding.related)));
    finding.verdict = fixed;
    finding.advice = Advice::none;
    finding.related = find_fix(inv, finding.culprit);
    finding.reason +=
        fmt::format(" The tip {} passes already{}.", inv.name(tip),
                    finding.related.empty() ? "" : ", since " + short_id(finding.related));
    return finding;
  }
  if (finding.verdict == preexisting)
    return finding;

  finding.reverts.push_back(try_revert(inv, finding.culprit));
  if (!finding.related.empty())
    finding.reverts.push_back(try_revert(inv, finding.related));
  if (finding.verdict == regression)
    finding.advice = finding.reverts.front().green ? Advice::revert : Advice::fix_forward;
  return finding;
}

} // namespace culprit::bisect
