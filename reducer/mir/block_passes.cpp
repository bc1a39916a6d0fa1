#include "mir/edits.hpp"
#include "mir/passes.hpp"

namespace culprit::reducer::mir {
namespace {

/// Appends the code of `next` to `block`, without the branches between them.
void append_block(const Function &function, Block &block, const Block &next) {
  std::erase_if(block.instructions, [](const Instruction &one) { return one.is_branch(); });
  if (!block.instructions.empty() && block.instructions.back().ends_fall_through())
    block.instructions.pop_back();
  for (const Instruction &instruction : next.instructions)
    block.instructions.push_back(instruction.is_phi() && !instruction.registers.empty()
                                     ? implicit_def(function, instruction.registers.front().name)
                                     : instruction);
  add_new(block.live_ins, next.live_ins);
}

} // namespace

void functions(Document &document, Selection &selection) {
  if (document.functions.size() > 1)
    std::erase_if(document.functions, [&](const Function &) { return selection.next(); });
}

void blocks(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    std::set<unsigned> cut;
    for (size_t i = 1; i < function.blocks.size(); ++i)
      if (selection.next())
        cut.insert(function.blocks[i].number);
    if (!cut.empty())
      remove_blocks(function, cut);
  }
}

void edges(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    std::set<std::string> read_before = function.registers_read();
    for (Block &block : function.blocks) {
      std::vector<unsigned> successors = function.successors_of(block);
      if (successors.size() > 1 &&
          std::erase_if(successors, [&](unsigned) { return selection.next(); }) > 0)
        set_successors(block, successors);
    }
    repair_phis(function);
    remove_spare_defs(function, read_before);
  }
}

void merge_blocks(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    std::set<std::string> read_before = function.registers_read();
    std::map<unsigned, size_t> edges_to;
    for (const Block &block : function.blocks)
      for (unsigned next : function.successors_of(block))
        ++edges_to[next];
    std::vector<Block> &blocks = function.blocks;
    for (size_t i = blocks.size(); i-- > 1;) {
      if (edges_to[blocks[i].number] != 1 ||
          function.successors_of(blocks[i - 1]) != std::vector{blocks[i].number} ||
          !selection.next())
        continue;
      append_block(function, blocks[i - 1], blocks[i]);
      blocks[i - 1].successors = blocks[i].successors;
      // The PHIs that name the later block are now entered from the earlier one.
      for (Block &block : blocks)
        for (Instruction &instruction : block.instructions)
          if (instruction.is_phi())
            rename_block(instruction, blocks[i].number, blocks[i - 1].number);
      blocks.erase(blocks.begin() + static_cast<long>(i));
    }
    remove_spare_defs(function, read_before);
  }
}

void flatten(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    if (function.blocks.size() < 2 || !selection.next())
      continue;
    std::set<std::string> read_before = function.registers_read();
    Block &entry = function.blocks.front();
    for (size_t i = 1; i < function.blocks.size(); ++i)
      append_block(function, entry, function.blocks[i]);
    std::erase_if(entry.instructions, [](const Instruction &one) { return one.is_branch(); });
    entry.successors.reset();
    function.blocks.resize(1);
    std::erase_if(function.fields, [](const Field &field) { return field.key == "jumpTable"; });
    remove_spare_defs(function, read_before);
    anchor_orphans(function, read_before);
  }
}

} // namespace culprit::reducer::mir
