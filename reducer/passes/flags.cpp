#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

template <typename Access> void memory_flags(Instruction &instruction, Selection &selection) {
  auto *access = dyn_cast<Access>(&instruction);
  if (access != nullptr && access->isVolatile() && selection.next())
    access->setVolatile(false);
  if (access != nullptr && access->isAtomic() && selection.next())
    access->setAtomic(AtomicOrdering::NotAtomic);
  if (access != nullptr && access->getSyncScopeID() != SyncScope::System && selection.next())
    access->setSyncScopeID(SyncScope::System);
}

} // namespace

void instruction_flags(Editor &editor, Selection &selection) {
  for (Instruction *instruction : editor.instructions()) {
    if (instruction->hasPoisonGeneratingFlags() && selection.next())
      instruction->dropPoisonGeneratingFlags();
    if (isa<FPMathOperator>(instruction) && instruction->getFastMathFlags().any() &&
        selection.next())
      instruction->copyFastMathFlags(FastMathFlags());
    if (auto *call = dyn_cast<CallInst>(instruction);
        call != nullptr && call->getTailCallKind() != CallInst::TCK_None && selection.next())
      call->setTailCallKind(CallInst::TCK_None);
    if (auto *pad = dyn_cast<CatchPadInst>(instruction);
        pad != nullptr && pad->arg_size() > 0 && selection.next()) {
      pad->replaceAllUsesWith(
          CatchPadInst::Create(pad->getCatchSwitch(), {}, "", pad->getIterator()));
      pad->eraseFromParent();
      continue;
    }
    memory_flags<LoadInst>(*instruction, selection);
    memory_flags<StoreInst>(*instruction, selection);
    if (auto *call = dyn_cast<CallBase>(instruction);
        call != nullptr && call->hasOperandBundles() && selection.next()) {
      CallBase *bare = CallBase::Create(call, {}, call->getIterator());
      call->replaceAllUsesWith(bare);
      call->eraseFromParent();
    }
  }
}

} // namespace culprit::reducer::passes
