#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

std::vector<Instruction *> removable(const Editor &editor) {
  std::vector<Instruction *> items = editor.instructions();
  std::erase_if(items, [](Instruction *item) { return item->isTerminator() || item->isEHPad(); });
  return items;
}

/// Erases the instructions in `cut`, and returns the remaining instructions that they used.
std::vector<Instruction *> erase_all(Editor &editor, const std::vector<Instruction *> &cut) {
  SmallPtrSet<Instruction *, 32> gone(cut.begin(), cut.end());
  SetVector<Instruction *> used;
  for (Instruction *instruction : cut) {
    for (Value *operand : instruction->operands())
      if (auto *value = dyn_cast<Instruction>(operand); value != nullptr && !gone.contains(value))
        used.insert(value);
    instruction->dropAllReferences();
  }
  for (Instruction *instruction : cut)
    editor.erase(*instruction);
  return {used.begin(), used.end()};
}

} // namespace

void instructions(Editor &editor, Selection &selection) {
  erase_all(editor, selection.of(removable(editor)));
}

// Cuts instructions, but keeps their operands alive with volatile stores. Otherwise the compiler
// would delete those as dead before it could fail on them.
void instructions_keeping_values(Editor &editor, Selection &selection) {
  for (Instruction *value : erase_all(editor, selection.of(removable(editor))))
    if (isInstructionTriviallyDead(value))
      editor.anchor(*value);
}

void dead_instructions(Editor &editor, Selection &selection) {
  SmallVector<WeakTrackingVH> dead;
  for (Instruction *instruction : editor.instructions())
    if (isInstructionTriviallyDead(instruction) && selection.next())
      dead.emplace_back(instruction);
  RecursivelyDeleteTriviallyDeadInstructions(dead);
}

// Replaces an instruction by one of its operands of the same type, which shortens a def-use chain
// without breaking it.
void bypass_instructions(Editor &editor, Selection &selection) {
  SetVector<Function *> changed;
  for (Instruction *instruction : removable(editor)) {
    auto fits = [&](Value *operand) {
      return operand->getType() == instruction->getType() && operand != instruction &&
             !isa<Function>(operand);
    };
    auto is_computed = [&](Value *operand) { return fits(operand) && isa<Instruction>(operand); };
    if (instruction->use_empty() || none_of(instruction->operands(), fits) || !selection.next())
      continue;
    Use *operand = find_if(instruction->operands(), is_computed);
    if (operand == instruction->op_end())
      operand = find_if(instruction->operands(), fits);
    instruction->replaceAllUsesWith(*operand);
    changed.insert(instruction->getFunction());
    instruction->eraseFromParent();
  }
  for (Function *function : changed)
    // A phi's operand need not dominate the phi's users.
    editor.repair(*function);
}

} // namespace culprit::reducer::passes
