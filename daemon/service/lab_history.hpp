// Asks the stored builds of the lab about failing tests. Nothing here uses the network.
#pragma once

#include "store/builds.hpp"
#include "store/cases.hpp"
#include "triage/track_record.hpp"

namespace culprit::service {

class LabHistory {
public:
  /// More failures than this are no flakes, and history is not asked about each of them.
  static constexpr size_t most_failures = 200;

  LabHistory(store::Database &database, const bisect::Repository &repository)
      : database_(database), repository_(repository) {}

  /// What the builder has done with the test, at `commit` and before it.
  triage::TrackRecord record_of(const std::string &builder,
                                const reports::ReportedFailure &reported, const bisect::Id &commit);
  /// The same up to a report, with the failure as that report has it. Nothing if that is unknown.
  std::optional<triage::TrackRecord> record_at(const store::Sighting &sighting,
                                               const reports::ReportedFailure &reported);

  /// `flaky`, if the test comes and goes on every builder that has reported it in this case.
  std::optional<triage::Diagnosis> flaky(const store::Case &one,
                                         const reports::ReportedFailure &reported);
  /// Takes the flaky tests out of a post-commit case's failures, and returns their diagnoses.
  store::Findings take_flakes(const store::Case &one, store::Failures &failures);
  /// Gives history's verdict to a diagnosis that Culprit's own runs have left without an answer,
  /// if it holds for all of its tests.
  void stand_in(const store::Case &one, const store::Failures &failures, triage::Diagnosis &found);

private:
  /// `preexisting`, if the builder had the failure in the build before the one that opened the
  /// case.
  std::optional<triage::Diagnosis> before_report(const store::Case &one,
                                                 const reports::ReportedFailure &reported);
  /// `preexisting` or `flaky` for a pull request's failure, by any builder's record at its base.
  std::optional<triage::Diagnosis> before_merge(const store::Case &one,
                                                const reports::ReportedFailure &reported);
  /// The builder's builds of `commit` and its ancestors, in the order of their commits.
  const std::vector<store::Build> &builds_up_to(const std::string &builder,
                                                const bisect::Id &commit);

  store::Database &database_;
  const bisect::Repository &repository_;
  std::map<std::pair<std::string, bisect::Id>, std::vector<store::Build>> known_;
};

} // namespace culprit::service
