#include "passes/passes.hpp"

#include <array>

namespace culprit::reducer {

std::span<const IrPass> ir_passes() {
  using namespace passes;
  static constexpr auto table = std::to_array<IrPass>({
      {"function bodies", function_bodies},
      {"debug information", debug_info},
      {"globals", globals},
      {"metadata", metadata},
      {"blocks", blocks},
      {"instructions, keeping values", instructions_keeping_values},
      {"dead instructions", dead_instructions},
      {"merging blocks", merge_blocks},
      {"flattening", flatten},
      {"instructions", instructions},
      {"exits", exits},
      {"first successors", first_successors},
      {"last successors", last_successors},
      {"unwind edges", unwind_edges},
      {"bypassing instructions", bypass_instructions},
      {"promoting allocas", promote_allocas},
      {"simplifying instructions", simplify_instructions},
      {"forwarding blocks", forwarding_blocks},
      {"results", void_results},
      {"early returns", early_returns, true},
      {"inline assembly", inline_asm},
      {"operands", operands_to_arguments},
      {"unused arguments", unused_arguments, false, true},
      {"attributes", attributes},
      {"module settings", module_settings, false, true},
      {"merging declarations", merge_declarations},
      {"initializers", initializers},
      {"properties of globals", global_properties, false, true},
      {"instruction flags", instruction_flags},
      {"merging arguments", merge_arguments},
      {"constants", operands_to_zero},
      {"reusing values", reuse_values, true},
      {"inlining", inline_calls, true},
      {"names", names, false, true},
  });
  return table;
}

} // namespace culprit::reducer
