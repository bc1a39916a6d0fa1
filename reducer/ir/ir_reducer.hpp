#pragma once

#include "passes/passes.hpp"
#include "search/clues.hpp"
#include "search/engine.hpp"

namespace culprit::reducer {

class ParsedModule;

/// Reduces the text as IR, with the LLVM that Culprit is linked against. Returns false, with the
/// text unchanged, if that LLVM cannot parse the text or the tool does not fail on the text as it
/// prints it.
bool reduce_ir(Engine &engine, const Clues &clues);

size_t count_items(const ParsedModule &module, const IrPass &pass, const Clues &clues);
/// The module without a range of the pass's items; nothing if that is not valid IR.
std::optional<std::string> cut_items(const ParsedModule &module, const IrPass &pass, Range range,
                                     const Clues &clues, const Stop *stop);

} // namespace culprit::reducer
