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

  std::optional<FleetLab> lab;
  Request placed = request;
  if (request.on_early_answer)
    placed.on_early_answer = [&](const Id &commit) {
      if (lab->is_trusted())
        request.on_early_answer(commit);
    };
  if (request.on_probe)
    placed.on_probe = [&](ProbeRecord record, std::string_view log) {
      record.probe_builder = fleet_.name();
      request.on_probe(record, log);
    };
  Finding finding;
  Dispatcher::Tally tally;
  unsigned rounds = 0;
  // Workers of one builder can differ in just what the failure needs, such as their processor. Then
  // the search is made again without those that cannot show it, from the others' answers so far.
  for (bool is_settled = false; !is_settled; tally += lab->dispatcher().tally()) {
    lab.emplace(repository_, fleet_, limits_, folder_, test_, subject, timeline, progress_);
    try {
      finding = bisect::investigate(placed, lab->history(), *lab, progress_);
      using enum FleetLab::Check;
      FleetLab::Check check = finding.failure && finding.verdict != Verdict::infrastructure
                                  ? lab->check_workers(*finding.failure)
                                  : needless;
      rounds += finding.rounds + (check == needless ? 0 : 1);
      is_settled = check != some_barred;
    } catch (const Error &) { // an interruption leaves its orders out, for the next start to find
      lab->dispatcher().close();
      throw;
    }
  }
  lab->dispatcher().close();

  finding.rounds = rounds;
  finding.builds = tally.delivered;
  finding.probe_builder = fleet_.name();
  for (ProbeRecord &record : finding.probes)
    record.probe_builder = fleet_.name();
  if (finding.verdict != Verdict::infrastructure)
    finding.notes.push_back(fmt::format("The probes ran on the builder {}, in {}.", fleet_.name(),
                                        counted(finding.rounds, "round")));
  if (const Strings &barred = lab->journal().barred(); !barred.empty())
    finding.notes.push_back(fmt::format(
        "The failure could not be shown on {}, whose answers are left out.", join(barred, ", ")));
  if (tally.retried > 0)
    finding.notes.push_back(
        fmt::format("A probe was lost and begun anew {}.", counted(tally.retried, "time")));
  tally.cache.explain(finding.notes);
  if (finding.verdict != Verdict::infrastructure)
    journals_.push_back(lab->journal().file());
  return finding;
}

void FleetBisector::abandon(const Id &bad) {
  std::string prefix = journal_prefix(fleet_, repository_.commit(bad).tree);
  std::error_code ignored;
  for (const fs::path &file : fs::directory_iterator(folder_, ignored)) {
    if (!file.filename().string().starts_with(prefix))
      continue;
    Journal journal(file);
    for (const auto &[question, key] : journal.open_orders()) {
      if (std::optional<Fleet::Ticket> ticket = fleet_.find(key))
        fleet_.cancel(*ticket);
      journal.record_order(question, "");
    }
  }
}

void FleetBisector::finish() {
  for (const fs::path &journal : std::exchange(journals_, {}))
    fs::remove(journal);
}

} // namespace culprit::bisect
