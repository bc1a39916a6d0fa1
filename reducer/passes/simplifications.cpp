// Passes that replace code by shorter code with the same meaning, as the optimizer would.
#include "ir/editor.hpp"
#include "passes/passes.hpp"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace culprit::reducer::passes {

using namespace llvm;

void promote_allocas(Editor &editor, Selection &selection) {
  MapVector<Function *, std::vector<AllocaInst *>> chosen;
  for (Instruction *instruction : editor.instructions())
    if (auto *slot = dyn_cast<AllocaInst>(instruction);
        slot != nullptr && slot->isStaticAlloca() && !slot->use_empty() &&
        isAllocaPromotable(slot) && selection.next())
      chosen[slot->getFunction()].push_back(slot);
  for (auto &[function, slots] : chosen) {
    DominatorTree dominators(*function);
    PromoteMemToReg(slots, dominators);
  }
}

void simplify_instructions(Editor &editor, Selection &selection) {
  SimplifyQuery query(editor.module().getDataLayout());
  std::vector<std::pair<Instruction *, WeakTrackingVH>> chosen;
  for (Instruction *instruction : editor.instructions())
    if (Value *simpler = instruction->use_empty() || instruction->isTerminator()
                             ? nullptr
                             : simplifyInstruction(instruction, query);
        simpler != nullptr && selection.next())
      chosen.emplace_back(instruction, simpler);
  for (auto &[instruction, simpler] : chosen)
    if (simpler != instruction) {
      instruction->replaceAllUsesWith(simpler);
      instruction->eraseFromParent();
    }
}

// Redirects the edges to a block that only branches on, which `merge_blocks` leaves if it has
// several predecessors.
void forwarding_blocks(Editor &editor, Selection &selection) {
  auto forwards = [](BasicBlock *block) {
    auto *branch = dyn_cast<BranchInst>(&*block->getFirstNonPHIIt());
    return branch != nullptr && branch->isUnconditional() && !block->isEntryBlock();
  };
  std::vector<BasicBlock *> items = editor.blocks();
  std::erase_if(items, std::not_fn(forwards));
  for (BasicBlock *block : selection.of(items))
    TryToSimplifyUncondBranchFromEmptyBlock(block);
}

} // namespace culprit::reducer::passes
