#include "culprit/core/pattern.hpp"
#include "mir/edits.hpp"
#include "mir/passes.hpp"

namespace culprit::reducer::mir {
namespace {

/// Branches go with their edges. An IMPLICIT_DEF that is read would only be put back.
void cut_instructions(Function &function, Selection &selection, bool keeps_returns) {
  std::set<std::string> read = function.registers_read();
  remove_instructions(function, [&](const Instruction &instruction) {
    bool is_needed = instruction.is_implicit_def() && !instruction.registers.empty() &&
                     read.contains(instruction.registers.front().name);
    return !is_needed &&
           (!keeps_returns || (!instruction.is_return() && !instruction.is_branch())) &&
           selection.next();
  });
}

/// The instruction's first result, if that is a whole virtual register.
const Register *result_of(const Instruction &instruction) {
  const Register *first = instruction.registers.empty() ? nullptr : instruction.registers.data();
  return first != nullptr && first->is_def && first->is_virtual() && first->subregister.empty()
             ? first
             : nullptr;
}

/// Replaces each register by the one that `names` gives, and removes what has defined it.
void replace_results(Function &function, const std::map<std::string, std::string> &names) {
  if (names.empty())
    return;
  rename_uses(function, names);
  remove_instructions(function, [&](const Instruction &instruction) {
    const Register *result = result_of(instruction);
    return result != nullptr && names.contains(result->name);
  });
}

} // namespace

void instructions(Document &document, Selection &selection) {
  for (Function &function : document.functions)
    cut_instructions(function, selection, false);
}

void instructions_keeping_values(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    std::set<std::string> read_before = function.registers_read();
    cut_instructions(function, selection, true);
    anchor_orphans(function, read_before);
  }
}

void bypass_instructions(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    std::map<std::string, std::string> names;
    for (const Block &block : function.blocks)
      for (const Instruction &instruction : block.instructions) {
        const Register *result = result_of(instruction);
        auto source = std::ranges::find_if(instruction.registers, [&](const Register &operand) {
          return result != nullptr && !operand.is_def && operand.is_virtual() &&
                 operand.name != result->name &&
                 function.kinds[operand.name] == function.kinds[result->name];
        });
        if (source != instruction.registers.end() && selection.next())
          names[result->name] = source->name;
      }
    replace_results(function, names);
  }
}

void merge_registers(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    std::map<std::string, std::string> names;
    // Only the entry block is sure to dominate another.
    Strings of_entry;
    for (const Block &block : function.blocks) {
      Strings earlier = of_entry;
      for (const Instruction &instruction : block.instructions) {
        const Register *result = result_of(instruction);
        if (result == nullptr)
          continue;
        auto twin = std::ranges::find_if(earlier, [&](const std::string &name) {
          return function.kinds[name] == function.kinds[result->name];
        });
        if (twin == earlier.end())
          earlier.push_back(result->name);
        else if (instruction.is_implicit_def() && *twin != result->name && selection.next())
          names[result->name] = *twin;
      }
      if (&block == function.blocks.data())
        of_entry = earlier;
    }
    replace_results(function, names);
  }
}

void undef_uses(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    std::set<std::string> chosen;
    for (Block &block : function.blocks)
      std::erase_if(block.instructions, [&](const Instruction &instruction) {
        const Register *result = result_of(instruction);
        bool goes = result != nullptr && instruction.opcode == "IMPLICIT_DEF" && selection.next();
        if (goes)
          chosen.insert(result->name);
        return goes;
      });
    for (Block &block : function.blocks)
      for (Instruction &instruction : block.instructions)
        instruction.change_registers([&](Register &operand) {
          if (chosen.contains(operand.name) && (!operand.is_def || !operand.subregister.empty()) &&
              !contains(operand.flags, "undef"))
            operand.flags += "undef ";
        });
  }
}

bool keep_named_instructions(Document &document, std::string_view message) {
  static const Pattern word(R"((\w+))");
  Strings words = all_matches(message, word);
  bool has_found = false;
  for (Function &function : document.functions) {
    std::set<std::string> read_before = function.registers_read();
    remove_instructions(function, [&](const Instruction &instruction) {
      bool is_named = has(words, instruction.opcode);
      has_found = has_found || is_named;
      return !is_named && !instruction.is_return() && !instruction.is_branch();
    });
    anchor_orphans(function, read_before);
  }
  return has_found;
}

} // namespace culprit::reducer::mir
