// Machine IR of any release and target, split by its structure: the IR that it refers to, functions
// with their YAML fields, blocks, instructions and register operands.
#pragma once

#include "culprit/core/text.hpp"

#include <functional>
#include <map>
#include <optional>
#include <set>

namespace culprit::reducer::mir {

/// A register operand, such as `implicit killed %3.sub0:vreg_64(s64)`.
struct Register {
  size_t begin = 0; ///< in the instruction's text
  size_t end = 0;
  std::string flags;       ///< each with a space after it
  std::string name;        ///< with `%` or `$`
  std::string subregister; ///< with the dot
  std::string bank;        ///< or class, with the colon
  std::string type;        ///< or `(tied-def N)`, with the parentheses
  bool is_def = false;

  bool is_virtual() const { return name.front() == '%'; }
  std::string text() const { return flags + name + subregister + bank + type; }
};

/// One line of a body, or all the lines of a bundle.
struct Instruction {
  explicit Instruction(std::string line);

  std::string text;
  std::string opcode;
  std::vector<Register> registers;
  std::vector<unsigned> blocks; ///< those that it names

  bool is_phi() const { return opcode == "PHI" || opcode == "G_PHI"; }
  bool is_branch() const { return !blocks.empty() && !is_phi(); }
  bool is_implicit_def() const { return opcode.ends_with("IMPLICIT_DEF"); }
  /// Only the target knows for sure, so these two go by the usual names.
  bool is_return() const;
  bool ends_fall_through() const;
  /// Lets `change` edit each register operand.
  void change_registers(const std::function<void(Register &)> &change);
};

struct Block {
  unsigned number = 0;
  std::string suffix; ///< what follows the number in its label, without the colon
  /// As written. Without it, llc takes the blocks that the branches name, and the one after this.
  std::optional<std::string> successors;
  Strings live_ins;
  std::vector<Instruction> instructions;
};

/// A key of a function's YAML document, with the lines of its value.
struct Field {
  std::string key;
  Strings lines;
};

/// The class or bank of a virtual register, and its type if it is generic.
struct RegisterKind {
  std::string bank;
  std::string type;
  bool operator==(const RegisterKind &) const = default;
};

struct Function {
  std::string name;
  std::vector<Field> fields; ///< all but the body
  std::vector<Block> blocks;
  /// As it was read, so that a register keeps its kind when the operand that showed it is cut.
  std::map<std::string, RegisterKind> kinds;

  std::vector<unsigned> successors_of(const Block &block) const;
  /// The virtual registers that an instruction reads.
  std::set<std::string> registers_read() const;
};

struct Document {
  explicit Document(std::string_view text);

  std::optional<std::string> ir;
  std::vector<Function> functions;

  /// Prints it without comments, and without the entries of registers that are gone.
  std::string print() const;
};

/// The block numbers in a text such as `%bb.1(0x80000000), %bb.2`.
std::vector<unsigned> blocks_named_in(std::string_view text);
/// Splits the lines of a field after its first into the entries of a list or the keys of a map.
std::vector<Strings> entries_of(const Field &field);

} // namespace culprit::reducer::mir
