#pragma once

#include "triage/triage.hpp"

namespace culprit::triage {

/// GitHub takes no longer comment.
inline constexpr size_t max_comment_bytes = 65536;

/// The comment for a pull request: the verdict and the advice on the first two lines, then the
/// evidence, the reproducer and the command that shows the failure.
std::string comment(const std::vector<Diagnosis> &diagnoses);

/// For an author who was blamed for these failures, and has no part in them.
std::string acquittal(const std::vector<Diagnosis> &diagnoses);

/// As many of these comments as fit into one, with a rule between them, and as valid UTF-8.
std::string joined(const Strings &comments);

/// A comment without its reproducer, as plain text for a terminal.
std::string summary(const Diagnosis &one);
/// The sentences that follow the verdict and the advice there.
std::string headline(const Diagnosis &one);
std::string guidance(const Diagnosis &one);

} // namespace culprit::triage
