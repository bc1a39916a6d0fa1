#pragma once

#include "triage/triage.hpp"

namespace culprit::triage {

/// A revert that was tried at `tip`, as a series of mails for `git am`: the later commits that go
/// with the culprit first, and then the culprit, with the reason, the build's link and the
/// reproducer in its message. Empty if the reverts do not apply.
std::string revert_patch(const bisect::Repository &repository, const bisect::Id &tip,
                         const bisect::RevertTrial &revert, const Diagnosis &one,
                         const reports::Report &report);

} // namespace culprit::triage
