// The state of an interpreted program. Its values are LLVM's constants, so that LLVM's own folding
// does the arithmetic, and a pointer is an `inttoptr` of its address.
#pragma once

#include "ir/llvm.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>

#include <deque>
#include <stdexcept>

namespace culprit::reducer::interpreter {

/// These end a run. Their text completes "the program ...".
struct Undefined : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Unknown : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Exit : std::exception {
  explicit Exit(int code) : status(code) {}
  int status;
};

using Address = std::uint64_t;

struct Object {
  enum class Kind : std::uint8_t { global, constant, stack, heap, function };
  enum class Byte : std::uint8_t { uninitialized, defined, poison };
  Kind kind = Kind::global;
  Address base = 0;
  std::uint64_t size = 0;
  llvm::GlobalValue *global = nullptr;
  bool is_alive = true;
  bool is_hidden = false; ///< it is on the stack of a function that is making a `tail` call
  std::vector<std::uint8_t> data;
  std::vector<Byte> state;

  /// Starts or ends its lifetime, and forgets its contents.
  void set_alive(bool alive);
};

/// Each object has 4 GiB of addresses to itself, which are never used again, so that an address
/// tells which object it was derived from.
class Memory {
public:
  /// What the language leaves open is chosen one way or the other by `second_choice`.
  Memory(const llvm::DataLayout &layout, bool second_choice)
      : layout_(layout), second_choice_(second_choice) {}

  Object &allocate(Object::Kind kind, std::uint64_t size, llvm::Align alignment);
  /// The object that the address is in, or just past; null if none.
  Object *object_at(Address address);
  size_t objects() const { return objects_.size(); }
  /// Throws unless the bytes may be accessed.
  Object &accessible(Address address, std::uint64_t size, bool writes);

  llvm::Constant *load(llvm::Type *type, Address address);
  void store(llvm::Constant *value, Address address);
  void copy(Address to, Address from, std::uint64_t size);
  void fill(Address to, std::uint8_t byte, std::uint64_t size);
  std::string string_at(Address address, size_t max_length = std::string::npos);

  /// A function that promises not to read or write memory may still do so with its own objects.
  size_t first_readable = 0;
  size_t first_writable = 0;
  bool has_read_uninitialized = false;

private:
  size_t index_of(Address address) const;
  std::uint64_t offset_of(llvm::Type *aggregate, unsigned index) const;
  std::optional<llvm::APInt> load_bits(Address address, unsigned bits);
  void store_bits(const std::optional<llvm::APInt> &value, Address address, unsigned bits);

  const llvm::DataLayout &layout_;
  bool second_choice_;
  std::deque<Object> objects_;
};

struct Machine {
  Machine(llvm::Module &program, bool second)
      : module(program), layout(program.getDataLayout()), second_choice(second),
        memory(layout, second), known_functions(llvm::Triple(program.getTargetTriple())),
        library(known_functions) {}

  llvm::Module &module;
  const llvm::DataLayout &layout;
  bool second_choice;
  Memory memory;
  llvm::TargetLibraryInfoImpl known_functions;
  llvm::TargetLibraryInfo library;
  std::string out;
  bool has_computed_poison = false;
};

using Values = llvm::ArrayRef<llvm::Constant *>;

llvm::Constant *pointer_to(Address address, llvm::Type *type);
/// The address of a pointer or the value of an integer. Throws if it is poison, which is then
/// `use`d.
std::uint64_t number_of(llvm::Constant *value, const char *use);
/// The number of lanes or fields; 0 for a scalar.
unsigned parts_of(llvm::Type *type);
llvm::Constant *of_parts(llvm::Type *type, Values parts);
bool has_poison(llvm::Constant *value);

/// The result of an instruction, or of a call to an intrinsic, that only computes. A call's
/// operands end with its callee.
llvm::Constant *compute(Machine &machine, llvm::Instruction &instruction, Values operands);
/// Calls an intrinsic or a function of the C library. Returns null for no result.
llvm::Constant *call_library(Machine &machine, llvm::CallBase &call, llvm::Function &callee,
                             Values arguments);

} // namespace culprit::reducer::interpreter
