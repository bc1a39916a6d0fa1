#include "culprit/bisect/fleet.hpp"

#include "fleet/fleet_lab.hpp"

namespace culprit::bisect {

FleetBisector::FleetBisector(const Repository &repository, Fleet &fleet, FleetLimits limits,
                             const fs::path &state_dir, TestSettings test, Progress &progress)
    : repository_(repository), fleet_(fleet), limits_(limits), folder_(state_dir / "fleet"),
      test_(std::move(test)), progress_(progress) {}

Finding FleetBisector::investigate(const Subject &subject, const Request &request) {
  const Timeline &timeline = request.timeline;
  if (timeline.premerge)
    throw Error("a pull request's code is never sent to a fleet; probe it on this machine");
  if (std::holds_alternative<PinnedInput>(subject))
    throw Error("a fleet runs only what the repository holds; probe a file of your own on this "
                "machine, or name a lit test");
  repository_.require_files(
      {timeline.commits.begin() + static_cast<long>(timeline.good), timeline.commits.end()}, {});

  FleetLab lab(repository_, fleet_, limits_, folder_, test_, subject, timeline, progress_);
  Finding finding;
  try {
    finding = bisect::investigate(request, lab.history(), lab, progress_);
  } catch (const Error &) { // an interruption leaves its orders out, for the next start to find
    lab.dispatcher().close();
    throw;
  }
  lab.dispatcher().close();

  const Dispatcher::Tally &tally = lab.dispatcher().tally();
  finding.builds = tally.delivered;
  finding.probe_builder = fleet_.name();
  if (finding.verdict != Verdict::infrastructure)
    finding.notes.push_back(fmt::format("The probes ran on the builder {}, in {}.", fleet_.name(),
                                        counted(finding.rounds, "round")));
  if (tally.retried > 0)
    finding.notes.push_back(
        fmt::format("A probe was lost and begun anew {}.", counted(tally.retried, "time")));
  tally.cache.explain(finding.notes);
  if (finding.verdict != Verdict::infrastructure)
    journals_.push_back(lab.journal());
  return finding;
}

void FleetBisector::finish() {
  for (const fs::path &journal : std::exchange(journals_, {}))
    fs::remove(journal);
}

} // namespace culprit::bisect
