#include "culprit/bisect/investigate.hpp"

#include "search/blame.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// A test that fails one run in ten passes this many in a row twice in a thousand times.
constexpr unsigned runs_to_rule_out = 60;

/// Bad, built on top of good as a builder would.
Probe builders_step(const Investigation &inv) {
  Probe step = inv.at(inv.timeline.bad);
  step.after = inv.id(inv.timeline.good);
  return step;
}

/// A clean build of bad passes, so the builder's own incremental step may be at fault.
Finding explain_pass(const Investigation &inv) {
  size_t good = inv.timeline.good;
  size_t bad = inv.timeline.bad;
  if (!inv.timeline.premerge && inv.observer.result(builders_step(inv)) == ProbeResult::fails)
    return {.verdict = Verdict::stale_build,
            .advice = Advice::clean_builder,
            .reason = fmt::format("A clean build of {0} passes, but building {0} on top of {1} "
                                  "fails: the build misses a dependency.",
                                  inv.name(bad), inv.name(good))};
  return {.verdict = Verdict::not_reproduced,
          .reason = fmt::format("A clean build of {} {} here.", inv.name(bad),
                                inv.observer.sample(inv.clean(bad), 1).describe())};
}

Finding explain(const Investigation &inv) {
  Probe bad = inv.clean(inv.timeline.bad);
  if (inv.observer.result(bad) == ProbeResult::passes) {
    if (!inv.timeline.premerge)
      inv.observer.expect({builders_step(inv)});
    inv.observer.sample(bad, runs_to_rule_out);
  }
  switch (inv.observer.result(bad)) {
  case ProbeResult::fails:
    return advise(inv, blame(inv));
  case ProbeResult::passes:
    return explain_pass(inv);
  case ProbeResult::unknown:
    break;
  }
  return {.reason = fmt::format("The failure cannot be shown here: {} {}.", bad.describe(),
                                inv.observer.sample(bad, 1).describe())};
}

/// One binary has both passed and failed. A commit is to blame only if it raises the rate.
Finding explain_unsteady(const Investigation &inv, const Probe &unsteady) {
  size_t good = inv.timeline.good;
  Probe after = inv.clean(inv.timeline.bad);
  Probe before = inv.clean(good, inv.has_test(good) ? Id() : after.commit);
  if (inv.observer.fails_more(after, before)) {
    inv.observer.use_rates(after, before);
    Finding finding = explain(inv);
    finding.notes.push_back(fmt::format("The failure is not steady: {} {}, and {} {}.",
                                        before.describe(),
                                        inv.observer.sample(before, 1).describe(), after.describe(),
                                        inv.observer.sample(after, 1).describe()));
    return finding;
  }
  const ProbeRecord &at_good = inv.observer.sample(before, 1);
  const ProbeRecord &at_bad = inv.observer.sample(after, 1);
  if (at_good.passes == 0 && at_bad.passes == 0) { // some other commit is the unsteady one
    inv.observer.pass_over_unsteady();
    return explain(inv);
  }
  std::string counts = fmt::format("{} {}, and {} {}", before.describe(), at_good.describe(),
                                   after.describe(), at_bad.describe());
  if (unsteady != after && unsteady != before)
    counts +=
        fmt::format("; {} {}", unsteady.describe(), inv.observer.sample(unsteady, 1).describe());
  if (at_good.failures + at_good.passes == 0)
    return {.reason =
                fmt::format("The test is flaky, and good gives no rate to compare: {}.", counts)};
  return {.verdict = Verdict::flaky,
          .advice = Advice::none,
          .reason =
              fmt::format("One binary both passes and fails, and the range does not raise the "
                          "rate measurably: {}.",
                          counts)};
}

} // namespace

Finding investigate(const Request &request, History &history, Lab &lab, Progress &progress) {
  Observer observer(lab, request, progress);
  const Investigation inv{request, request.timeline, history, lab, observer, progress};
  Finding finding;
  try {
    try {
      finding = explain(inv);
    } catch (const Unsteady &unsteady) {
      progress.note("the test both passes and fails, so its failure rates are compared");
      finding = explain_unsteady(inv, unsteady.probe);
    }
  } catch (const BrokenHost &broken) {
    finding = {.verdict = Verdict::infrastructure,
               .advice = Advice::none,
               .reason = fmt::format("A machine failed, not a commit: {}.", broken.what())};
  }
  finding.failure = observer.failure();
  finding.probes = observer.records();
  finding.rounds = observer.rounds();
  if (!finding.fails_on && finding.verdict == Verdict::inconclusive && finding.failure)
    finding.fails_on = inv.clean(request.timeline.bad);
  return finding;
}

} // namespace culprit::bisect
