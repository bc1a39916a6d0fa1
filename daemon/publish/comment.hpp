#pragma once

#include "triage/triage.hpp"

namespace culprit::publish {

/// GitHub takes no longer comment.
inline constexpr size_t max_comment_bytes = 65536;

/// The comment for a pull request: the verdict and the advice on the first two lines, then the
/// evidence, the reproducer and the command that shows the failure.
std::string comment(const std::vector<triage::Case> &cases);

/// The same without a reproducer, as plain text for a terminal.
std::string summary(const triage::Case &one);

} // namespace culprit::publish
