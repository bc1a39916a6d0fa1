#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

/// The choices for `reuse_values` grow with the square of the size, and each costs a run.
constexpr size_t max_instructions_for_reuse = 30;

/// The operands that may be any value of their type.
std::vector<Use *> free_operands(const Editor &editor) {
  std::vector<Use *> result;
  for (Instruction *user : editor.instructions())
    for (Use &use : user->operands()) {
      auto *call = dyn_cast<CallBase>(user);
      bool is_fixed = user->isEHPad() || (call != nullptr && call->isCallee(&use)) ||
                      (isa<AllocaInst>(user) && isa<Constant>(use));
      if (is_plain(use->getType()) && !is_fixed &&
          canReplaceOperandWithVariable(user, use.getOperandNo()))
        result.push_back(&use);
    }
  return result;
}

void replace(Use &use, Value *value) {
  // A phi must have the same value for all edges from one predecessor.
  if (auto *phi = dyn_cast<PHINode>(use.getUser()))
    phi->setIncomingValueForBlock(phi->getIncomingBlock(use), value);
  else
    use.set(value);
}

} // namespace

void operands_to_arguments(Editor &editor, Selection &selection) {
  std::vector<Use *> items = free_operands(editor);
  std::erase_if(items, [](Use *use) {
    bool is_condition = isa<BranchInst, SwitchInst>(use->getUser());
    return !isa<Constant>(*use) || (isa<ConstantInt, ConstantFP>(*use) && !is_condition);
  });
  for (Use *use : selection.of(items))
    replace(*use,
            editor.unknown((*use)->getType(), *cast<Instruction>(use->getUser())->getFunction()));
}

// Replaces an operand by another value of its type that the block already has, so that the
// instructions which computed only that operand can go. Each choice is an item.
void reuse_values(Editor &editor, Selection &selection) {
  if (editor.instructions().size() > max_instructions_for_reuse)
    return;
  for (Use *use : free_operands(editor)) {
    auto *old = dyn_cast<Instruction>(*use);
    if (old == nullptr || !old->hasOneUse() || old->isTerminator() || old->isEHPad())
      continue;
    DominatorTree dominators(*old->getFunction());
    std::vector<Value *> others;
    for (Instruction &other : llvm::instructions(*old->getFunction()))
      if (&other != old && other.getType() == old->getType() && dominators.dominates(&other, *use))
        others.push_back(&other);
    if (old->getType()->isIntOrIntVectorTy())
      others.push_back(ConstantInt::get(old->getType(), 1));
    if (others = selection.of(others); !others.empty()) {
      replace(*use, others.front());
      if (!RecursivelyDeleteTriviallyDeadInstructions(old))
        editor.erase(*old);
      return;
    }
  }
}

// Replaces operands by zero. That can make an argument unused, and shortens a long constant.
void operands_to_zero(Editor &editor, Selection &selection) {
  std::vector<Use *> items = free_operands(editor);
  std::erase_if(items, [](Use *use) {
    auto *constant = dyn_cast<Constant>(*use);
    return (*use)->getType()->isPointerTy() || isa<BranchInst, SwitchInst>(use->getUser()) ||
           (constant != nullptr ? constant->isNullValue()
                                : !isa<Argument>(*use) || !(*use)->hasOneUse());
  });
  MapVector<Function *, std::vector<Argument *>> freed;
  for (Use *use : selection.of(items)) {
    if (auto *argument = dyn_cast<Argument>(*use))
      freed[argument->getParent()].push_back(argument);
    replace(*use, Constant::getNullValue((*use)->getType()));
  }
  for (auto &[function, arguments] : freed)
    editor.drop_arguments(*function, arguments);
}

} // namespace culprit::reducer::passes
