#pragma once

#include "triage/triage.hpp"

namespace culprit::triage {

/// One commit of a revert.
struct RevertStep {
  std::string subject;
  std::string body;
  std::string diff;
  bisect::Id reverts;
};

/// The commits of a revert at `tip`, in the order in which they land. None if they do not apply.
std::vector<RevertStep> revert_steps(const bisect::Repository &repository, const bisect::Id &tip,
                                     const bisect::RevertTrial &revert, const Diagnosis &one,
                                     const std::string &build_url);

/// A revert that was tried at `tip`, as a series of mails for `git am`: the later commits that go
/// with the culprit first, and then the culprit, with the reason, the build's link and the
/// reproducer in its message. Empty if the reverts do not apply.
std::string revert_patch(const bisect::Repository &repository, const bisect::Id &tip,
                         const bisect::RevertTrial &revert, const Diagnosis &one,
                         const reports::Report &report);

} // namespace culprit::triage
