#pragma once

#include "triage/triage.hpp"

namespace culprit::triage {

/// The revert of `commit` at `tip` as a mail for `git am`, with the reason, the build's link and
/// the reproducer in its message. Empty if the revert does not apply.
std::string revert_patch(const bisect::Repository &repository, const bisect::Id &tip,
                         const bisect::Id &commit, const Diagnosis &one,
                         const reports::Report &report);

} // namespace culprit::triage
