// Finds the input and the command in the text of a bug report, or in a diff hunk. It does no I/O.
#pragma once

#include "culprit/core/files.hpp"
#include "culprit/core/text.hpp"

namespace culprit::reducer {

/// One way to read a text.
struct Quoted {
  std::string name; ///< for a file that holds it, with the extension of its language
  /// An llc or opt command of the report is its RUN line, and so is held to the rules for those.
  std::string text;
  Strings clang; ///< or else the report's clang command, with `@@` and only harmless flags
};

/// The readings of `text`, which comes from `file`, the likeliest first. There are none if the text
/// is itself an input. With `needs_command`, an input whose comment shows a command has one.
std::vector<Quoted> read_quoted(std::string_view text, const fs::path &file, bool needs_command);

} // namespace culprit::reducer
