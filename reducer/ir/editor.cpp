#include "ir/editor.hpp"

namespace culprit::reducer {

using namespace llvm;

namespace {

/// Beyond this many placeholder arguments of one type, existing ones are reused, because thousands
/// of arguments slow llc down.
constexpr size_t max_unknowns_of_a_type = 12;

std::vector<Argument *> arguments_of(Function &function) {
  auto pointers = make_pointer_range(function.args());
  return {pointers.begin(), pointers.end()};
}

} // namespace

bool is_plain(Type *type) {
  return type->isSized() && !type->isX86_AMXTy() && !type->isTargetExtTy();
}

Editor::Editor(Module &module, const Clues &clues) : module_(module), clues_(clues) {
  for (GlobalValue &global : module.global_values())
    if (!global.use_empty())
      used_before_.emplace_back(&global);
}

std::vector<Function *> Editor::definitions() const {
  std::vector<Function *> result;
  for (Function &function : module_)
    if (!function.isDeclaration())
      result.push_back(&function);
  return result;
}

std::vector<BasicBlock *> Editor::blocks() const {
  std::vector<BasicBlock *> result;
  for (Function &function : module_)
    append_range(result, make_pointer_range(function));
  return result;
}

std::vector<Instruction *> Editor::instructions() const {
  std::vector<Instruction *> result;
  for (BasicBlock *block : blocks())
    append_range(result, make_pointer_range(*block));
  return result;
}

Value *Editor::unknown(Type *type, Function &function) {
  if (type->isTokenTy())
    return ConstantTokenNone::get(type->getContext());
  if (!is_plain(type) && !type->isTargetExtTy())
    return PoisonValue::get(type);
  if (clues_.runs_main)
    return Constant::getNullValue(type);
  std::vector<Argument *> &all = unknowns_[&function];
  auto alike =
      to_vector(make_filter_range(all, [&](Argument *other) { return other->getType() == type; }));
  if (alike.size() >= max_unknowns_of_a_type)
    return alike[reuses_++ % alike.size()];
  // The leak is harmless, because edits run in a short-lived fork.
  return all.emplace_back(new Argument(type));
}

void Editor::remove_body(Function &function) {
  // An alias must point to a definition, so replace the function's aliases first.
  for (User *user : to_vector(function.users()))
    if (auto *alias = dyn_cast<GlobalAlias>(user)) {
      alias->replaceAllUsesWith(&function);
      alias->eraseFromParent();
    }
  function.deleteBody();
  // A program that runs needs a body for each function that it calls.
  if (clues_.runs_main && !function.use_empty()) {
    BasicBlock *entry = BasicBlock::Create(function.getContext(), "", &function);
    IRBuilder<>(entry).CreateUnreachable();
    end_block(*entry, nullptr);
  }
  function.setComdat(nullptr);
  used_before_.emplace_back(&function);
}

void Editor::erase(Instruction &instruction) {
  if (!instruction.use_empty())
    instruction.replaceAllUsesWith(unknown(instruction.getType(), *instruction.getFunction()));
  instruction.eraseFromParent();
}

void Editor::anchor(Instruction &value) {
  if (!is_plain(value.getType()) || clues_.runs_main)
    return;
  std::optional<BasicBlock::iterator> place = value.getInsertionPointAfterDef();
  if (!place)
    return;
  Value *&sink = sinks_[value.getFunction()];
  if (sink == nullptr)
    sink = unknown(PointerType::getUnqual(value.getContext()), *value.getFunction());
  new StoreInst(&value, sink, true, *place);
}

void Editor::end_block(BasicBlock &block, BasicBlock *target) {
  erase(*block.getTerminator());
  Function &function = *block.getParent();
  IRBuilder<> builder(&block);
  if (target != nullptr)
    builder.CreateBr(target);
  else if (function.getReturnType()->isVoidTy())
    builder.CreateRetVoid();
  else
    builder.CreateRet(unknown(function.getReturnType(), function));
}

void Editor::repair(Function &function) {
  df_iterator_default_set<BasicBlock *> reachable;
  for ([[maybe_unused]] BasicBlock *block : depth_first_ext(&function, reachable)) {
  }
  std::vector<BasicBlock *> dead;
  for (BasicBlock &block : function)
    if (!reachable.contains(&block))
      dead.push_back(&block);
  for (BasicBlock *block : dead)
    block->dropAllReferences();

  for (BasicBlock &block : function) {
    if (!reachable.contains(&block))
      continue;
    for (PHINode &phi : block.phis()) {
      SmallDenseMap<BasicBlock *, Value *> incoming;
      while (unsigned count = phi.getNumIncomingValues()) {
        incoming[phi.getIncomingBlock(count - 1)] = phi.getIncomingValue(count - 1);
        phi.removeIncomingValue(count - 1, false);
      }
      for (BasicBlock *predecessor : predecessors(&block)) {
        Value *&value = incoming[predecessor];
        value = value != nullptr ? value : unknown(phi.getType(), function);
        phi.addIncoming(value, predecessor);
      }
    }
  }
  for (BasicBlock *block : dead)
    while (!block->empty())
      erase(block->back());
  for (BasicBlock *block : dead)
    block->eraseFromParent();

  DominatorTree dominators(function);
  for (Instruction &user : llvm::instructions(function))
    for (Use &use : user.operands())
      if (auto *value = dyn_cast<Instruction>(use);
          value != nullptr && !dominators.dominates(value, use))
        use.set(unknown(value->getType(), function));
}

void Editor::flatten(Function &function) {
  std::vector<Instruction *> code;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
    if (auto *invoke = dyn_cast<InvokeInst>(block->getTerminator()))
      changeToCall(invoke);
    for (Instruction &instruction : *block)
      if (!instruction.isTerminator() && !instruction.isEHPad() && !isa<PHINode>(instruction))
        code.push_back(&instruction);
  }
  BasicBlock &entry = function.getEntryBlock();
  end_block(entry, nullptr);
  for (Instruction *instruction : code) {
    instruction->moveBefore(entry, entry.getTerminator()->getIterator());
    if (auto *call = dyn_cast<CallInst>(instruction);
        call != nullptr && call->getOperandBundle(LLVMContext::OB_funclet)) {
      call->replaceAllUsesWith(
          CallBase::removeOperandBundle(call, LLVMContext::OB_funclet, call->getIterator()));
      call->eraseFromParent();
    }
  }
  repair(function);
  // Keep alive the values that only a branch, a phi or a return used, which would now be dead.
  for (Instruction &instruction : entry)
    if (isInstructionTriviallyDead(&instruction))
      anchor(instruction);
}

void Editor::set_result(Function &function, Type *type, Instruction *value) {
  for (BasicBlock &block : function)
    if (isa<ReturnInst>(block.getTerminator())) {
      block.getTerminator()->eraseFromParent();
      Value *result = value != nullptr && value->getParent() == &block ? value : nullptr;
      if (result == nullptr && !type->isVoidTy())
        result = unknown(type, function);
      ReturnInst::Create(function.getContext(), result, &block);
    }
  if (type != function.getReturnType())
    retype(function, type, arguments_of(function));
}

void Editor::drop_arguments(Function &function, const std::vector<Argument *> &dropped) {
  std::vector<Argument *> kept = arguments_of(function);
  std::erase_if(kept, [&](Argument *argument) { return has(dropped, argument); });
  for (Argument *argument : dropped)
    argument->replaceAllUsesWith(Constant::getNullValue(argument->getType()));
  retype(function, function.getReturnType(), kept);
}

void Editor::retype_call(CallBase &call, Function &callee,
                         const std::vector<Argument *> &arguments) {
  std::vector<Value *> values;
  values.reserve(arguments.size());
  for (Argument *argument : arguments)
    values.push_back(argument->getParent() != nullptr
                         ? call.getArgOperand(argument->getArgNo())
                         : Constant::getNullValue(argument->getType()));
  append_range(values, drop_begin(call.args(), call.getFunctionType()->getNumParams()));
  SmallVector<OperandBundleDef> bundles;
  call.getOperandBundlesAsDefs(bundles);
  IRBuilder<> builder(&call);
  CallBase *fresh = nullptr;
  if (auto *invoke = dyn_cast<InvokeInst>(&call))
    fresh = builder.CreateInvoke(&callee, invoke->getNormalDest(), invoke->getUnwindDest(), values,
                                 bundles);
  else
    fresh = builder.CreateCall(&callee, values, bundles);
  fresh->setCallingConv(call.getCallingConv());
  if (fresh->getType() == call.getType())
    call.replaceAllUsesWith(fresh);
  erase(call);
}

void Editor::retype(Function &old, Type *result, const std::vector<Argument *> &arguments) {
  std::vector<Type *> types;
  std::vector<AttributeSet> attributes;
  AttributeList before = old.getAttributes();
  bool same_result = result == old.getReturnType();
  for (Argument *argument : arguments) {
    types.push_back(argument->getType());
    attributes.push_back(argument->getParent() != nullptr
                             ? before.getParamAttrs(argument->getArgNo())
                             : AttributeSet());
    if (!same_result)
      attributes.back() = attributes.back().removeAttribute(old.getContext(), Attribute::Returned);
  }
  Function *fresh = Function::Create(FunctionType::get(result, types, old.isVarArg()),
                                     old.getLinkage(), old.getAddressSpace());
  module_.getFunctionList().insert(old.getIterator(), fresh);
  fresh->copyAttributesFrom(&old);
  fresh->setAttributes(AttributeList::get(old.getContext(), before.getFnAttrs(),
                                          same_result ? before.getRetAttrs() : AttributeSet(),
                                          attributes));
  fresh->setComdat(old.getComdat());
  fresh->copyMetadata(&old, 0);
  fresh->takeName(&old);
  fresh->splice(fresh->begin(), &old);
  std::vector<Argument *> pending = std::exchange(unknowns_[&old], {});
  unknowns_[fresh] = pending;

  SmallSetVector<CallBase *, 8> calls;
  for (User *user : old.users())
    if (auto *call = dyn_cast<CallBase>(user); call != nullptr && call->getCalledFunction() == &old)
      calls.insert(call);
  for (CallBase *call : calls)
    retype_call(*call, *fresh, arguments);
  for (auto [argument, successor] : zip(arguments, fresh->args())) {
    argument->replaceAllUsesWith(&successor);
    successor.setName(argument->getName());
  }
  if (!old.use_empty())
    used_before_.emplace_back(fresh);
  old.replaceAllUsesWith(fresh);
  // Unlink the old function but do not delete it: its address is a key in this class's maps, and a
  // new function must not reuse it.
  old.dropAllReferences();
  old.removeFromParent();
}

void Editor::remove_newly_unused() {
  for (bool removed = true; std::exchange(removed, false);)
    for (WeakVH &handle : used_before_) {
      auto *global = cast_or_null<GlobalValue>(handle);
      if (global == nullptr || global->getParent() == nullptr ||
          (isa<Function>(global) && !global->isDeclaration()))
        continue;
      global->removeDeadConstantUsers();
      if (global->use_empty()) {
        global->eraseFromParent();
        removed = true;
      }
    }
}

void Editor::finish() {
  for (Function *function : definitions()) {
    std::vector<Argument *> arguments = arguments_of(*function);
    for (Argument *argument : std::exchange(unknowns_[function], {}))
      if (!argument->use_empty())
        arguments.push_back(argument);
      else
        // Debug records may still refer to the argument.
        argument->replaceAllUsesWith(PoisonValue::get(argument->getType()));
    if (arguments.size() > function->arg_size())
      retype(*function, function->getReturnType(), arguments);
  }
  remove_newly_unused();
}

} // namespace culprit::reducer
