// The interface for querying the daemon's state and submitting to it. It may be used from any
// thread, and a read never waits for a write. A full disk or a failing database throws an Error.
#pragma once

#include "store/case_life.hpp"
#include "store/search.hpp"
#include "triage/triage.hpp"

#include <mutex>

namespace culprit::store {

class QueueFull : public Error {
public:
  using Error::Error;
};

/// How many there are of something, such as {"cases", "queued", 3}.
struct Count {
  std::string what; ///< `reports`, `cases`, `verdicts` or `comments`
  std::string state;
  std::int64_t count = 0;
};

class Store {
public:
  struct Limits {
    unsigned max_queue = 0;
    std::uint64_t max_bytes = 0;
  };
  Store(Database &database, Limits limits) : database_(database), limits_(limits) {}

  /// The report is on disk when this returns. A repeated delivery returns the key of the first.
  Key add_report(Report report, std::string_view body);
  /// Has `add_report` ignore this delivery, by whichever way it comes.
  void bar_delivery(const std::string &delivery);
  std::optional<Report> report(Key id) const;
  /// Newest first. If `before` is not 0, only those with smaller keys are listed.
  std::vector<Report> dropped_reports(size_t most, Key before) const;
  /// The cases that the report has opened or joined.
  std::vector<Key> cases_of_report(Key id) const;

  std::optional<Case> find_case(Key id) const;
  /// Newest first.
  std::vector<Case> cases(const CaseFilter &filter, size_t most) const;
  /// The latest to be closed first.
  std::vector<Case> recently_closed(size_t most) const;
  std::vector<Answer> answers(Key case_id) const;
  std::vector<FlakyTest> flaky_tests(size_t most) const;
  /// The builders that have reported it, in the order in which they did.
  Strings builders(Key case_id) const;
  Strings tests(Key case_id) const;
  std::vector<reports::ReportedFailure> failures(Key case_id) const;
  /// When the builder's present run of red builds began, as far as its history shows.
  Time red_since(const Case &one) const;
  /// Returns the latest sighting from each builder.
  std::vector<Sighting> sightings(Key case_id) const;
  /// Empty until a run has ended. A crash file has one, with only `tests` and `reproducer` set.
  std::vector<triage::Diagnosis> findings(Key case_id) const;
  std::vector<RangeCommit> range(Key case_id) const;
  /// In the order in which they were made.
  std::vector<Probe> probes(Key case_id) const;
  std::optional<std::string> probe_log(Key case_id, Key probe) const;
  std::vector<Size> sizes(Key case_id) const;
  /// The comments that speak of the case.
  std::vector<Comment> comments(Key case_id) const;
  std::vector<Revert> reverts(Key case_id) const;
  std::vector<BuilderHealth> builder_health() const;

  // Each of these throws Refused, with the reason.
  void retry(Key case_id);
  void cancel(Key case_id);
  /// Lets the case's comments be posted as they read now, overriding the dry run and the daily cap.
  void approve(Key case_id);
  /// Has a pull request opened for the culprit, overriding the same.
  void ask_for_revert(Key case_id, const std::string &culprit);

  std::vector<Count> counts() const;
  std::int64_t open_cases() const;
  std::int64_t bytes() const;
  /// Removes closed cases, reports and builds older than `keep_days`, and then newer ones until a
  /// quarter of the size limit is free.
  void prune(unsigned keep_days);

  /// Problems are kept in memory, because the problem may be a full disk.
  std::vector<Problem> problems() const;
  /// Sets the problem of `part`; an empty text clears it. Returns whether anything changed.
  bool set_problem(const std::string &part, const std::string &what);

private:
  /// Throws Refused unless the case exists, and stands for itself.
  Case own_case(Key case_id) const;

  Database &database_;
  Limits limits_;
  mutable std::mutex problems_mutex_;
  std::vector<Problem> problems_;
};

} // namespace culprit::store
