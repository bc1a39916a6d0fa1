#include "ir/editor.hpp"
#include "passes/passes.hpp"

namespace culprit::reducer::passes {

using namespace llvm;

namespace {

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
