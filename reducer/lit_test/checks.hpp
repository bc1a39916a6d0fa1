// Writes the CHECK lines of a test from the output of a good tool.
#pragma once

#include "culprit/reducer/reducer.hpp"
#include "language.hpp"

namespace culprit::reducer {

/// Lets the `update_*_checks.py` of LLVM's tree add them to `test`, which has its RUN line. The
/// tree is the request's, or the one that `good` was built from. Nothing if there is none, or it
/// fails.
std::optional<std::string> checks_by_update_script(const std::string &test,
                                                   const Language &language,
                                                   const std::string &tool, const fs::path &good,
                                                   const Request &request);

/// Puts into each function of `text` checks for its part of `output`, which is IR, MIR or assembly.
std::string with_own_checks(const std::string &text, const Language &language,
                            std::string_view output);

/// Checks that match the lines of `output` one after the other, each with `lead` before it.
std::string check_lines(std::string_view output, std::string_view lead);

} // namespace culprit::reducer
