// Finds the llc, opt and clang commands in prose, in a copy of a terminal or in a stack dump.
#pragma once

#include "culprit/core/text.hpp"

namespace culprit::reducer {

struct QuotedCommand {
  Strings words;         ///< the tool's bare name, its flags and `@@`; of a pipeline, the first
  std::string run_line;  ///< for llc and opt, the whole pipeline on `%s`
  std::string extension; ///< of the file that it names, if it does
};

/// Commands that name a file or have flags come first, and each comes once.
std::vector<QuotedCommand> commands_in(std::string_view text);

} // namespace culprit::reducer
