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
  /// A test that no line of lit's calls a failure. With `lit -a` it may have passed.
  void add_inferred(ReportedFailure found);
  /// The text has lit's summary, which names every test that failed.
  void note_summary() { has_summary_ = true; }
  /// Output that belongs to no test or build step. It counts if nothing else fails.
  void add_loose(const Failure &failure);
  /// The end of a test's output, whose name was cut off.
  void add_headless(const Failure &failure);
  /// The text says that something failed. That counts if it never says what.
  void announce(Kind kind);
  /// The text is a build's log, so a loose error is the build's.
  void note_build() { build_ = true; }
  /// Something ends that never began, so a loose error may not be the first.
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
