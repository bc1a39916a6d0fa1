// Decides which failures belong to the same case, and when a case is closed. Nothing here uses the
// network, so each call can be part of a database transaction.
#pragma once

#include "service/context.hpp"
#include "service/lab_history.hpp"

namespace culprit::service {

using store::Failures;
using store::Findings;

/// Why a case is closed after a force push.
inline constexpr std::string_view taken_off_the_branch =
    "a force push has taken its commits off the branch";

/// The commits among which a search begins.
struct Range {
  bisect::Id good;
  bisect::Id bad;
};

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
      : context_(context), database_(context.database), repository_(repository),
        history_(context.database, repository) {}

  /// Those of the failures that belong to no case yet.
  Failures unknown(const Seen &seen, const Failures &failures) const;
  /// Adds the report to the cases that know its failures, and opens one for the rest, whose search
  /// covers `range`.
  void file(const Seen &seen, const Failures &failures, const Range &range);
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
  void conclude(store::Key id, const Findings &findings);

private:
  /// Whether both commits exist, and `ancestor` is `commit` or one of its ancestors.
  bool holds(const bisect::Id &commit, const bisect::Id &ancestor) const;
  /// The finding that covers the test; null if there is none.
  const bisect::Finding *finding_on(const store::Case &one, const std::string &test) const;
  std::optional<store::Case> case_for(const Seen &seen,
                                      const reports::ReportedFailure &failure) const;
  bool is_same_breakage(const store::Case &one, const Seen &seen, const std::string &test) const;
  void join_case(store::Key id, const Seen &seen, const Failures &shared);
  void narrow(const store::Case &one, const Seen &seen) const;
  void review_flakes(const store::Case &one, const Seen &seen, const Failures &shared);
  Strings tests_seen_by(const std::string &builder, const Strings &tests) const;
  Findings answer_without_building(const store::Case &one, const Failures &failures);
  void try_other_settings(const store::Case &one) const;
  void forget_covered_passes(const store::Case &one);
  void count_flakes(const store::Case &one, const Findings &findings);
  void release_strangers(const store::Case &one, const Findings &findings);
  void merge(const store::Case &one, const Findings &findings);

  const Context &context_;
  store::Database &database_;
  const bisect::Repository &repository_;
  LabHistory history_;
  // A report may have thousands of failures, which all ask the same questions.
  mutable std::map<std::pair<bisect::Id, bisect::Id>, bool> ancestry_;
  struct Answers {
    store::Time updated = -1;
    Findings findings;
    std::map<std::string, size_t> index_of; ///< of each test's finding
  };
  mutable std::map<store::Key, Answers> answers_;
};

/// Whether a finding names a culprit, and its failure is not known to be over.
bool has_open_culprit(const Findings &findings);

} // namespace culprit::service
