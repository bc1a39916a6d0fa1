// Decides which failures belong to the same case, and when a case is closed. Nothing here uses the
// network, so each call can be part of a database transaction.
#pragma once

#include "service/context.hpp"

namespace culprit::service {

using Failures = std::vector<reports::ReportedFailure>;

/// The builder, commits and pull request that one report is about.
struct Seen {
  store::Case::Kind kind = store::Case::Kind::post_commit;
  store::Sighting sighting; ///< without a case; its good is empty unless it is known to pass
  long pull_request = 0;    ///< of a premerge report
  bool windows = false;
  std::map<std::string, std::string> step_of; ///< of a build: each failure's step
};

class CaseTracker {
public:
  CaseTracker(const Context &context, const bisect::Repository &repository)
      : context_(context), database_(context.database), repository_(repository) {}

  /// Those of the failures that belong to no case yet.
  Failures unknown(const Seen &seen, const Failures &failures) const;
  /// Adds the report to the cases that know its failures, and opens one for the rest, whose search
  /// starts from `good`.
  void file(const Seen &seen, const Failures &failures, const bisect::Id &good);
  /// Throws net::Unavailable while the queue is full.
  store::Key open(store::Case one, store::Sighting sighting, const Failures &failures);

  /// Closes each open case of this builder whose tests all pass at `commit`. `passes(test, step)`
  /// says whether one does.
  void clear(const std::string &builder, const bisect::Id &commit,
             const std::function<bool(const std::string &, const std::string &)> &passes);
  /// Closes the pull request's cases for which `is_moot` holds.
  void close_premerge(long pull_request, const std::string &why,
                      const std::function<bool(const store::Case &)> &is_moot);
  /// Closes the cases that have had no report for daemon.keep_days.
  void close_forgotten();

  /// Records the findings of a run. A case that has the same culprit as another open case is merged
  /// into that one.
  void conclude(store::Case &one, const std::vector<triage::Diagnosis> &findings);

private:
  std::optional<store::Case> case_for(const Seen &seen,
                                      const reports::ReportedFailure &failure) const;
  bool is_same_breakage(const store::Case &one, const Seen &seen, const std::string &test) const;
  void narrow(store::Case &one, const Seen &seen) const;
  void try_other_settings(store::Case &one) const;
  void forget_covered_passes(const store::Case &one);
  void reword_siblings(const store::Case &one);
  void release_strangers(const store::Case &one, const std::vector<triage::Diagnosis> &findings);
  void merge(store::Case &one, const std::vector<triage::Diagnosis> &findings);

  const Context &context_;
  store::Database &database_;
  const bisect::Repository &repository_;
};

} // namespace culprit::service
