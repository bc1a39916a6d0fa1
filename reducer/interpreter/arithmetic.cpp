// LLVM's constant folding ignores the flags that make poison, folds a division by zero, and knows
// no addresses. This adds those.
#include "interpreter/machine.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace culprit::reducer::interpreter {

using namespace llvm;

namespace {

const APInt &bits_of(Constant *value) { return cast<ConstantInt>(value)->getValue(); }

/// The address of a pointer as an integer; any other value as it is.
Constant *as_integer(Constant *value) {
  return value->getType()->isPointerTy()
             ? ConstantInt::get(Type::getInt64Ty(value->getContext()), number_of(value, "uses"))
             : value;
}

bool wraps(unsigned opcode, const APInt &a, const APInt &b, bool is_signed) {
  bool overflow = false;
  if (opcode == Instruction::Add)
    std::ignore = is_signed ? a.sadd_ov(b, overflow) : a.uadd_ov(b, overflow);
  else if (opcode == Instruction::Sub)
    std::ignore = is_signed ? a.ssub_ov(b, overflow) : a.usub_ov(b, overflow);
  else if (opcode == Instruction::Mul)
    std::ignore = is_signed ? a.smul_ov(b, overflow) : a.umul_ov(b, overflow);
  else
    std::ignore = is_signed ? a.sshl_ov(b, overflow) : a.ushl_ov(b, overflow);
  return overflow;
}

bool is_inexact(unsigned opcode, const APInt &a, const APInt &b) {
  if (opcode == Instruction::UDiv || opcode == Instruction::SDiv)
    return !(opcode == Instruction::UDiv ? a.urem(b) : a.srem(b)).isZero();
  return b.ugt(a.countr_zero());
}

/// Whether integer operands break a promise of the instruction's flags.
bool breaks_flags(Instruction &instruction, Values operands) {
  if (!instruction.hasPoisonGeneratingFlags() || !isa<ConstantInt>(operands[0]))
    return false;
  const APInt &a = bits_of(operands[0]);
  if (auto *narrowing = dyn_cast<TruncInst>(&instruction)) {
    unsigned width = instruction.getType()->getScalarSizeInBits();
    return (narrowing->hasNoUnsignedWrap() && !a.isIntN(width)) ||
           (narrowing->hasNoSignedWrap() && !a.isSignedIntN(width));
  }
  if (isa<PossiblyNonNegInst>(instruction))
    return a.isNegative();
  const APInt &b = bits_of(operands[1]);
  if (isa<OverflowingBinaryOperator>(instruction))
    return (instruction.hasNoSignedWrap() && wraps(instruction.getOpcode(), a, b, true)) ||
           (instruction.hasNoUnsignedWrap() && wraps(instruction.getOpcode(), a, b, false));
  if (isa<PossiblyExactOperator>(instruction))
    return is_inexact(instruction.getOpcode(), a, b);
  // The flags that are left are `samesign` and `disjoint`.
  return isa<ICmpInst>(instruction) ? a.isNegative() != b.isNegative() : a.intersects(b);
}

void check_division(Instruction &instruction, Values operands) {
  if (has_poison(operands[1]) || bits_of(operands[1]).isZero())
    throw Undefined(has_poison(operands[1]) ? "divides by poison" : "divides by zero");
  bool is_signed =
      instruction.getOpcode() == Instruction::SDiv || instruction.getOpcode() == Instruction::SRem;
  if (is_signed && bits_of(operands[1]).isAllOnes() &&
      (has_poison(operands[0]) || bits_of(operands[0]).isMinSignedValue()))
    throw Undefined("overflows in a division");
}

Constant *element_address(Machine &machine, GetElementPtrInst &element, Values operands) {
  Address base = number_of(operands[0], "indexes");
  Address address = base;
  Object *object = machine.memory.object_at(base);
  bool is_poison = false;
  auto step = gep_type_begin(element);
  for (Constant *operand : operands.drop_front()) {
    APInt index = bits_of(operand).sextOrTrunc(64);
    bool overflows = false;
    APInt offset =
        step.isStruct()
            ? APInt(64, machine.layout.getStructLayout(step.getStructType())
                            ->getElementOffset(static_cast<unsigned>(index.getZExtValue())))
            : index.smul_ov(APInt(64, step.getSequentialElementStride(machine.layout)), overflows);
    ++step;
    address += offset.getZExtValue();
    bool leaves =
        !offset.isZero() && (object == nullptr || machine.memory.object_at(address) != object);
    is_poison = is_poison || (element.isInBounds() && (leaves || overflows)) ||
                (element.hasNoUnsignedWrap() && offset.isNegative());
  }
  // An address in the range of another object would pass for one derived from that.
  if (!is_poison && base != 0 && (address ^ base) >> 32U != 0)
    throw Unknown("moves a pointer far out of its object");
  Type *type = element.getType()->getScalarType();
  return is_poison ? PoisonValue::get(type) : pointer_to(address, type);
}

/// Applies the fast-math flags, and the freedom that a compiler has with the sign of a NaN.
Constant *with_float_rules(Machine &machine, Instruction &instruction, Values operands,
                           Constant *result) {
  FastMathFlags flags = instruction.getFastMathFlags();
  if (flags.allowReassoc() || flags.allowContract() || flags.allowReciprocal() ||
      flags.approxFunc() || flags.noSignedZeros())
    throw Unknown("has fast-math flags, which let its results differ");
  auto is_excluded = [&](Constant *value) {
    auto *real = dyn_cast<ConstantFP>(value);
    return real != nullptr &&
           ((flags.noNaNs() && real->isNaN()) || (flags.noInfs() && real->isInfinity()));
  };
  if (is_excluded(result) || any_of(operands, is_excluded))
    return PoisonValue::get(result->getType());
  bool is_arithmetic = isa<BinaryOperator, CastInst, CallBase>(instruction);
  return is_arithmetic && result->isNaN()
             ? ConstantFP::getQNaN(result->getType(), machine.second_choice)
             : result;
}

/// One lane of an instruction that works lane by lane.
Constant *compute_lane(Machine &machine, Instruction &instruction, Values operands) {
  Type *type = instruction.getType()->getScalarType();
  if (instruction.isIntDivRem())
    check_division(instruction, operands);
  if (isa<FreezeInst>(instruction) && has_poison(operands[0]))
    return machine.second_choice && !type->isPointerTy() ? Constant::getAllOnesValue(type)
                                                         : Constant::getNullValue(type);
  if (isa<SelectInst>(instruction) && !has_poison(operands[0]))
    return operands[operands[0]->isOneValue() ? 1 : 2];
  if (any_of(operands, has_poison))
    return PoisonValue::get(type);
  Constant *result = operands[0];
  if (auto *element = dyn_cast<GetElementPtrInst>(&instruction))
    result = element_address(machine, *element, operands);
  else if (breaks_flags(instruction, operands))
    result = PoisonValue::get(type);
  else if (auto *comparison = dyn_cast<CmpInst>(&instruction))
    result = ConstantFoldCompareInstruction(comparison->getPredicate(), as_integer(operands[0]),
                                            as_integer(operands[1]));
  else if (instruction.isCast() && type->isPointerTy())
    result = pointer_to(bits_of(as_integer(operands[0])).zextOrTrunc(64).getZExtValue(), type);
  else if (instruction.isCast() && operands[0]->getType()->isPointerTy())
    result = ConstantInt::get(
        type, bits_of(as_integer(operands[0])).zextOrTrunc(type->getIntegerBitWidth()));
  else if (instruction.isCast())
    result = ConstantFoldCastInstruction(instruction.getOpcode(), operands[0], type);
  else if (instruction.isBinaryOp())
    result = ConstantFoldBinaryInstruction(instruction.getOpcode(), operands[0], operands[1]);
  else if (instruction.isUnaryOp())
    result = ConstantFoldUnaryInstruction(instruction.getOpcode(), operands[0]);
  if (result == nullptr)
    throw Unknown(std::string("has a form of `") + instruction.getOpcodeName() +
                  "` that is not interpreted");
  if (isa<FPMathOperator>(instruction))
    result = with_float_rules(machine, instruction, operands, result);
  machine.has_computed_poison = machine.has_computed_poison || has_poison(result);
  return result;
}

/// A multiplication and an addition that the compiler may fuse, or not.
Constant *multiply_add(Machine &machine, Instruction &call, Values operands) {
  if (!machine.second_choice)
    return ConstantFoldInstOperands(&call, operands, machine.layout);
  return ConstantFoldBinaryInstruction(
      Instruction::FAdd, ConstantFoldBinaryInstruction(Instruction::FMul, operands[0], operands[1]),
      operands[2]);
}

} // namespace

Constant *pointer_to(Address address, Type *type) {
  return ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt64Ty(type->getContext()), address),
                                   type);
}

std::uint64_t number_of(Constant *value, const char *use) {
  if (has_poison(value))
    throw Undefined(std::string(use) + " poison");
  if (auto *pointer = dyn_cast<ConstantExpr>(value))
    value = pointer->getOperand(0);
  return value->isNullValue() ? 0 : bits_of(value).getLimitedValue();
}

unsigned parts_of(Type *type) {
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return vector->getNumElements();
  if (type->isArrayTy())
    return static_cast<unsigned>(type->getArrayNumElements());
  return type->isStructTy() ? type->getStructNumElements() : 0;
}

Constant *of_parts(Type *type, Values parts) {
  if (auto *array = dyn_cast<ArrayType>(type))
    return ConstantArray::get(array, parts);
  return type->isStructTy() ? ConstantStruct::get(cast<StructType>(type), parts)
                            : ConstantVector::get(parts);
}

bool has_poison(Constant *value) {
  return isa<UndefValue>(value) ||
         (isa<ConstantAggregate>(value) &&
          any_of(value->operands(), [](Value *part) { return has_poison(cast<Constant>(part)); }));
}

Constant *compute(Machine &machine, Instruction &instruction, Values operands) {
  Type *type = instruction.getType();
  if (type->isScalableTy())
    throw Unknown("has scalable vectors");
  bool reshapes = isa<BitCastInst>(instruction) && !type->isPtrOrPtrVectorTy();
  bool by_lanes = isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
                      GetElementPtrInst, FreezeInst>(instruction) &&
                  !reshapes;
  if (by_lanes && !type->isVectorTy())
    return compute_lane(machine, instruction, operands);
  if (by_lanes) {
    std::vector<Constant *> lanes(parts_of(type));
    for (unsigned i = 0; i < lanes.size(); ++i)
      lanes[i] = compute_lane(
          machine, instruction, to_vector(map_range(operands, [&](Constant *operand) {
            return operand->getType()->isVectorTy() ? operand->getAggregateElement(i) : operand;
          })));
    return of_parts(type, lanes);
  }
  auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  Constant *result =
      intrinsic != nullptr && intrinsic->getIntrinsicID() == Intrinsic::fmuladd
          ? multiply_add(machine, instruction, operands)
          : ConstantFoldInstOperands(&instruction, operands, machine.layout, &machine.library);
  if (result == nullptr || (!type->isPtrOrPtrVectorTy() &&
                            (isa<ConstantExpr>(result) || result->containsConstantExpression()))) {
    auto *call = dyn_cast<CallBase>(&instruction);
    throw Unknown(
        call != nullptr
            ? "calls @" + call->getCalledOperand()->getName().str() + ", which is not interpreted"
            : std::string("has `") + instruction.getOpcodeName() + "`, which is not interpreted");
  }
  machine.has_computed_poison =
      machine.has_computed_poison || (has_poison(result) && none_of(operands, has_poison));
  return isa<FPMathOperator>(instruction) ? with_float_rules(machine, instruction, operands, result)
                                          : result;
}

} // namespace culprit::reducer::interpreter
