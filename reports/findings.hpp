#pragma once

#include "reports/report.hpp"

#include <map>
#include <set>

namespace culprit::reports {

/// Collects the failures that the readers find, so that each is listed once.
class Findings {
public:
  /// Throws an Error for a test outside its suite, and past the limit on failures.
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
  /// Records that the text says something failed. It is reported only if the text never says what.
  void announce(Kind kind);
  /// Records that the text is a build log, so that an error outside any step counts as a build
  /// error.
  void note_build() { build_ = true; }
  /// Records that the text ends something that it never began. Its start is then missing, and an
  /// error outside any step may not be the first.
  void note_lost_start() { lost_start_ = true; }

  bool empty() const { return failures_.empty(); }
  std::vector<ReportedFailure> take();

private:
  std::vector<ReportedFailure> failures_;
  std::set<std::string> named_; ///< the identities of all that are not just inferred
  std::map<std::string, size_t> positions_;
  std::optional<Failure> loose_;
  std::optional<Failure> headless_;
  std::optional<Kind> announced_;
  bool has_summary_ = false;
  bool build_ = false;
  bool lost_start_ = false;
};

/// Leaves one failure for each case of a unit test, though lit names both its shard and the case.
void merge_shards_with_cases(std::vector<ReportedFailure> &failures);

} // namespace culprit::reports
