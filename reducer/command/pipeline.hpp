// Edits the text of opt's `-passes`, such as `function(sroa,loop(licm)),globaldce`. It does no I/O.
#pragma once

#include "culprit/core/text.hpp"
#include "search/sweep.hpp"

#include <functional>

namespace culprit::reducer {

/// The pipeline without the selected passes, and without the adaptors that are left empty.
std::string without_passes(std::string_view pipeline, Selection &selection);
/// For a pipeline of one pass, that pass without the adaptors around it.
std::string innermost_pass(std::string_view pipeline);

/// The opt command with one `-passes=` that lists each pass, in place of a flag such as `-O2`.
/// Empty if it has no such flag, or several. `output_of` runs a command.
Strings with_spelled_out_pipeline(
    Strings command, const std::function<std::optional<std::string>(const Strings &)> &output_of);
/// These take a command that has one such flag.
std::string pipeline_of(const Strings &command);
Strings with_pipeline(Strings command, const std::string &pipeline);
/// The opt command, changed to print IR as text.
Strings printing_ir(const Strings &command);

} // namespace culprit::reducer
