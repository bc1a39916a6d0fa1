#include "wrong_code/program_passes.hpp"

#include "interpreter/interpreter.hpp"
#include "ir/editor.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

#include <array>

namespace culprit::reducer {
namespace {

using namespace llvm;

/// Each choice of a result costs a run, so they are tried only when few are left.
constexpr size_t max_instructions_for_results = 80;

/// Removes the code whose only use has just gone, and the functions that nothing calls any more.
void remove_dead_code(Editor &editor) {
  for (bool changed = true; std::exchange(changed, false);)
    for (Function *function : editor.definitions())
      if (function->use_empty() && function->getName() != "main") {
        editor.remove_body(*function);
        changed = true;
      }
  Selection all(everything);
  passes::dead_instructions(editor, all);
}

void taken_branches(Editor &editor, Selection &selection) {
  Observations seen = observe(editor.module());
  SetVector<Function *> changed;
  for (BasicBlock *block : editor.blocks())
    if (succ_size(block) > 1 && seen.successors.contains(block) &&
        !isa<InvokeInst>(block->getTerminator()) && selection.next()) {
      editor.end_block(*block, seen.successors[block]);
      changed.insert(block->getParent());
    }
  for (Function *function : changed)
    editor.repair(*function);
  remove_dead_code(editor);
}

/// Replaces the selected instructions by what `make` gives for the value that they have had.
void replace_observed(Editor &editor, Selection &selection,
                      function_ref<bool(Instruction &)> is_item,
                      function_ref<Value *(Instruction &, Constant *)> make) {
  Observations seen = observe(editor.module());
  for (Instruction *instruction : editor.instructions())
    if (seen.values.contains(instruction) && !instruction->isTerminator() &&
        is_item(*instruction) && selection.next()) {
      instruction->replaceAllUsesWith(make(*instruction, seen.values[instruction]));
      instruction->eraseFromParent();
    }
  remove_dead_code(editor);
}

void observed_calls(Editor &editor, Selection &selection) {
  replace_observed(
      editor, selection, [](Instruction &one) { return isa<CallInst>(one); },
      [](Instruction &, Constant *value) { return value; });
}

void observed_values(Editor &editor, Selection &selection) {
  replace_observed(
      editor, selection, [](Instruction &) { return true; },
      [](Instruction &, Constant *value) { return value; });
}

// The compiler would fold a constant, and the bug with it, but cannot know what a variable holds.
void opaque_values(Editor &editor, Selection &selection) {
  auto is_item = [](Instruction &one) {
    auto *load = dyn_cast<LoadInst>(&one);
    return !one.use_empty() && (load == nullptr || !isa<GlobalVariable>(load->getPointerOperand()));
  };
  replace_observed(editor, selection, is_item, [&](Instruction &old, Constant *value) -> Value * {
    auto *variable = new GlobalVariable(editor.module(), value->getType(), false,
                                        GlobalValue::ExternalLinkage, value, "v");
    return IRBuilder<>(old.getParent(), isa<PHINode>(old) ? old.getParent()->getFirstInsertionPt()
                                                          : old.getIterator())
        .CreateLoad(value->getType(), variable);
  });
}

void observed_arguments(Editor &editor, Selection &selection) {
  Observations seen = observe(editor.module());
  for (Function *function : editor.definitions())
    for (Argument &argument : function->args())
      if (!argument.use_empty() && seen.values.contains(&argument) && selection.next())
        argument.replaceAllUsesWith(seen.values[&argument]);
}

// A store gives way to the initializer of the variable that it writes.
void stores_to_initializers(Editor &editor, Selection &selection) {
  for (Instruction *instruction : editor.instructions()) {
    auto *store = dyn_cast<StoreInst>(instruction);
    auto *variable =
        store != nullptr ? dyn_cast<GlobalVariable>(store->getPointerOperand()) : nullptr;
    auto *value = variable != nullptr ? dyn_cast<Constant>(store->getValueOperand()) : nullptr;
    if (value != nullptr && value->getType() == variable->getValueType() && selection.next()) {
      variable->setInitializer(value);
      store->eraseFromParent();
    }
  }
}

void inline_functions(Editor &editor, Selection &selection) {
  for (Function *function : editor.definitions()) {
    std::vector<CallBase *> calls;
    for (User *user : function->users())
      if (auto *call = dyn_cast<CallBase>(user); call != nullptr &&
                                                 call->getCalledFunction() == function &&
                                                 call->getFunction() != function)
        calls.push_back(call);
    if (calls.empty() || !selection.next())
      continue;
    for (CallBase *call : calls) {
      InlineFunctionInfo info;
      InlineFunction(*call, info, false, nullptr, false);
    }
  }
  remove_dead_code(editor);
}

// Makes one integer the exit status, which shows the difference without a call of printf.
void exit_statuses(Editor &editor, Selection &selection) {
  Function *main = editor.module().getFunction("main");
  if (main == nullptr || main->getInstructionCount() > max_instructions_for_results)
    return;
  std::vector<Instruction *> items;
  for (Instruction &instruction : llvm::instructions(*main))
    if (instruction.getType()->isIntegerTy() && !instruction.isTerminator() &&
        !isa<ReturnInst>(instruction.getNextNode()))
      items.push_back(&instruction);
  if (items = selection.of(items); items.empty())
    return;
  Instruction *value = items.front();
  BasicBlock &block = *value->getParent();
  editor.end_block(block, nullptr);
  for (Instruction *last = nullptr;
       (last = block.getTerminator()->getPrevNode()) != value && !isa<PHINode>(last);)
    editor.erase(*last);
  block.getTerminator()->setOperand(
      0, IRBuilder<>(block.getTerminator()).CreateZExtOrTrunc(value, main->getReturnType()));
  editor.repair(*main);
  remove_dead_code(editor);
}

} // namespace

std::span<const IrPass> program_passes() {
  static constexpr auto table = std::to_array<IrPass>({
      {"calls", observed_calls},
      {"promoting allocas", passes::promote_allocas},
      {"taken branches", taken_branches},
      {"exit statuses", exit_statuses, true},
      {"inlining", inline_functions},
      {"observed values", observed_values},
      {"opaque values", opaque_values},
      {"observed arguments", observed_arguments},
      {"stores", stores_to_initializers},
  });
  return table;
}

} // namespace culprit::reducer
