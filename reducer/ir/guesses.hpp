// Leaps at the answer from what the failure says. Each is only a candidate, tested like any other.
#pragma once

#include "search/clues.hpp"

#include <optional>
#include <string>

namespace llvm {
class Module;
}

namespace culprit::reducer::guesses {

// Each takes the function that the failure names, which may be empty or unknown, and returns the
// candidate's text. They change the module, and so run in a fork.
using Text = std::optional<std::string>;

/// The instructions that the message points at, each in a function of its own with what it is
/// computed from, `depth` steps back.
Text slices(llvm::Module &module, const Clues &clues, const std::string &function, unsigned depth);
/// One function for each different kind of instruction.
Text single_instructions(llvm::Module &module, const std::string &function);
/// One function for each block, since instruction selection works on one block at a time.
Text single_blocks(llvm::Module &module, const std::string &function);
/// Each function with only its frame and one use of each global, for failures over resources.
Text skeleton(llvm::Module &module, const Clues &clues);
/// The function without any other's body, or with those of the functions that it reaches.
Text only_function(llvm::Module &module, const Clues &clues, const std::string &function,
                   bool with_callees);

} // namespace culprit::reducer::guesses
