// Keeps a command that a user has typed from writing to their files.
#pragma once

#include "culprit/core/files.hpp"
#include "culprit/core/text.hpp"

namespace culprit {

/// Whether the command runs a C or C++ compiler, going by the program's name.
bool is_c_compiler(const Strings &command);

/// Sends each file that the command's flags would write to /dev/null. An LLVM tool removes its
/// output when it crashes, and that may be the only copy of the input.
Strings with_outputs_discarded(const Strings &command);

/// Removes `-o` and the flags that choose the form of the output, so that others can be added.
Strings without_output_flags(const Strings &command);

/// If the command has no `@@`, puts that in the place of each word that names `input`.
Strings with_input_marker(Strings command, const fs::path &input);

} // namespace culprit
