#include "interpreter/interpreter.hpp"

#include "interpreter/machine.hpp"
#include "ir/module.hpp"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Verifier.h>

#include <fmt/core.h>

#include <map>
#include <sstream>

namespace culprit::reducer {
namespace {

using namespace llvm;
using namespace interpreter;

constexpr size_t max_call_depth = 1000;
/// What the host has, for a module that names no data layout.
constexpr const char *usual_layout = "e-i64:64-i128:128-f80:128";

class Interpreter {
public:
  Interpreter(Module &module, bool second_choice, size_t max_steps, Observations *seen = nullptr)
      : machine_(module, second_choice), memory_(machine_.memory), max_steps_(max_steps),
        seen_(seen) {}

  Interpretation run() {
    Interpretation result{Interpretation::End::defined};
    try {
      result.behaviour.ending.code = run_main();
    } catch (const Exit &exit) {
      result.behaviour.ending.code = exit.status;
    } catch (const Undefined &why) {
      result = {Interpretation::End::undefined, why.what() + place()};
    } catch (const Unknown &why) {
      result = {Interpretation::End::unknown, why.what()};
    }
    result.behaviour.ending.code &= 0xff;
    result.behaviour.out = machine_.out;
    result.steps = steps_;
    result.computes_poison = machine_.has_computed_poison;
    result.reads_uninitialized = memory_.has_read_uninitialized;
    return result;
  }

private:
  struct Frame {
    DenseMap<const Value *, Constant *> values;
    std::vector<Object *> stack;
  };

  std::string place() const {
    if (current_ == nullptr)
      return "";
    std::string text;
    raw_string_ostream(text) << *current_;
    return fmt::format(", in @{} at `{}`", current_->getFunction()->getName().str(),
                       lines_of(trim(text)).front());
  }

  void lay_out_globals() {
    Module &module = machine_.module;
    if (machine_.layout.isBigEndian() || machine_.layout.getPointerSize() != 8 ||
        module.getNamedGlobal("llvm.global_ctors") != nullptr)
      throw Unknown("has constructors, or is for another kind of machine");
    for (Function &function : module)
      (globals_[&function] = &memory_.allocate(Object::Kind::function, 0, Align(1)))->global =
          &function;
    // Equal constants whose addresses are not significant may be merged.
    std::map<std::pair<Constant *, std::uint64_t>, Object *> merged;
    for (GlobalVariable &variable : module.globals()) {
      if (!variable.hasInitializer())
        continue;
      Align alignment = variable.getAlign().value_or(machine_.layout.getPreferredAlign(&variable));
      Object *own = nullptr;
      Object *&object =
          machine_.second_choice && variable.isConstant() && variable.hasGlobalUnnamedAddr()
              ? merged[{variable.getInitializer(), alignment.value()}]
              : own;
      if (object == nullptr) {
        object =
            &memory_.allocate(Object::Kind::global,
                              machine_.layout.getTypeAllocSize(variable.getValueType()), alignment);
        object->global = &variable;
      }
      globals_[&variable] = object;
    }
    for (GlobalVariable &variable : module.globals())
      if (Object *object = globals_.lookup(&variable);
          object != nullptr && object->global == &variable) {
        memory_.fill(object->base, 0, object->size);
        if (!variable.getInitializer()->isNullValue())
          memory_.store(evaluate(variable.getInitializer()), object->base);
        object->kind = variable.isConstant() ? Object::Kind::constant : Object::Kind::global;
      }
  }

  int run_main() {
    lay_out_globals();
    Function *main = machine_.module.getFunction("main");
    if (main == nullptr || main->isDeclaration())
      throw Undefined("has no `main`");
    Type *pointer = PointerType::getUnqual(main->getContext());
    std::vector<Constant *> arguments;
    for (Argument &argument : main->args()) {
      Type *type = argument.getType();
      if (argument.getArgNo() == 0 ? !type->isIntegerTy(32) : !type->isPointerTy())
        throw Undefined("has a `main` that C cannot call");
      arguments.push_back(type->isPointerTy() ? command_line(pointer) : ConstantInt::get(type, 1));
    }
    if (!main->getReturnType()->isIntegerTy(32))
      throw Undefined("has a `main` that returns no i32");
    return static_cast<int>(number_of(call(*main, arguments), "exits with"));
  }

  /// The program's name differs from one way of running it to another.
  Constant *command_line(Type *pointer) {
    Address name = memory_.allocate(Object::Kind::global, 4, Align(1)).base;
    memory_.fill(name, 0, 4);
    memory_.fill(name, machine_.second_choice ? 'b' : 'a', machine_.second_choice ? 3 : 1);
    Address list = memory_.allocate(Object::Kind::global, 16, Align(8)).base;
    memory_.fill(list, 0, 16);
    memory_.store(pointer_to(name, pointer), list);
    return pointer_to(list, pointer);
  }

  /// `undef` counts as poison, which can only find more undefined behaviour.
  Constant *evaluate(Constant *constant) {
    if (isa<UndefValue>(constant))
      return PoisonValue::get(constant->getType());
    if (isa<ConstantData>(constant))
      return constant;
    if (Constant *known = constants_.lookup(constant))
      return known;
    if (auto *alias = dyn_cast<GlobalAlias>(constant))
      return evaluate(alias->getAliasee());
    if (Object *object = globals_.lookup(constant))
      return constants_[constant] = pointer_to(object->base, constant->getType());
    if (!isa<ConstantAggregate, ConstantExpr>(constant))
      throw Unknown(fmt::format("uses @{}, which it does not define", constant->getName().str()));
    auto parts = to_vector(map_range(constant->operands(),
                                     [&](Value *part) { return evaluate(cast<Constant>(part)); }));
    auto *expression = dyn_cast<ConstantExpr>(constant);
    Constant *value = expression != nullptr
                          ? compute(machine_, *expression->getAsInstruction(), parts)
                          : of_parts(constant->getType(), parts);
    return constants_[constant] = value;
  }

  Constant *value_of(Value *value, const Frame &frame) {
    auto *constant = dyn_cast<Constant>(value);
    Constant *result = constant != nullptr ? evaluate(constant) : frame.values.lookup(value);
    if (result == nullptr)
      throw Unknown("has inline assembly, or an operand that is no value");
    return result;
  }

  void define(Value &value, Constant *result, Frame &frame) {
    frame.values[&value] = result;
    if (seen_ == nullptr || result == nullptr)
      return;
    seen_->values.erase(&value);
    Type *type = result->getType();
    if (has_poison(result))
      return;
    if (type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy() || result->isNullValue())
      seen_->values[&value] = result;
    else if (Object *object =
                 type->isPointerTy() ? memory_.object_at(number_of(result, "uses")) : nullptr;
             object != nullptr && object->global != nullptr)
      seen_->values[&value] = ConstantExpr::getGetElementPtr(
          Type::getInt8Ty(type->getContext()), object->global,
          ConstantInt::get(Type::getInt64Ty(type->getContext()),
                           number_of(result, "uses") - object->base));
  }

  /// Holds an argument or a result to what its attributes promise.
  Constant *checked(Constant *value, AttributeSet attributes) {
    if (value == nullptr || !attributes.hasAttributes())
      return value;
    auto *integer = dyn_cast<ConstantInt>(value);
    bool is_pointer = value->getType()->isPointerTy() && !has_poison(value);
    if ((attributes.hasAttribute(Attribute::NonNull) && value->isNullValue()) ||
        (is_pointer &&
         !isAligned(attributes.getAlignment().valueOrOne(), number_of(value, "passes"))) ||
        (integer != nullptr && attributes.hasAttribute(Attribute::Range) &&
         !attributes.getAttribute(Attribute::Range).getRange().contains(integer->getValue()))) {
      value = PoisonValue::get(value->getType());
      machine_.has_computed_poison = true;
    }
    if (attributes.hasAttribute(Attribute::NoUndef) && has_poison(value))
      throw Undefined("has poison where `noundef` rules it out");
    if (std::uint64_t bytes = attributes.getDereferenceableBytes(); bytes > 0)
      memory_.accessible(number_of(value, "passes"), bytes, false);
    return value;
  }

  Address address_of(Value *pointer, Align alignment, const Frame &frame) {
    Address address = number_of(value_of(pointer, frame), "accesses memory through");
    if (!isAligned(alignment, address))
      throw Undefined("accesses memory that is not aligned as it says");
    return address;
  }

  Constant *load(LoadInst &load, const Frame &frame) {
    Constant *value =
        memory_.load(load.getType(), address_of(load.getPointerOperand(), load.getAlign(), frame));
    AttrBuilder promises(load.getContext());
    if (load.hasMetadata(LLVMContext::MD_noundef))
      promises.addAttribute(Attribute::NoUndef);
    if (load.hasMetadata(LLVMContext::MD_nonnull))
      promises.addAttribute(Attribute::NonNull);
    if (MDNode *range = load.getMetadata(LLVMContext::MD_range))
      promises.addRangeAttr(getConstantRangeFromMetadata(*range));
    return promises.hasAttributes() ? checked(value, AttributeSet::get(load.getContext(), promises))
                                    : value;
  }

  Constant *allocate(AllocaInst &slot, Frame &frame) {
    std::uint64_t size = SaturatingMultiply<std::uint64_t>(
        machine_.layout.getTypeAllocSize(slot.getAllocatedType()),
        number_of(value_of(slot.getArraySize(), frame), "allocates"));
    Object &object =
        *frame.stack.emplace_back(&memory_.allocate(Object::Kind::stack, size, slot.getAlign()));
    auto starts_lifetime = [](User *user) {
      return isa<IntrinsicInst>(user) &&
             cast<IntrinsicInst>(user)->getIntrinsicID() == Intrinsic::lifetime_start;
    };
    if (any_of(slot.users(), starts_lifetime))
      object.set_alive(false);
    return pointer_to(object.base, slot.getType());
  }

  Constant *call_from(CallBase &site, const Frame &frame) {
    if (isa<DbgInfoIntrinsic, NoAliasScopeDeclInst>(site))
      return nullptr;
    Object *target =
        memory_.object_at(number_of(value_of(site.getCalledOperand(), frame), "calls"));
    auto *callee = target != nullptr ? dyn_cast_or_null<Function>(target->global) : nullptr;
    if (callee == nullptr || callee->getCallingConv() != site.getCallingConv() ||
        (!callee->isDeclaration() && callee->getFunctionType() != site.getFunctionType()))
      throw Undefined("calls what is not a function of that type");
    std::vector<Constant *> arguments;
    for (unsigned i = 0; i < site.arg_size(); ++i) {
      for (Attribute::AttrKind kind : {Attribute::ZExt, Attribute::SExt, Attribute::ByVal,
                                       Attribute::StructRet, Attribute::InReg})
        if (!callee->isDeclaration() && site.getCalledFunction() == nullptr &&
            callee->hasParamAttribute(i, kind) != site.paramHasAttr(i, kind))
          throw Undefined("passes an argument in another way than its callee expects");
      arguments.push_back(
          checked(value_of(site.getArgOperand(i), frame), site.getAttributes().getParamAttrs(i)));
    }
    // What is passed `byval` is copied before the callee starts.
    bool hides_stack =
        site.isTailCall() && !site.getAttributes().hasAttrSomewhere(Attribute::ByVal);
    for (Object *object : frame.stack)
      object->is_hidden = hides_stack;
    Constant *result = callee->isDeclaration()
                           ? call_library(machine_, site, *callee, arguments)
                           : call(*callee, arguments, site.getAttributes().getMemoryEffects());
    for (Object *object : frame.stack)
      object->is_hidden = false;
    current_ = &site;
    if (site.doesNotReturn())
      throw Undefined("returns from a function that is `noreturn`");
    return checked(result, site.getAttributes().getRetAttrs());
  }

  Constant *execute(Instruction &instruction, Frame &frame) {
    if (auto *site = dyn_cast<CallBase>(&instruction))
      return call_from(*site, frame);
    if (auto *read = dyn_cast<LoadInst>(&instruction))
      return load(*read, frame);
    if (auto *slot = dyn_cast<AllocaInst>(&instruction))
      return allocate(*slot, frame);
    if (auto *write = dyn_cast<StoreInst>(&instruction))
      memory_.store(value_of(write->getValueOperand(), frame),
                    address_of(write->getPointerOperand(), write->getAlign(), frame));
    if (isa<StoreInst, FenceInst>(instruction) || instruction.isTerminator())
      return nullptr;
    return compute(machine_, instruction,
                   to_vector(map_range(instruction.operands(),
                                       [&](Value *operand) { return value_of(operand, frame); })));
  }

  BasicBlock *successor(Instruction &terminator, const Frame &frame) {
    if (auto *branch = dyn_cast<BranchInst>(&terminator))
      return branch->getSuccessor(
          branch->isConditional() &&
                  number_of(value_of(branch->getCondition(), frame), "branches on") == 0
              ? 1
              : 0);
    if (auto *choice = dyn_cast<SwitchInst>(&terminator)) {
      Constant *condition = value_of(choice->getCondition(), frame);
      number_of(condition, "branches on");
      return choice->findCaseValue(cast<ConstantInt>(condition))->getCaseSuccessor();
    }
    if (auto *invoke = dyn_cast<InvokeInst>(&terminator))
      return invoke->getNormalDest();
    if (isa<UnreachableInst>(terminator))
      throw Undefined("reaches `unreachable`");
    throw Unknown(fmt::format("has `{}`, which is not interpreted", terminator.getOpcodeName()));
  }

  /// Runs the blocks of a function, and returns its result.
  Constant *run_body(Function &function, Frame &frame) {
    for (BasicBlock *block = &function.getEntryBlock();;) {
      for (Instruction &instruction : make_range(block->getFirstNonPHIIt(), block->end())) {
        if (++steps_ > max_steps_)
          throw Unknown(fmt::format("runs for more than {} instructions", max_steps_));
        current_ = &instruction;
        define(instruction, execute(instruction, frame), frame);
      }
      if (auto *exit = dyn_cast<ReturnInst>(block->getTerminator()))
        return exit->getReturnValue() != nullptr ? value_of(exit->getReturnValue(), frame)
                                                 : nullptr;
      BasicBlock *next = successor(*block->getTerminator(), frame);
      if (seen_ != nullptr)
        seen_->successors[block] = next;
      // The phis of a block all read before any of them writes.
      auto incoming = to_vector(map_range(next->phis(), [&](PHINode &phi) {
        return value_of(phi.getIncomingValueForBlock(block), frame);
      }));
      for (auto [phi, value] : zip(next->phis(), incoming))
        define(phi, value, frame);
      block = next;
    }
  }

  /// `promised` is what the call's own attributes say of memory.
  Constant *call(Function &function, Values arguments,
                 MemoryEffects promised = MemoryEffects::unknown()) {
    if (++depth_ > max_call_depth)
      throw Unknown("recurses too deeply");
    std::pair outer(memory_.first_readable, memory_.first_writable);
    size_t first_own = memory_.objects();
    Frame frame;
    for (Argument &argument : function.args()) {
      Constant *value = checked(arguments[argument.getArgNo()],
                                function.getAttributes().getParamAttrs(argument.getArgNo()));
      if (Type *type = argument.hasByValAttr() ? argument.getParamByValType() : nullptr) {
        Object &copy = *frame.stack.emplace_back(&memory_.allocate(
            Object::Kind::stack, machine_.layout.getTypeAllocSize(type),
            argument.getParamAlign().value_or(machine_.layout.getABITypeAlign(type))));
        memory_.copy(copy.base, number_of(value, "passes"), copy.size);
        value = pointer_to(copy.base, value->getType());
      }
      define(argument, value, frame);
    }
    if (function.onlyReadsMemory() || promised.onlyReadsMemory())
      memory_.first_writable = first_own;
    if (function.onlyWritesMemory() || promised.onlyWritesMemory())
      memory_.first_readable = first_own;
    Constant *result = run_body(function, frame);
    for (Object *object : frame.stack)
      object->set_alive(false);
    std::tie(memory_.first_readable, memory_.first_writable) = outer;
    --depth_;
    return checked(result, function.getAttributes().getRetAttrs());
  }

  Machine machine_;
  Memory &memory_;
  size_t max_steps_;
  Observations *seen_;
  DenseMap<const Value *, Object *> globals_;
  DenseMap<Constant *, Constant *> constants_;
  Instruction *current_ = nullptr;
  size_t steps_ = 0;
  size_t depth_ = 0;
};

/// Runs the program with both choices for all that the language leaves open.
Interpretation interpret_twice(Module &module, size_t max_steps) {
  if (module.getDataLayoutStr().empty())
    module.setDataLayout(usual_layout);
  Interpretation first = Interpreter(module, false, max_steps).run();
  if (first.end != Interpretation::End::defined)
    return first;
  Interpretation second = Interpreter(module, true, max_steps).run();
  if (second.end == Interpretation::End::defined && second.behaviour != first.behaviour)
    return {Interpretation::End::undefined,
            first.reads_uninitialized
                ? "depends on memory that it has not initialized"
                : "depends on what a compiler may choose, such as an address, a frozen value, a "
                  "NaN's sign or a fused multiplication"};
  second.computes_poison = second.computes_poison || first.computes_poison;
  return second;
}

} // namespace

Interpretation interpret_program(const std::string &data, size_t max_steps, const Stop *stop) {
  std::optional<std::string> report = with_module(
      data,
      [&](Module &module) -> std::optional<std::string> {
        if (verifyModule(module))
          return std::nullopt;
        Interpretation seen = interpret_twice(module, max_steps);
        return fmt::format("{} {} {} {:d} {:d} {}\n{}", static_cast<int>(seen.end),
                           seen.behaviour.ending.code, seen.steps, seen.computes_poison,
                           seen.reads_uninitialized, seen.reason, seen.behaviour.out);
      },
      stop);
  if (!report)
    return {.reason = "is not IR that LLVM " LLVM_RELEASE " can read and run"};
  Interpretation result;
  std::istringstream fields(*report);
  int end = 0;
  fields >> end >> result.behaviour.ending.code >> result.steps >> result.computes_poison >>
      result.reads_uninitialized;
  std::getline(fields.ignore(), result.reason);
  result.end = static_cast<Interpretation::End>(end);
  result.behaviour.out = report->substr(report->find('\n') + 1);
  return result;
}

Observations observe(Module &module) {
  Observations seen;
  std::string layout = module.getDataLayoutStr();
  if (layout.empty())
    module.setDataLayout(usual_layout);
  Interpreter(module, false, max_interpreted_steps, &seen).run();
  module.setDataLayout(layout);
  return seen;
}

} // namespace culprit::reducer
