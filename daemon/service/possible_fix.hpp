#pragma once

#include "store/cases.hpp"

namespace culprit::service {

/// Returns a commit up to `tip` that has not been looked at, and may have fixed the case: its
/// message mentions a culprit, or it changes a culprit's files or a test. Only a run can confirm
/// the fix. Empty if there is none.
bisect::Id possible_fix(const bisect::Repository &repository, const store::Case &one,
                        const store::Findings &findings, const bisect::Id &tip);

} // namespace culprit::service
