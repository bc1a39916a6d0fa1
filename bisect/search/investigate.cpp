#include "culprit/bisect/investigate.hpp"

#include "search/blame.hpp"
#include "search/head_start.hpp"
#include "search/to_finding.hpp"

#include <fmt/core.h>

#include <numeric>
#include <set>

namespace culprit::bisect {
namespace {

/// Bad, built on top of good as a builder would.
Probe builders_step(const Investigation &inv) {
  Probe step = inv.at(inv.timeline.bad);
  step.after = inv.id(inv.timeline.good);
  return step;
}

Cause find_cause(const Investigation &inv) {
  Probe bad = inv.clean(inv.timeline.bad);
  if (inv.observer.passes(bad)) {
    if (!inv.timeline.premerge)
      inv.observer.expect({builders_step(inv)});
    inv.observer.sample(bad, runs_to_rule_out);
  }
  if (std::optional<Fail> fail = inv.observer.fails(bad))
    return blame(inv, *fail);
  std::optional<Pass> pass = inv.observer.passes(bad);
  if (!pass)
    return InRange{Undecided{.reason = fmt::format("The failure cannot be shown here: {} {}.",
                                                   bad.describe(), inv.observer.describe(bad))}};
  if (inv.timeline.premerge)
    return NotReproduced{*pass, std::nullopt, inv.observer.describe(bad)};
  // The builder's own incremental step may be at fault.
  if (std::optional<Fail> step = inv.observer.fails(builders_step(inv)))
    return StaleBuild{*pass, *step};
  return NotReproduced{*pass, inv.observer.passes(builders_step(inv)), inv.observer.describe(bad)};
}

Finding conclude(const Investigation &inv, const Cause &cause) {
  TipStatus tip;
  RevertPlan plan;
  const Origin *origin = origin_of(cause);
  bool is_older = std::holds_alternative<BeforeRange>(cause);
  // A base that is at fault has builders of its own, which say what to revert.
  if (origin != nullptr && (is_older || culprit_of(*origin)) && !inv.timeline.premerge) {
    tip = look_at_tip(inv, culprit_of(*origin));
    if (!is_older || std::holds_alternative<Collision>(*origin) ||
        std::holds_alternative<BadTest>(*origin))
      plan = plan_reverts(inv, *origin, tip);
  }
  return to_finding(inv.timeline, inv.observer.failure().value_or(Failure{}).kind, cause, tip,
                    plan);
}

/// What bad's rate is compared with: good, or if that gives no answer, a commit shortly before it.
Probe baseline(const Investigation &inv) {
  constexpr size_t longest_step = 16;
  auto at = [&](size_t commit) {
    return inv.clean(commit, inv.has_test(commit) ? Id() : inv.id(inv.timeline.bad));
  };
  size_t good = inv.timeline.good;
  for (size_t step = 0; step <= std::min(good, longest_step); step = std::max<size_t>(1, 2 * step))
    if (const ProbeRecord &record = inv.observer.sample(at(good - step), 1);
        record.failures + record.passes > 0)
      return step == 0 || record.failures == 0 ? at(good - step) : at(good);
  return at(good);
}

/// One binary has both passed and failed. A commit is to blame only if it raises the rate.
Finding conclude_unsteady(const Investigation &inv, const Probe &unsteady) {
  Observer &observer = inv.observer;
  size_t good = inv.timeline.good;
  Probe after = inv.clean(inv.timeline.bad);
  Probe before = baseline(inv);
  bool is_raised = observer.fails_more(after, before);
  // An old flaky failure may have ended in the range, and a new one may have begun there.
  bool is_flaky_at_bad = observer.sample(after, 1).passes > 0;
  for (size_t commit : likeliest_between(inv, {good, inv.timeline.bad}))
    if (!is_raised && is_flaky_at_bad && inv.has_test(commit) &&
        observer.sample(inv.at(commit), runs_to_rule_out).failures == 0 &&
        observer.sample(inv.at(commit), 1).passes > 0 &&
        observer.fails_more(after, inv.clean(commit))) {
      before = inv.clean(commit);
      is_raised = true;
    }
  const ProbeRecord &at_good = observer.sample(before, 1);
  bool was_sound = is_raised && at_good.failures == 0 && at_good.other.empty();
  if (observer.has_mixed_failures() && !was_sound)
    return conclude(
        inv,
        InRange{Undecided{
            .reason = fmt::format("The failure comes and goes beside another, so it has no rate to "
                                  "compare: {} {}.",
                                  unsteady.describe(), observer.describe(unsteady))}});
  if (is_raised)
    observer.use_rates(after, before);
  const ProbeRecord &at_bad = observer.sample(after, 1);
  auto counts = [&] {
    return fmt::format("{} {}, and {} {}", before.describe(), at_good.describe(), after.describe(),
                       at_bad.describe());
  };
  if (is_raised) {
    Finding finding = conclude(inv, find_cause(inv));
    finding.notes.push_back(fmt::format("The failure is not steady: {}.", counts()));
    finding.proofs.clear(); // a run or two of another test would show nothing
    return finding;
  }
  if (at_bad.passes == 0 && (at_good.passes == 0 || unsteady != before)) {
    observer.pass_over_unsteady(); // some other commit is the unsteady one
    return conclude(inv, find_cause(inv));
  }
  std::string all = counts();
  if (unsteady != after && unsteady != before)
    all += fmt::format("; {} {}", unsteady.describe(), observer.describe(unsteady));
  if (at_good.failures + at_good.passes == 0)
    return conclude(
        inv,
        InRange{Undecided{.reason = fmt::format(
                              "The test is flaky, and good gives no rate to compare: {}.", all)}});
  Flaky flaky{all};
  for (size_t commit = good + 1; commit <= inv.timeline.bad; ++commit)
    if (inv.changes_test(commit))
      flaky.authors.push_back(commit);
  return conclude(inv, flaky);
}

/// A few probes settle a culprit whose revert alone ends the failure.
/// Any other answer rests on all that was seen, so a sibling has to repeat all of that.
void complete_proofs(Finding &finding, const Timeline &timeline) {
  auto later = std::span(timeline.commits).subspan(timeline.bad);
  auto is_lone_revert = [&](const Proof &proof) {
    return !proof.fails && proof.probe.reverts == Strings{finding.culprit} &&
           has(later, proof.probe.commit);
  };
  if (finding.proofs.empty() || finding.culprit.empty() || finding.verdict == Verdict::own_change ||
      (finding.advice == Advice::revert && finding.also_breaking.empty() &&
       std::ranges::any_of(finding.proofs, is_lone_revert)))
    return;
  for (const ProbeRecord &record : finding.probes)
    if (record.probe.test_from.empty() && record.other.empty() &&
        (record.failures > 0) != (record.passes > 0))
      finding.proofs.push_back({record.probe, record.failures > 0});
}

/// Whether a sibling's runs on a probe gave the result that the probe proves.
bool agrees(const Observation &seen, const Proof &proof, const Signature &reported) {
  if (seen.state != Observation::State::ran)
    return false;
  if (!proof.fails)
    return seen.passes > 0 && seen.failures.empty();
  return seen.passes == 0 && seen.failures.size() == 1 &&
         reported.admits(Signature(seen.failures.front().failure));
}

Finding investigate_from_bad(const Request &request, History &history, Lab &lab,
                             Progress &progress) {
  Observer observer(lab, request, progress);
  const Investigation inv{request, request.timeline, history, lab, observer, progress};
  Finding finding;
  try {
    try {
      finding = conclude(inv, find_cause(inv));
    } catch (const Unsteady &unsteady) {
      progress.note("the test both passes and fails, so its failure rates are compared");
      finding = conclude_unsteady(inv, unsteady.probe);
    }
  } catch (const BrokenHost &broken) {
    finding = conclude(inv, MachineFailed{broken.what()});
  }
  finding.failure = observer.failure();
  finding.probes = observer.records();
  finding.rounds = observer.rounds();
  Probe bad = inv.clean(request.timeline.bad);
  if (!finding.fails_on && finding.verdict == Verdict::inconclusive && finding.failure)
    finding.fails_on = bad;
  // Where the tip does not show it, only bad ties another test's failure to the report.
  if (finding.verdict == Verdict::fixed && !finding.proofs.empty())
    finding.proofs.push_back({bad, true});
  complete_proofs(finding, request.timeline);
  return finding;
}

/// The tip is looked at only if its build is at hand, as it would cost as much as bad's.
std::optional<Finding> conclude_early(const Investigation &inv, const Origin &early, bool has_tip) {
  const Timeline &timeline = inv.timeline;
  std::optional<Finding> finding;
  if (has_tip) {
    inv.lab.start_from(inv.id(timeline.tip()));
    try {
      finding = conclude(inv, InRange{early});
    } catch (const Unsteady &) { // which takes bad and good to judge
      finding.reset();
    }
    inv.lab.start_from(inv.id(timeline.bad));
    // If the tip does not bear the answer out, the commit's failure may have ended before bad.
    if (finding && finding->evidence == Evidence::apply && finding->advice != Advice::revert)
      finding.reset();
  } else {
    finding = to_finding(timeline, inv.observer.failure().value_or(Failure{}).kind, InRange{early},
                         {}, {});
    finding->notes.emplace_back("Neither bad nor the tip was built, so no revert was tried there.");
  }
  if (finding)
    finding->failure = inv.observer.failure();
  return finding;
}

} // namespace

Finding investigate(const Request &request, History &history, Lab &lab, Progress &progress) {
  if (!has_head_start(request, history, lab))
    return investigate_from_bad(request, history, lab, progress);
  // Which failure is under investigation is bad's to say, so these runs are kept apart.
  Observer observer(lab, request, progress);
  const Investigation inv{request, request.timeline, history, lab, observer, progress};
  bool has_tip = lab.is_at_hand(inv.clean(request.timeline.tip()));
  HeadStart start = head_start(inv);
  Finding finding;
  if (std::optional<Finding> early = start.early && request.quick
                                         ? conclude_early(inv, *start.early, has_tip)
                                         : std::nullopt) {
    finding = *early;
  } else {
    Request with_lead = request;
    if (start.suspect)
      with_lead.leads = {request.timeline.commits[*start.suspect]};
    finding = investigate_from_bad(with_lead, history, lab, progress);
  }
  std::vector<ProbeRecord> first = observer.records();
  std::erase_if(first, [&](const ProbeRecord &record) {
    return std::ranges::count(finding.probes, record.probe, &ProbeRecord::probe) > 0;
  });
  finding.probes.insert(finding.probes.begin(), first.begin(), first.end());
  finding.rounds += observer.rounds();
  return finding;
}

std::vector<bool> share_verdict(const Finding &finding, const std::vector<Sibling> &siblings,
                                Lab &lab) {
  // With three runs on each probe, a flaky test hardly ever agrees by chance.
  constexpr size_t most_with_more_runs = 100;
  unsigned runs = siblings.size() <= most_with_more_runs ? 3 : 1;
  std::vector<size_t> left(finding.proofs.empty() ? 0 : siblings.size());
  std::iota(left.begin(), left.end(), 0);
  std::set<Probe> done;
  for (const Proof &proof : finding.proofs) {
    if (left.empty() || !done.insert(proof.probe).second)
      continue;
    OtherTests tests{.runs = runs};
    for (size_t sibling : left)
      tests.paths.push_back(siblings[sibling].path);
    std::vector<Observation> seen = lab.observe_others(proof.probe, tests);
    std::vector<size_t> agreeing;
    for (size_t i = 0; i < seen.size(); ++i)
      if (agrees(seen[i], proof, Signature(siblings[left[i]].reported)))
        agreeing.push_back(left[i]);
    left = std::move(agreeing);
  }
  std::vector<bool> shares(siblings.size());
  for (size_t sibling : left)
    shares[sibling] = true;
  return shares;
}

} // namespace culprit::bisect
