// What a builder's earlier builds show about a failing test, with no build of Culprit's own. They
// can clear a commit, and never blame one.
#pragma once

#include "triage/triage.hpp"

#include <span>

namespace culprit::triage {

/// What one build did with the test.
struct PastResult {
  enum class Kind : std::uint8_t {
    passed,
    same_failure,
    other, ///< another failure, or a red build whose log has not been read
  };
  Kind kind = Kind::other;
  bisect::Id commit;
  std::string url;
};

/// One test on one builder, in the order of the commits. The last result is the one in question.
struct TrackRecord {
  std::string builder;
  reports::ReportedFailure reported;
  std::vector<PastResult> results;
};

/// Whether two reports of one test show the same failure. One that says nothing matches none.
bool fails_alike(const Failure &one, const Failure &other);

/// The builds at the record's end that all fail in the same way, oldest first.
std::span<const PastResult> present_streak(const TrackRecord &record);

/// `preexisting`, if the present streak has a build for which `is_before_change` holds.
std::optional<Diagnosis>
failed_before(const TrackRecord &record,
              const std::function<bool(const bisect::Id &)> &is_before_change);

/// `flaky`, if the failure has come and gone at least twice with no commit that explains it, and
/// the present failure is no different.
std::optional<Diagnosis> comes_and_goes(const TrackRecord &record,
                                        const bisect::Repository &repository);

/// Whether a changed file is the reported test, or the source of a unit test's program.
bool is_file_of_test(std::string_view path, const reports::ReportedFailure &reported);

} // namespace culprit::triage
