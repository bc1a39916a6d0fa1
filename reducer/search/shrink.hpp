#pragma once

#include "search/clues.hpp"
#include "search/engine.hpp"

namespace culprit::reducer {

/// Reduces the engine's text as far as possible: as IR if the linked LLVM and the tool can read
/// each other's syntax, and otherwise as structured text, which preserves the input's syntax.
void shrink(Engine &engine, const Clues &clues);

} // namespace culprit::reducer
