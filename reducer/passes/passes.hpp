// The passes over IR. Each lists its items in a fixed order, and cuts those that are selected. Its
// result need not be valid: every candidate is verified before the tool sees it.
#pragma once

#include "search/sweep.hpp"

#include <span>
#include <string_view>

namespace culprit::reducer {

class Editor;

struct IrPass {
  std::string_view name;
  void (*cut)(Editor &, Selection &);
  bool alternatives = false;
  bool only_tidies = false; ///< as for a `Pass`
};

/// Returns the passes, with those that usually remove the most first.
std::span<const IrPass> ir_passes();

namespace passes {

void function_bodies(Editor &editor, Selection &selection);
void inline_calls(Editor &editor, Selection &selection);
void globals(Editor &editor, Selection &selection);
void merge_declarations(Editor &editor, Selection &selection);
void initializers(Editor &editor, Selection &selection);
void global_properties(Editor &editor, Selection &selection);
void blocks(Editor &editor, Selection &selection);
void first_successors(Editor &editor, Selection &selection);
void last_successors(Editor &editor, Selection &selection);
void merge_blocks(Editor &editor, Selection &selection);
void flatten(Editor &editor, Selection &selection);
void exits(Editor &editor, Selection &selection);
void unwind_edges(Editor &editor, Selection &selection);
void instructions(Editor &editor, Selection &selection);
void instructions_keeping_values(Editor &editor, Selection &selection);
void dead_instructions(Editor &editor, Selection &selection);
void bypass_instructions(Editor &editor, Selection &selection);
void instruction_flags(Editor &editor, Selection &selection);
void operands_to_arguments(Editor &editor, Selection &selection);
void promote_allocas(Editor &editor, Selection &selection);
void simplify_instructions(Editor &editor, Selection &selection);
void forwarding_blocks(Editor &editor, Selection &selection);
void reuse_values(Editor &editor, Selection &selection);
void operands_to_zero(Editor &editor, Selection &selection);
void unused_arguments(Editor &editor, Selection &selection);
void merge_arguments(Editor &editor, Selection &selection);
void void_results(Editor &editor, Selection &selection);
void early_returns(Editor &editor, Selection &selection);
void attributes(Editor &editor, Selection &selection);
void debug_info(Editor &editor, Selection &selection);
void metadata(Editor &editor, Selection &selection);
void inline_asm(Editor &editor, Selection &selection);
void module_settings(Editor &editor, Selection &selection);
void names(Editor &editor, Selection &selection);

} // namespace passes
} // namespace culprit::reducer
