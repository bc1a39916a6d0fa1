#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

void take_successor(Editor &editor, Selection &selection, bool first) {
  SetVector<Function *> changed;
  for (BasicBlock *block : editor.blocks()) {
    Instruction *terminator = block->getTerminator();
    if (auto *choice = dyn_cast<SwitchInst>(terminator); choice != nullptr && !first)
      for (unsigned i = choice->getNumCases(); i-- > 0;)
        if (selection.next()) {
          choice->removeCase(choice->case_begin() + i);
          changed.insert(block->getParent());
        }
    unsigned count = terminator->getNumSuccessors();
    if (!isa<BranchInst, SwitchInst, IndirectBrInst, CallBrInst>(terminator) || count == 0 ||
        (isa<BranchInst>(terminator) && count == 1) || !selection.next())
      continue;
    editor.end_block(*block, terminator->getSuccessor(first ? 0 : count - 1));
    changed.insert(block->getParent());
  }
  for (Function *function : changed)
    editor.repair(*function);
}

} // namespace

void first_successors(Editor &editor, Selection &selection) {
  take_successor(editor, selection, true);
}

void last_successors(Editor &editor, Selection &selection) {
  take_successor(editor, selection, false);
}

void exits(Editor &editor, Selection &selection) {
  SetVector<Function *> changed;
  for (BasicBlock *block : editor.blocks())
    if (!succ_empty(block) && !block->getTerminator()->isEHPad() && selection.next()) {
      editor.end_block(*block, nullptr);
      changed.insert(block->getParent());
    }
  for (Function *function : changed)
    editor.repair(*function);
}

void unwind_edges(Editor &editor, Selection &selection) {
  SetVector<Function *> changed;
  for (BasicBlock *block : editor.blocks()) {
    Instruction *terminator = block->getTerminator();
    auto *dispatch = dyn_cast<CatchSwitchInst>(terminator);
    auto *cleanup = dyn_cast<CleanupReturnInst>(terminator);
    bool unwinds = isa<InvokeInst>(terminator) ||
                   (dispatch != nullptr && dispatch->hasUnwindDest()) ||
                   (cleanup != nullptr && cleanup->hasUnwindDest());
    if (unwinds && selection.next())
      removeUnwindEdge(block);
    else if (isa<CatchReturnInst, ResumeInst>(terminator) && selection.next())
      editor.end_block(*block, nullptr);
    else
      continue;
    changed.insert(block->getParent());
  }
  for (Function *function : changed)
    editor.repair(*function);
}

} // namespace culprit::reducer::passes
