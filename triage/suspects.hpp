// Ranks a range's commits for a reported failure. A ranking is never evidence.
#pragma once

#include "triage/triage.hpp"

namespace culprit::triage {

/// What the report, and the test as `bad` has it, say about where to look.
bisect::Clues clues_of(const reports::ReportedFailure &reported,
                       const bisect::Repository &repository, const bisect::Id &bad);

/// Adds the likeliest commits from good to bad to a diagnosis of `reported`.
void add_suspects(Diagnosis &one, const reports::ReportedFailure &reported,
                  const bisect::Repository &repository, const bisect::Timeline &timeline);

} // namespace culprit::triage
