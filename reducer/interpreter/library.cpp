// The intrinsics that touch memory, and as much of the C library as small test programs use.
#include "culprit/core/pattern.hpp"
#include "interpreter/machine.hpp"

#include <array>
#include <cstdio>
#include <utility>

namespace culprit::reducer::interpreter {

using namespace llvm;

namespace {

constexpr size_t max_output = 1U << 22U;
constexpr std::uint64_t heap_alignment = 16;

/// One call of a function of the C library.
class LibraryCall {
public:
  LibraryCall(Machine &machine, CallBase &call, Values arguments)
      : machine_(machine), memory_(machine.memory), call_(call), arguments_(arguments) {}

  /// Nothing if the function is none of those.
  std::optional<std::uint64_t> run(StringRef name) {
    if (name == "printf")
      return print(formatted());
    if (name == "puts")
      return print(memory_.string_at(pointer()) + "\n");
    if (name == "putchar") {
      std::uint64_t character = integer(32) & 0xffU;
      print({static_cast<char>(character)});
      return character;
    }
    if (name == "exit")
      throw Exit(static_cast<int>(integer(32)));
    if (name == "abort")
      throw Undefined("aborts");
    if (name == "strlen")
      return memory_.string_at(pointer()).size();
    if (name == "strcmp" || name == "memcmp" || name == "bcmp")
      return comparison(name != "strcmp");
    if (name == "malloc" || name == "calloc")
      return allocation(name == "calloc");
    return name == "free" ? std::optional(release()) : std::nullopt;
  }

private:
  Constant *next(const std::function<bool(Type *)> &fits) {
    if (arguments_.empty() || !fits(arguments_.front()->getType()))
      throw Undefined("passes the wrong arguments to the C library");
    Constant *argument = arguments_.front();
    arguments_ = arguments_.drop_front();
    if (has_poison(argument))
      throw Undefined("passes poison to the C library");
    return argument;
  }
  std::uint64_t integer(unsigned bits) {
    return number_of(next([&](Type *type) { return type->isIntegerTy(bits); }), "passes");
  }
  Address pointer() { return number_of(next(&Type::isPointerTy), "passes"); }

  /// Only the sign of a comparison, and of what `puts` returns, is specified.
  std::uint64_t some_positive() const { return machine_.second_choice ? 7 : 1; }

  std::uint64_t print(const std::string &text) {
    machine_.out += text;
    if (machine_.out.size() > max_output)
      throw Unknown("prints too much");
    return call_.getCalledOperand()->getName() == "puts" ? some_positive() : text.size();
  }

  std::string conversion(const std::string &flags, const std::string &length, char kind) {
    std::array<char, 1024> buffer{};
    auto spell = [&](const std::string &ending, auto value) {
      int size =
          std::snprintf(buffer.data(), buffer.size(), ("%" + flags + ending + kind).c_str(), value);
      if (size < 0 || std::cmp_greater_equal(size, buffer.size()))
        throw Unknown("prints too wide a field");
      return std::string(buffer.data(), static_cast<size_t>(size));
    };
    if (kind == 's')
      return flags.empty() ? memory_.string_at(pointer())
                           : spell("", memory_.string_at(pointer()).c_str());
    if (StringRef("diuxXoc").contains(kind))
      return length.empty() || length.starts_with('h')
                 ? spell(length, static_cast<int>(integer(32)))
                 : spell("ll", static_cast<long long>(integer(64)));
    return spell("", cast<ConstantFP>(next(&Type::isDoubleTy))->getValueAPF().convertToDouble());
  }

  std::string formatted() {
    static const Pattern specification(
        R"(%([-+ #0]*\d{0,3}(?:\.\d{0,3})?)(hh|h|ll|l|z|j|t|)([diuxXocsfFeEgGaA%]))");
    if (!call_.getFunctionType()->isVarArg())
      throw Undefined("calls printf as a function that is not variadic");
    std::string format = memory_.string_at(pointer());
    std::string text;
    for (re2::StringPiece rest(format); !rest.empty();) {
      std::string flags;
      std::string length;
      char kind = 0;
      if (rest[0] != '%') {
        text += rest[0];
        rest.remove_prefix(1);
      } else if (RE2::Consume(&rest, specification, &flags, &length, &kind)) {
        text += kind == '%' ? "%" : conversion(flags, length, kind);
      } else {
        throw Unknown("has a format for printf that is not interpreted");
      }
    }
    return text;
  }

  std::uint64_t comparison(bool has_length) {
    std::array addresses{pointer(), pointer()};
    std::uint64_t length = has_length ? integer(64) : 0;
    std::array<std::string, 2> texts;
    for (auto [address, text] : zip(addresses, texts)) {
      for (std::uint64_t i = 0; i < length; ++i)
        text += memory_.string_at(address + i, 1).c_str()[0];
      if (!has_length)
        text = memory_.string_at(address);
    }
    if (texts[0] == texts[1])
      return 0;
    return texts[0] < texts[1] ? -some_positive() : some_positive();
  }

  Address allocation(bool is_zeroed) {
    std::uint64_t size = integer(64);
    if (is_zeroed)
      size = SaturatingMultiply(size, integer(64));
    Address address = memory_.allocate(Object::Kind::heap, size, Align(heap_alignment)).base;
    if (is_zeroed)
      memory_.fill(address, 0, size);
    return address;
  }

  std::uint64_t release() {
    if (Address address = pointer(); address != 0) {
      Object &object = memory_.accessible(address, 0, true);
      if (object.kind != Object::Kind::heap || object.base != address)
        throw Undefined("frees what it has not allocated");
      object.set_alive(false);
    }
    return 0;
  }

  Machine &machine_;
  Memory &memory_;
  CallBase &call_;
  Values arguments_;
};

void change_memory(Memory &memory, CallBase &call, Values arguments) {
  Address to = number_of(arguments[0], "writes through");
  std::uint64_t source = number_of(arguments[1], "fills memory from");
  std::uint64_t size = number_of(arguments[2], "has a length that is");
  if (isa<MemSetInst>(call))
    memory.fill(to, static_cast<std::uint8_t>(source), size);
  else if (isa<MemCpyInst>(call) && to != source && to < source + size && source < to + size)
    throw Undefined("copies between ranges that overlap");
  else
    memory.copy(to, source, size);
}

} // namespace

Constant *call_library(Machine &machine, CallBase &call, Function &callee, Values arguments) {
  switch (callee.getIntrinsicID()) {
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
    if (Object *object =
            machine.memory.object_at(number_of(arguments.back(), "marks the lifetime of")))
      object->set_alive(callee.getIntrinsicID() == Intrinsic::lifetime_start);
    return nullptr;
  case Intrinsic::memcpy:
  case Intrinsic::memmove:
  case Intrinsic::memset:
    change_memory(machine.memory, call, arguments);
    return nullptr;
  case Intrinsic::assume:
    if (number_of(arguments[0], "assumes") == 0)
      throw Undefined("assumes what is false");
    return nullptr;
  case Intrinsic::expect:
    return arguments[0];
  case Intrinsic::trap:
    throw Undefined("traps");
  case Intrinsic::donothing:
  case Intrinsic::sideeffect:
  case Intrinsic::experimental_noalias_scope_decl:
    return nullptr;
  default:
    break;
  }
  Type *type = call.getType();
  if (std::optional<std::uint64_t> result =
          LibraryCall(machine, call, arguments).run(callee.getName())) {
    if (type->isPointerTy())
      return pointer_to(*result, type);
    return type->isIntegerTy()
               ? ConstantInt::get(type, APInt(64, *result).zextOrTrunc(type->getIntegerBitWidth()))
               : nullptr;
  }
  std::vector<Constant *> operands = arguments.vec();
  operands.push_back(&callee);
  if (call.getCalledFunction() == nullptr || call.hasOperandBundles())
    throw Unknown("calls @" + callee.getName().str() + ", which is not interpreted");
  return compute(machine, call, operands);
}

} // namespace culprit::reducer::interpreter
