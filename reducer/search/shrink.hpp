#pragma once

#include "search/clues.hpp"
#include "search/engine.hpp"

namespace culprit::reducer {

/// Reduces the engine's text as far as it goes: as IR where our LLVM and the tool understand each
/// other, and otherwise by the structure of the text, which keeps its dialect.
void shrink(Engine &engine, const Clues &clues);

} // namespace culprit::reducer
