#include "mir/edits.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::reducer::mir {
namespace {

void add_implicit_defs(const Function &function, const Instruction &cut,
                       std::vector<Instruction> &code) {
  for (const Register &operand : cut.registers)
    if (operand.is_def && operand.is_virtual())
      code.push_back(implicit_def(function, operand.name));
}

/// Adds an operand after the others, and before the location and the memory operands.
void add_operand(Instruction &instruction, const std::string &operand) {
  static const Pattern trailer(R"(((?:,? debug-location| ::).*))");
  std::string rest;
  matches(instruction.text, trailer, &rest);
  std::string head = instruction.text.substr(0, instruction.text.size() - rest.size());
  instruction = Instruction(head + (head.ends_with(instruction.opcode) ? " " : ", ") + operand +
                            (rest.starts_with(" debug") ? "," : "") + rest);
}

std::optional<unsigned> nearest_kept(unsigned from,
                                     const std::map<unsigned, std::vector<unsigned>> &cut) {
  std::vector queue{from};
  std::set seen{from};
  for (size_t i = 0; i < queue.size(); ++i) {
    auto block = cut.find(queue[i]);
    if (block == cut.end())
      return queue[i];
    std::ranges::copy_if(block->second, std::back_inserter(queue),
                         [&](unsigned next) { return seen.insert(next).second; });
  }
  return std::nullopt;
}

/// The PHI with only its entries for `predecessors`; nothing if it lacks one of them.
std::optional<Instruction> phi_for(const Instruction &phi, const std::set<unsigned> &predecessors) {
  static const Pattern entry(R"( ([^,]+, %bb\.\d+)[^,]*)");
  size_t operands = phi.text.find("PHI") + 3;
  Strings kept = all_matches(phi.text.substr(operands), entry);
  std::erase_if(kept, [&](const std::string &one) {
    return !predecessors.contains(blocks_named_in(one).front());
  });
  std::vector<unsigned> listed = blocks_named_in(join(kept, ","));
  if (kept.empty() || std::set(listed.begin(), listed.end()) != predecessors)
    return std::nullopt;
  return Instruction(phi.text.substr(0, operands) + " " + join(kept, ", "));
}

/// Marks each read of a `lost` register as undef. Returns whether any physical register is read.
bool undefine_reads(Instruction &instruction, const Strings &lost) {
  bool reads_physical = false;
  instruction.change_registers([&](Register &operand) {
    if (operand.is_def || operand.is_virtual())
      return;
    reads_physical = true;
    if (has(lost, operand.name) && !contains(operand.flags, "undef"))
      operand.flags += "undef ";
  });
  return reads_physical;
}

} // namespace

Instruction implicit_def(const Function &function, const std::string &name) {
  auto known = function.kinds.find(name);
  RegisterKind kind = known != function.kinds.end() ? known->second : RegisterKind();
  return Instruction(fmt::format("{}{}{} = {}IMPLICIT_DEF", name, kind.bank, kind.type,
                                 kind.type.empty() ? "" : "G_"));
}

void remove_instructions(Function &function,
                         const std::function<bool(const Instruction &)> &is_cut) {
  std::set<std::string> spare = function.registers_read();
  for (Block &block : function.blocks) {
    std::vector<Instruction> code;
    Strings lost;
    for (Instruction &instruction : block.instructions) {
      bool goes = is_cut(instruction);
      // Which registers overlap is the target's secret, but a live-in covers all of its parts.
      if (!goes && !lost.empty() && undefine_reads(instruction, lost) &&
          (&block == function.blocks.data() || function.kinds.empty()))
        add_new(block.live_ins, lost);
      for (const Register &operand : instruction.registers) {
        if (operand.is_def && !goes)
          std::erase(lost, operand.name);
        else if (operand.is_def && operand.is_virtual())
          spare.insert(operand.name);
        else if (operand.is_def && !contains(operand.flags, "dead"))
          add_new(lost, {operand.name});
      }
      if (goes)
        add_implicit_defs(function, instruction, code);
      else
        code.push_back(std::move(instruction));
    }
    std::ranges::stable_partition(code, &Instruction::is_phi);
    block.instructions = std::move(code);
  }
  remove_spare_defs(function, spare);
}

void remove_spare_defs(Function &function, const std::set<std::string> &read_before) {
  std::set<std::string> read = function.registers_read();
  for (Block &block : function.blocks)
    std::erase_if(block.instructions, [&](const Instruction &instruction) {
      if (!instruction.is_implicit_def() || instruction.registers.empty())
        return false;
      const std::string &name = instruction.registers.front().name;
      return read_before.contains(name) && !read.contains(name);
    });
}

void anchor_orphans(Function &function, const std::set<std::string> &read_before) {
  std::set<std::string> read = function.registers_read();
  for (Block &block : function.blocks) {
    Strings orphans;
    for (const Instruction &instruction : block.instructions)
      for (const Register &operand : instruction.registers)
        if (operand.is_def && read_before.contains(operand.name) && !read.contains(operand.name))
          add_new(orphans, {operand.name});
    if (orphans.empty())
      continue;
    auto user = std::ranges::find_if(block.instructions, [](const Instruction &one) {
      return one.is_branch() || one.is_return();
    });
    // Empty inline assembly with side effects is the one use that every target and stage accepts.
    if (user == block.instructions.end() || user->is_branch())
      user = block.instructions.emplace(user, R"(INLINEASM &"", 1)");
    for (const std::string &name : orphans)
      add_operand(*user, "implicit " + name);
  }
}

void rename_uses(Function &function, const std::map<std::string, std::string> &names) {
  for (Block &block : function.blocks)
    for (Instruction &instruction : block.instructions)
      instruction.change_registers([&](Register &operand) {
        for (size_t step = 0;
             !operand.is_def && step < names.size() && names.contains(operand.name); ++step) {
          operand.name = names.at(operand.name);
          operand.flags = replace_all(operand.flags, "killed ", "");
        }
      });
}

void rename_block(Instruction &instruction, unsigned from, unsigned to) {
  if (has(instruction.blocks, from))
    instruction =
        Instruction(rewritten(instruction.text, Pattern(fmt::format(R"(%bb\.{}\b[\w.-]*)", from)),
                              fmt::format("%bb.{}", to)));
}

void set_successors(Block &block, const std::vector<unsigned> &successors) {
  Strings names;
  for (unsigned number : successors)
    add_new(names, {fmt::format("%bb.{}", number)});
  block.successors = join(names, ", ");
  std::erase_if(block.instructions, [&](const Instruction &instruction) {
    return instruction.is_branch() && !has(successors, instruction.blocks.front());
  });
}

void remove_blocks(Function &function, const std::set<unsigned> &cut) {
  std::set<std::string> spare = function.registers_read();
  std::map<unsigned, std::vector<unsigned>> edges;
  std::vector<Instruction> defs;
  for (Block &block : function.blocks)
    if (cut.contains(block.number)) {
      edges[block.number] = function.successors_of(block);
      for (const Instruction &instruction : block.instructions)
        add_implicit_defs(function, instruction, defs);
    }
  for (Block &block : function.blocks) {
    std::vector<unsigned> before = function.successors_of(block);
    std::vector<unsigned> after;
    for (unsigned next : before) {
      std::optional<unsigned> target = nearest_kept(next, edges);
      if (target)
        after.push_back(*target);
      if (target && *target != next)
        for (Instruction &instruction : block.instructions)
          if (instruction.is_branch())
            rename_block(instruction, next, *target);
    }
    if (after != before && !cut.contains(block.number))
      set_successors(block, after);
  }
  std::erase_if(function.blocks, [&](const Block &block) { return cut.contains(block.number); });
  std::vector<Instruction> &entry = function.blocks.front().instructions;
  std::set<std::string> defined;
  std::erase_if(defs, [&](const Instruction &def) {
    return !defined.insert(def.registers.front().name).second;
  });
  spare.merge(defined);
  entry.insert(entry.begin(), defs.begin(), defs.end());
  repair_phis(function);
  remove_spare_defs(function, spare);
}

void repair_phis(Function &function) {
  std::map<unsigned, std::set<unsigned>> predecessors;
  for (const Block &block : function.blocks)
    for (unsigned next : function.successors_of(block))
      predecessors[next].insert(block.number);
  for (Block &block : function.blocks) {
    for (Instruction &instruction : block.instructions)
      if (instruction.is_phi() && !instruction.registers.empty())
        instruction = phi_for(instruction, predecessors[block.number])
                          .value_or(implicit_def(function, instruction.registers.front().name));
    std::ranges::stable_partition(block.instructions, &Instruction::is_phi);
  }
}

} // namespace culprit::reducer::mir
