// The daemon's state, as those who look at it or send to it see it. It may be used from any thread,
// and a read never waits for a write. A full disk or a failing database is an Error.
#pragma once

#include "culprit/core/error.hpp"
#include "store/records.hpp"
#include "triage/triage.hpp"

#include <mutex>

namespace culprit::store {

class Database;

class QueueFull : public Error {
public:
  using Error::Error;
};

/// The case is in no state for what is asked.
class Refused : public Error {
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

  /// The report is on disk when this returns. One that was delivered before keeps its first key.
  Key add_report(Report report, std::string_view body);
  std::optional<Report> report(Key id) const;
  /// The cases that the report has opened or joined.
  std::vector<Key> cases_of_report(Key id) const;

  std::optional<Case> find_case(Key id) const;
  /// Newest first: the open cases or the closed ones, and with `before` only those of lesser keys.
  std::vector<Case> cases(bool open, size_t most, Key before = 0) const;
  /// The builders that have reported it, in the order in which they did.
  Strings builders(Key case_id) const;
  Strings tests(Key case_id) const;
  /// The latest one of each builder.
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

  // Each of these throws Refused, with the reason.
  void retry(Key case_id);
  void cancel(Key case_id);
  /// Has the case's comments posted, whatever the dry run and the daily cap say.
  void approve(Key case_id);

  std::vector<Count> counts() const;
  std::int64_t open_cases() const;
  std::int64_t bytes() const;
  /// Removes closed cases and reports that are older, and then more until a quarter of the room is
  /// free.
  void prune(unsigned keep_days);

  /// These are kept in memory, as one of them may be a full disk.
  std::vector<Problem> problems() const;
  /// With an empty text the part works again. Returns whether that is news.
  bool set_problem(const std::string &part, const std::string &what);

private:
  void act_on(Key case_id, const std::function<void(Case &)> &action);

  Database &database_;
  Limits limits_;
  mutable std::mutex problems_mutex_;
  std::vector<Problem> problems_;
};

} // namespace culprit::store
