#pragma once

#include <string>

namespace culprit::reducer {

/// Names the blocks of IR `entry`, `bb1` and so on, and each value after its instruction, as clang
/// and LLVM's tests do.
std::string with_usual_names(const std::string &ir);

} // namespace culprit::reducer
