// Reduces the command line once the input is small. The judge adopts each shorter command that
// still fails.
#pragma once

#include "judges/failure_judge.hpp"

namespace culprit::reducer {

/// Cuts opt's pipeline down to the failing pass. If earlier passes are needed to prepare the input,
/// returns the IR that they make of `text`, which the command now needs in its place.
std::optional<std::string> reduce_pipeline(FailureJudge &judge, const std::string &text);

/// Drops the flags and target features that the failure does not need.
void reduce_flags(FailureJudge &judge, const std::string &text);

} // namespace culprit::reducer
