#include "ir/guesses.hpp"

#include "culprit/core/pattern.hpp"
#include "ir/editor.hpp"
#include "ir/module.hpp"
#include "text/names.hpp"

#include <set>

namespace culprit::reducer::guesses {
namespace {

using namespace llvm;

constexpr size_t max_seeds = 16;

/// Builds a new module from copies of instructions, and so never copies or prints the old one.
class Outliner {
public:
  explicit Outliner(Module &source) : module_("", source.getContext()) {
    module_.setTargetTriple(source.getTargetTriple());
    module_.setDataLayout(source.getDataLayout());
  }

  /// Adds a function that consists of these instructions. Operands defined elsewhere become its
  /// arguments, and results used elsewhere are stored or returned.
  void add(const std::vector<Instruction *> &body) {
    if (body.empty())
      return;
    SmallPtrSet<Value *, 32> inside(body.begin(), body.end());
    SetVector<Value *> inputs;
    std::vector<Instruction *> outputs;
    for (Instruction *instruction : body) {
      for (Use &use : instruction->operands())
        if (!inside.contains(use) && !is_callee(use) && is_foreign(use))
          inputs.insert(use);
      if (is_plain(instruction->getType()) &&
          any_of(instruction->users(), [&](User *user) { return !inside.contains(user); }))
        outputs.push_back(instruction);
    }
    Function &function = declare(*body.front()->getFunction(), inputs.getArrayRef(), outputs);
    DenseMap<Value *, Value *> copies;
    for (auto [input, argument] : zip(inputs, function.args()))
      copies[input] = &argument;
    IRBuilder<> builder(BasicBlock::Create(module_.getContext(), "", &function));
    for (Instruction *instruction : body)
      copies[instruction] = builder.Insert(copy(*instruction, copies));
    if (outputs.empty()) {
      builder.CreateRetVoid();
      return;
    }
    for (Instruction *output : drop_end(outputs))
      builder.CreateStore(copies[output], std::prev(function.arg_end()), true);
    builder.CreateRet(copies[outputs.back()]);
  }

  Text text() { return module_.empty() ? std::nullopt : print(module_); }

private:
  static bool is_callee(const Use &use) {
    auto *call = dyn_cast<CallBase>(use.getUser());
    return call != nullptr && call->isCallee(&use) && isa<Function, InlineAsm>(use);
  }

  static bool is_foreign(Value *value) {
    if (isa<Instruction, Argument, GlobalValue, BlockAddress>(value))
      return true;
    auto *constant = dyn_cast<Constant>(value);
    return constant != nullptr && any_of(constant->operands(), is_foreign);
  }

  Function &declare(Function &like, ArrayRef<Value *> inputs,
                    const std::vector<Instruction *> &outputs) {
    LLVMContext &context = module_.getContext();
    std::vector<Type *> types;
    for (Value *input : inputs)
      types.push_back(input->getType());
    if (outputs.size() > 1)
      types.push_back(PointerType::getUnqual(context));
    Type *result = outputs.empty() ? Type::getVoidTy(context) : outputs.back()->getType();
    Function *function =
        Function::Create(FunctionType::get(result, types, false), GlobalValue::ExternalLinkage,
                         short_global_name(functions_++), module_);
    for (StringRef kind : {"target-cpu", "target-features"})
      if (like.hasFnAttribute(kind))
        function->addFnAttr(like.getFnAttribute(kind));
    return *function;
  }

  Instruction *copy(Instruction &original, const DenseMap<Value *, Value *> &copies) {
    Instruction *result = original.clone();
    result->dropUnknownNonDebugMetadata();
    result->setDebugLoc({});
    result->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    for (Use &use : result->operands())
      if (auto *callee = is_callee(use) ? dyn_cast<Function>(use) : nullptr)
        use.set(
            module_.getOrInsertFunction(callee->getName(), callee->getFunctionType()).getCallee());
      else if (Value *value = copies.lookup(use))
        use.set(value);
    return result;
  }

  Module module_;
  unsigned functions_ = 0;
};

bool can_stand_alone(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (call != nullptr &&
      (call->isMustTailCall() || call->hasOperandBundles() || call->isLifetimeStartOrEnd() ||
       isa<VAStartInst, NoAliasScopeDeclInst>(call)))
    return false;
  auto is_special = [](const Value *value) {
    return value->getType()->isTokenTy() || value->getType()->isX86_AMXTy();
  };
  return !instruction.isTerminator() && !instruction.isEHPad() && !isa<PHINode>(instruction) &&
         !is_special(&instruction) && none_of(instruction.operands(), is_special);
}

/// Returns the blocks of the named function, or of all functions if it is not defined.
std::vector<BasicBlock *> blocks_of(Module &module, const std::string &name) {
  Function *named = module.getFunction(name);
  std::vector<BasicBlock *> blocks;
  for (Function &function : module)
    if (named == nullptr || named->isDeclaration() || &function == named)
      append_range(blocks, make_pointer_range(function));
  return blocks;
}

std::vector<Instruction *> movable_in(BasicBlock &block) {
  std::vector<Instruction *> result;
  for (Instruction &instruction : block)
    if (can_stand_alone(instruction))
      result.push_back(&instruction);
  return result;
}

/// Whether the failure's message mentions this instruction's intrinsic, SelectionDAG node or inline
/// assembly constraint.
bool is_named(const Instruction &instruction, const std::string &message, const std::string &node) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr)
    return node == instruction.getOpcodeName();
  if (const auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand())) {
    static const Pattern constraint(R"(constraint '(.*)')");
    if (std::string named; matches(message, constraint, &named))
      return contains(assembly->getConstraintString(), named);
    return contains(message, "asm") || contains(message, "inline assembly");
  }
  const Function *callee = call->getCalledFunction();
  if (callee == nullptr || callee->getIntrinsicID() == Intrinsic::not_intrinsic)
    return false;
  std::string name(Intrinsic::getBaseName(callee->getIntrinsicID()));
  return contains(message, name) ||
         (!node.empty() && (name.ends_with("." + node) || name.ends_with("." + node.substr(1))));
}

std::vector<Instruction *> slice(Instruction &seed, unsigned depth) {
  SetVector<Instruction *> members;
  members.insert(&seed);
  for (size_t done = 0; depth > 0; --depth)
    for (size_t end = members.size(); done < end; ++done)
      for (Value *operand : members[done]->operands())
        if (auto *value = dyn_cast<Instruction>(operand);
            value != nullptr && value->getParent() == seed.getParent() && can_stand_alone(*value))
          members.insert(value);
  std::vector<Instruction *> body(members.begin(), members.end());
  std::ranges::sort(body, [](Instruction *a, Instruction *b) { return a->comesBefore(b); });
  return body;
}

/// Returns a key that is equal for instructions that differ only in the values of their operands.
std::vector<const void *> shape_of(const Instruction &instruction) {
  std::vector<const void *> shape{instruction.getOpcodeName(), instruction.getType()};
  if (const auto *call = dyn_cast<CallInst>(&instruction);
      call != nullptr && (call->isInlineAsm() || isa<IntrinsicInst>(call)))
    shape.push_back(call->getCalledOperand());
  if (const auto *comparison = dyn_cast<CmpInst>(&instruction))
    shape.push_back(CmpInst::getPredicateName(comparison->getPredicate()).data());
  for (const Value *operand : instruction.operands())
    shape.insert(shape.end(),
                 {operand->getType(), isa<ConstantData>(operand) ? operand->getType() : nullptr});
  return shape;
}

} // namespace

Text slices(Module &module, const Clues &clues, const std::string &function, unsigned depth) {
  static const Pattern selection_node(R"( = (?:\w+::)?(\w+))");
  std::string node;
  matches(clues.failure.message, selection_node, &node);
  node = replace_all(lower(node), "_", ".");
  Outliner outliner(module);
  size_t seeds = 0;
  for (BasicBlock *block : blocks_of(module, function))
    for (Instruction &instruction : *block)
      if (is_named(instruction, clues.failure.message, node) && can_stand_alone(instruction) &&
          seeds++ < max_seeds)
        outliner.add(slice(instruction, depth));
  return outliner.text();
}

Text single_instructions(Module &module, const std::string &function) {
  Outliner outliner(module);
  std::set<std::vector<const void *>> shapes;
  for (BasicBlock *block : blocks_of(module, function))
    for (Instruction *instruction : movable_in(*block))
      if (shapes.insert(shape_of(*instruction)).second)
        outliner.add({instruction});
  return outliner.text();
}

Text single_blocks(Module &module, const std::string &function) {
  Outliner outliner(module);
  std::vector<BasicBlock *> blocks = blocks_of(module, function);
  if (blocks.size() < 2)
    return std::nullopt;
  for (BasicBlock *block : blocks)
    outliner.add(movable_in(*block));
  return outliner.text();
}

Text skeleton(Module &module, const Clues &clues) {
  Editor editor(module, clues);
  StripDebugInfo(module);
  for (Function *function : editor.definitions()) {
    editor.flatten(*function);
    std::set<const Value *> seen;
    for (Instruction &instruction : make_early_inc_range(function->getEntryBlock())) {
      bool is_first_use = false;
      for (const Value *operand : instruction.operands())
        if (operand = operand->stripInBoundsConstantOffsets(); isa<GlobalValue, InlineAsm>(operand))
          is_first_use = seen.insert(operand).second || is_first_use;
      if (!is_first_use && !instruction.isTerminator() && !isa<AllocaInst>(instruction) &&
          !isa<LifetimeIntrinsic>(instruction))
        editor.erase(instruction);
    }
    for (Instruction &instruction : function->getEntryBlock())
      if (isInstructionTriviallyDead(&instruction))
        editor.anchor(instruction);
  }
  editor.finish();
  return print(module);
}

Text undecorated(Module &module, const Clues &clues) {
  Editor editor(module, clues);
  for (Instruction *instruction : editor.instructions())
    if (isa<LifetimeIntrinsic>(instruction))
      editor.erase(*instruction);
  for (auto *cut : {passes::debug_info, passes::metadata, passes::attributes}) {
    Selection all(everything);
    cut(editor, all);
  }
  editor.finish();
  return print(module);
}

Text only_function(Module &module, const Clues &clues, const std::string &function,
                   bool with_callees) {
  SetVector<Function *> kept;
  if (Function *named = module.getFunction(function))
    kept.insert(named);
  else
    return std::nullopt;
  for (size_t i = 0; with_callees && i < kept.size(); ++i)
    for (Instruction &instruction : instructions(*kept[i]))
      for (Value *operand : instruction.operands())
        if (auto *callee = dyn_cast<Function>(operand))
          kept.insert(callee);
  Editor editor(module, clues);
  for (Function *other : editor.definitions())
    if (!kept.contains(other))
      editor.remove_body(*other);
  editor.finish();
  StripDebugInfo(module);
  return print(module);
}

} // namespace culprit::reducer::guesses
