#include "interpreter/machine.hpp"

namespace culprit::reducer::interpreter {

using namespace llvm;

namespace {

constexpr unsigned bits_of_offset = 32;
constexpr std::uint64_t max_objects = 1U << 24U;
constexpr std::uint64_t max_object_size = 1U << 27U;

/// The lanes of a vector such as `<8 x i1>` share bytes.
void refuse_packed(Type *type) {
  if (isa<ScalableVectorType>(type) || (type->isVectorTy() && type->getScalarSizeInBits() % 8 != 0))
    throw Unknown("has a vector in memory whose lanes are not whole bytes");
}

} // namespace

void Object::set_alive(bool alive) {
  is_alive = alive;
  data = std::vector<std::uint8_t>(alive ? size : 0);
  state = std::vector<Byte>(data.size());
}

Object &Memory::allocate(Object::Kind kind, std::uint64_t size, Align alignment) {
  if (size > max_object_size || objects_.size() + 1 == max_objects)
    throw Unknown("needs too much memory");
  // An object is in the middle of its addresses, and aligned no better than it has to be.
  Address region = second_choice_ ? max_objects - objects_.size() : objects_.size() + 1;
  Address base = (region << bits_of_offset) + (Address{1} << (bits_of_offset - 1)) +
                 alignment.value() * (second_choice_ ? 4095 : 1);
  Object &object = objects_.emplace_back(Object{kind, base, size});
  object.set_alive(true);
  return object;
}

size_t Memory::index_of(Address address) const {
  Address region = address >> bits_of_offset;
  return second_choice_ ? max_objects - region : region - 1;
}

Object *Memory::object_at(Address address) {
  Object *object = index_of(address) < objects_.size() ? &objects_[index_of(address)] : nullptr;
  return object != nullptr && address - object->base <= object->size ? object : nullptr;
}

Object &Memory::accessible(Address address, std::uint64_t size, bool writes) {
  Object *object = object_at(address);
  if (object == nullptr || size > object->size - (address - object->base))
    throw Undefined(address == 0 ? "accesses memory at null" : "accesses memory out of bounds");
  if (!object->is_alive)
    throw Undefined("accesses memory after its lifetime");
  if (object->is_hidden)
    throw Undefined("accesses its caller's stack in a `tail` call");
  bool is_constant = object->kind == Object::Kind::constant;
  if (writes && is_constant)
    throw Undefined("writes to a constant");
  if (!is_constant && index_of(address) < (writes ? first_writable : first_readable))
    throw Undefined("accesses memory in a function whose attributes say that it does not");
  return *object;
}

std::optional<APInt> Memory::load_bits(Address address, unsigned bits) {
  auto bytes = static_cast<unsigned>(divideCeil(bits, 8));
  Object &object = accessible(address, bytes, false);
  APInt value(8 * bytes, 0);
  for (unsigned i = 0; i < bytes; ++i) {
    size_t at = address - object.base + i;
    if (object.state[at] == Object::Byte::poison)
      return std::nullopt;
    bool is_set = object.state[at] == Object::Byte::defined;
    has_read_uninitialized = has_read_uninitialized || !is_set;
    std::uint8_t arbitrary = second_choice_ ? 0xff : 0;
    value.insertBits(is_set ? object.data[at] : arbitrary, 8 * i, 8);
  }
  return value.getActiveBits() <= bits ? std::optional(value.trunc(bits)) : std::nullopt;
}

void Memory::store_bits(const std::optional<APInt> &value, Address address, unsigned bits) {
  auto bytes = static_cast<unsigned>(divideCeil(bits, 8));
  Object &object = accessible(address, bytes, true);
  APInt wide = value.value_or(APInt()).zext(8 * bytes);
  for (unsigned i = 0; i < bytes; ++i) {
    size_t at = address - object.base + i;
    object.state[at] = value ? Object::Byte::defined : Object::Byte::poison;
    object.data[at] = static_cast<std::uint8_t>(wide.extractBitsAsZExtValue(8, 8 * i));
  }
}

std::uint64_t Memory::offset_of(Type *aggregate, unsigned index) const {
  if (auto *fields = dyn_cast<StructType>(aggregate))
    return layout_.getStructLayout(fields)->getElementOffset(index);
  Type *element = GetElementPtrInst::getTypeAtIndex(aggregate, index);
  return index * (aggregate->isVectorTy() ? layout_.getTypeStoreSize(element)
                                          : layout_.getTypeAllocSize(element));
}

Constant *Memory::load(Type *type, Address address) {
  refuse_packed(type);
  if (type->isAggregateType() || type->isVectorTy()) {
    std::vector<Constant *> parts(parts_of(type));
    for (unsigned i = 0; i < parts.size(); ++i)
      parts[i] = load(GetElementPtrInst::getTypeAtIndex(type, i), address + offset_of(type, i));
    return of_parts(type, parts);
  }
  std::optional<APInt> bits =
      load_bits(address, static_cast<unsigned>(layout_.getTypeSizeInBits(type)));
  if (!bits)
    return PoisonValue::get(type);
  if (type->isPointerTy())
    return pointer_to(bits->getZExtValue(), type);
  return type->isIntegerTy() ? ConstantInt::get(type, *bits)
                             : ConstantFP::get(type, APFloat(type->getFltSemantics(), *bits));
}

void Memory::store(Constant *value, Address address) {
  Type *type = value->getType();
  refuse_packed(type);
  if (type->isAggregateType() || type->isVectorTy()) {
    for (unsigned i = 0; i < parts_of(type); ++i)
      store(value->getAggregateElement(i), address + offset_of(type, i));
    return;
  }
  auto width = static_cast<unsigned>(layout_.getTypeSizeInBits(type));
  std::optional<APInt> bits;
  if (auto *integer = dyn_cast<ConstantInt>(value))
    bits = integer->getValue();
  else if (auto *real = dyn_cast<ConstantFP>(value))
    bits = real->getValueAPF().bitcastToAPInt();
  else if (!has_poison(value))
    bits = APInt(width, number_of(value, "stores"));
  store_bits(bits, address, width);
}

void Memory::copy(Address to, Address from, std::uint64_t size) {
  if (size == 0)
    return;
  Object &source = accessible(from, size, false);
  Object &target = accessible(to, size, true);
  std::memmove(&target.data[to - target.base], &source.data[from - source.base], size);
  std::memmove(&target.state[to - target.base], &source.state[from - source.base], size);
}

void Memory::fill(Address to, std::uint8_t byte, std::uint64_t size) {
  if (size == 0)
    return;
  Object &target = accessible(to, size, true);
  std::fill_n(&target.data[to - target.base], size, byte);
  std::fill_n(&target.state[to - target.base], size, Object::Byte::defined);
}

std::string Memory::string_at(Address address, size_t max_length) {
  std::string text;
  while (text.size() < max_length) {
    std::optional<APInt> byte = load_bits(address + text.size(), 8);
    if (!byte)
      throw Undefined("has poison in a string");
    if (byte->isZero())
      break;
    text += static_cast<char>(byte->getZExtValue());
  }
  return text;
}

} // namespace culprit::reducer::interpreter
