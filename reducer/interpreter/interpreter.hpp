// Runs the `main` of a module by the rules of the language reference, to learn what it has to do
// and whether it has undefined behaviour. It creates constants without end, and so runs in a fork.
#pragma once

#include "culprit/core/wrong_code.hpp"

#include <unordered_map>

namespace llvm {
class BasicBlock;
class Constant;
class Module;
class Value;
} // namespace llvm

namespace culprit::reducer {

inline constexpr size_t max_interpreted_steps = 3'000'000;

struct Interpretation {
  enum class End : std::uint8_t {
    defined,   ///< it has run to its end, and `behaviour` is what it has to do
    undefined, ///< it has undefined behaviour, or may rightly behave in several ways
    unknown    ///< it has met something that is not interpreted, or has run too long
  };
  End end = End::unknown;
  std::string reason; ///< completes "the program ...", unless it is defined
  Behaviour behaviour;
  size_t steps = 0;
  bool computes_poison = false; ///< without using it
  /// It was run with two contents of such memory, which may miss a third that matters.
  bool reads_uninitialized = false;
};

/// What a run has last seen.
struct Observations {
  std::unordered_map<const llvm::Value *, llvm::Constant *> values; ///< those that IR can spell
  std::unordered_map<const llvm::BasicBlock *, llvm::BasicBlock *> successors;
};

/// Interprets text or bitcode in a fork.
Interpretation interpret_program(const std::string &data, size_t max_steps, const Stop *stop);
/// Interprets a module in this process, which has to be a fork.
Observations observe(llvm::Module &module);

} // namespace culprit::reducer
