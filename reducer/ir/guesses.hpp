// Heuristics that try to jump straight to a small reproducer, using what the failure says. Each
// produces only a candidate, which is tested like any other.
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

/// Outlines each instruction that the failure's message points at into its own function, together
/// with its operands' definitions up to `depth` levels back.
Text slices(llvm::Module &module, const Clues &clues, const std::string &function, unsigned depth);
/// One function for each different kind of instruction.
Text single_instructions(llvm::Module &module, const std::string &function);
/// One function for each block, since instruction selection works on one block at a time.
Text single_blocks(llvm::Module &module, const std::string &function);
/// Strips each function down to its stack frame and one use of each global. This suits failures
/// about resource limits.
Text skeleton(llvm::Module &module, const Clues &clues);
/// Removes attributes, metadata, debug information and lifetime markers all at once.
Text undecorated(llvm::Module &module, const Clues &clues);
/// Removes the bodies of all functions except `function` and, if `with_callees`, those that it
/// transitively refers to.
Text only_function(llvm::Module &module, const Clues &clues, const std::string &function,
                   bool with_callees);

} // namespace culprit::reducer::guesses
