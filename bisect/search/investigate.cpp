#include "culprit/bisect/investigate.hpp"

#include "search/blame.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// A test that fails one run in ten passes this many in a row twice in a thousand times.
constexpr unsigned runs_to_rule_out = 60;

/// Bad, built on top of good as a builder would.
Probe builders_step(const Case &c) {
  Probe step = c.at(c.timeline.bad);
  step.after = c.id(c.timeline.good);
  return step;
}

/// A clean build of bad passes, so the builder's own incremental step may be at fault.
Finding explain_pass(const Case &c) {
  size_t good = c.timeline.good;
  size_t bad = c.timeline.bad;
  if (!c.timeline.premerge && c.observer.sign(builders_step(c)) == Sign::fails)
    return {.verdict = Verdict::stale_build,
            .advice = Advice::clean_builder,
            .reason = fmt::format("A clean build of {0} passes, but building {0} on top of {1} "
                                  "fails: the build misses a dependency.",
                                  c.name(bad), c.name(good))};
  return {.verdict = Verdict::not_reproduced,
          .reason = fmt::format("A clean build of {} {} here.", c.name(bad),
                                c.observer.sample(c.clean(bad), 1).describe())};
}

Finding explain(const Case &c) {
  Probe bad = c.clean(c.timeline.bad);
  if (c.observer.sign(bad) == Sign::passes) {
    if (!c.timeline.premerge)
      c.observer.expect({builders_step(c)});
    c.observer.sample(bad, runs_to_rule_out);
  }
  switch (c.observer.sign(bad)) {
  case Sign::fails:
    return advise(c, blame(c));
  case Sign::passes:
    return explain_pass(c);
  case Sign::unknown:
    break;
  }
  return {.reason = fmt::format("The failure cannot be shown here: {} {}.", bad.describe(),
                                c.observer.sample(bad, 1).describe())};
}

/// One binary has both passed and failed. A commit is to blame only if it raises the rate.
Finding explain_unsteady(const Case &c, const Probe &unsteady) {
  size_t good = c.timeline.good;
  Probe after = c.clean(c.timeline.bad);
  Probe before = c.clean(good, c.has_test(good) ? Id() : after.commit);
  if (c.observer.fails_more(after, before)) {
    c.observer.use_rates(after, before);
    Finding finding = explain(c);
    finding.notes.push_back(fmt::format("The failure is not steady: {} {}, and {} {}.",
                                        before.describe(), c.observer.sample(before, 1).describe(),
                                        after.describe(), c.observer.sample(after, 1).describe()));
    return finding;
  }
  const ProbeRecord &at_good = c.observer.sample(before, 1);
  const ProbeRecord &at_bad = c.observer.sample(after, 1);
  if (at_good.passes == 0 && at_bad.passes == 0) { // some other commit is the unsteady one
    c.observer.pass_over_unsteady();
    return explain(c);
  }
  std::string counts = fmt::format("{} {}, and {} {}", before.describe(), at_good.describe(),
                                   after.describe(), at_bad.describe());
  if (unsteady != after && unsteady != before)
    counts +=
        fmt::format("; {} {}", unsteady.describe(), c.observer.sample(unsteady, 1).describe());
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
  const Case c{request, request.timeline, history, lab, observer, progress};
  Finding finding;
  try {
    try {
      finding = explain(c);
    } catch (const Unsteady &unsteady) {
      progress.note("the test both passes and fails, so its failure rates are compared");
      finding = explain_unsteady(c, unsteady.probe);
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
    finding.fails_on = c.clean(request.timeline.bad);
  return finding;
}

} // namespace culprit::bisect
