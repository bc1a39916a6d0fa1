#pragma once

#include "reports/overflow.hpp"
#include "reports/report.hpp"

#include "culprit/core/error.hpp"

#include <map>
#include <set>

namespace culprit::reports {

/// Collects the failures that the readers find, so that each is listed once.
class Findings {
public:
  void add(ReportedFailure found);
  /// Adds a test that is inferred from its output, though no line of lit's says that it failed.
  /// With `lit -a` it may have passed.
  void add_inferred(ReportedFailure found);
  /// The text has lit's summary, which names every test that failed.
  void note_summary() { has_summary_ = true; }
  /// Records a failure in output that belongs to no test or build step. It is reported only if
  /// there is no other.
  void add_loose(const Failure &failure);
  /// Records a failure from the end of a test's output, whose start and name were cut off.
  void add_headless(const Failure &failure);
  /// Records a sanitizer's report that was printed apart from the test that caused it.
  void add_sanitizer_report(Failure report);
  /// Records that a part of the text could not be read. `take` throws the error if the rest of the
  /// text shows no failure.
  void note_unreadable(const Error &error);
  /// Records that the text says something failed. It is reported only if the text never says what.
  void announce(Kind kind);
  /// Records that the text is a build log, so that an error outside any step counts as a build
  /// error.
  void note_build() { build_ = true; }
  /// Records that the text ends something that it never began. Its start is then missing, and an
  /// error outside any step may not be the first.
  void note_lost_start() { lost_start_ = true; }

  bool empty() const { return failures_.empty(); }
  /// Fills in the report's `failures` and `more_failures`.
  void take(Report &report);

private:
  void record(ReportedFailure found, bool is_named);
  void drop_names_outside_suites();

  std::vector<ReportedFailure> failures_;
  std::set<std::string> named_; ///< the identities of all that are not just inferred
  std::map<std::string, size_t> positions_;
  Overflow overflow_;
  std::vector<Failure> sanitizer_reports_;
  std::optional<Error> unreadable_;
  std::optional<Failure> loose_;
  std::optional<Failure> headless_;
  std::optional<Kind> announced_;
  bool has_summary_ = false;
  bool build_ = false;
  bool lost_start_ = false;
};

/// Returns a key for the failure that is the same for a test's real name and its lossy name.
std::string identity(const ReportedFailure &found);

/// Gives each test that died without a message the sanitizer's report that must be its own.
/// Returns the different reports that are left over; none unless a test has failed.
std::vector<Failure> explain_silent_tests(std::vector<ReportedFailure> &failures,
                                          std::vector<Failure> reports);

/// Leaves one failure for each case of a unit test, though lit names both its shard and the case.
void merge_shards_with_cases(std::vector<ReportedFailure> &failures);

} // namespace culprit::reports
