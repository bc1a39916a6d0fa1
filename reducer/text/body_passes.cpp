#include "text/passes.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace culprit::reducer::text {
namespace {

constexpr size_t max_instructions_for_early_returns = 40;

bool is_pad(const Tokens &instruction) {
  static constexpr std::array pads{"landingpad", "catchpad", "cleanuppad"};
  return has(pads, opcode_of(instruction));
}

/// Removes the selected instructions, and returns the values that they used.
std::set<std::string_view> cut_instructions(Entity &function, Selection &selection) {
  std::set<std::string_view> used;
  for (Block &block : function.blocks) {
    std::vector<Tokens> kept;
    for (Tokens &instruction : block.instructions)
      if (&instruction == &block.instructions.back() || is_pad(instruction) || !selection.next())
        kept.push_back(std::move(instruction));
      else
        for (const Token &token : instruction)
          used.insert(token.text);
    block.instructions = std::move(kept);
  }
  return used;
}

/// Replaces the terminators for which `replacement` gives a text.
template <typename Replacement> void end_blocks(Draft &draft, const Replacement &replacement) {
  for (Entity *function : draft.definitions()) {
    bool changed = false;
    for (Block &block : function->blocks)
      if (std::string text =
              block.instructions.empty() ? "" : replacement(*function, block.instructions.back());
          !text.empty()) {
        block.instructions.back() = draft.document.tokens_of(text);
        changed = true;
      }
    if (changed)
      draft.repair(*function);
  }
}

void take_successor(Draft &draft, Selection &selection, bool first) {
  end_blocks(draft, [&](Entity &, const Tokens &terminator) {
    std::vector<std::string_view> targets = targets_of(terminator);
    // The last target is then an exception pad, which a plain branch cannot jump to.
    bool unwinds = has(terminator, "unwind");
    if (targets.size() < 2 || (unwinds && !first) || !selection.next())
      return std::string();
    return fmt::format("br label {}", first ? targets.front() : targets.back());
  });
}

void rename_in_body(Entity &function, const std::map<std::string_view, std::string_view> &renamed) {
  for (Block &block : function.blocks)
    for (Tokens &instruction : block.instructions)
      for (Token &token : instruction)
        for (size_t step = 0; step < renamed.size() && renamed.contains(token.text); ++step)
          token.text = renamed.at(token.text);
}

void merge_blocks_of(Entity &function, Selection &selection) {
  std::map<std::string_view, size_t> edges_to;
  std::map<std::string_view, Block *> by_label;
  for (Block &block : function.blocks) {
    by_label[block.label] = &block;
    if (!block.instructions.empty())
      for (std::string_view target : targets_of(block.instructions.back()))
        ++edges_to[target];
  }
  std::map<std::string_view, std::string_view> renamed;
  for (Block &block : function.blocks)
    while (!block.instructions.empty() && opcode_of(block.instructions.back()) == "br") {
      std::vector<std::string_view> targets = targets_of(block.instructions.back());
      Block *next = targets.size() == 1 && edges_to[targets.front()] == 1
                        ? by_label[targets.front()]
                        : nullptr;
      if (next == nullptr || next == &block || next == function.blocks.data() ||
          next->instructions.empty() || !selection.next())
        break;
      block.instructions.pop_back();
      if (block.label.empty())
        block.label = next->label;
      else
        renamed[next->label] = block.label;
      // Each phi of the merged block has one incoming value, which replaces it. If that value is
      // not a single token, `repair` substitutes an unknown value.
      for (Tokens &instruction : std::exchange(next->instructions, {}))
        if (opcode_of(instruction) != "phi")
          block.instructions.push_back(std::move(instruction));
        else if (size_t size = instruction.size(); size > 5 && instruction[size - 5] == "[")
          renamed[result_of(instruction)] = instruction[size - 4].text;
    }
  if (function.blocks.size() > 1)
    std::erase_if(function.blocks, [&](const Block &block) {
      return block.instructions.empty() && renamed.contains(block.label);
    });
  rename_in_body(function, renamed);
}

} // namespace

void instructions(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions())
    if (!cut_instructions(*function, selection).empty())
      draft.repair(*function);
}

// Cuts instructions, but keeps their operands alive with volatile stores. Otherwise the compiler
// would delete those as dead before it could fail on them.
void instructions_keeping_values(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions()) {
    std::map<std::string_view, std::string> types = draft.value_types(*function);
    std::set<std::string_view> orphans = cut_instructions(*function, selection);
    if (orphans.empty())
      continue;
    draft.repair(*function);
    for (const auto &[value, type] : draft.value_types(*function))
      orphans.erase(value);
    for (Block &block : function->blocks) {
      std::vector<Tokens> stores;
      for (const Tokens &instruction : block.instructions)
        if (std::string_view value = result_of(instruction);
            orphans.contains(value) && types.contains(value) &&
            &instruction != &block.instructions.back()) {
          std::string pointer = draft.types.pointer_to(types[value]);
          stores.push_back(draft.document.tokens_of(
              fmt::format("store volatile {} {}, {} {}", types[value], value, pointer,
                          draft.unknown(*function, pointer))));
        }
      if (!stores.empty())
        block.instructions.insert(block.instructions.end() - 1, stores.begin(), stores.end());
    }
  }
}

void exits(Draft &draft, Selection &selection) {
  end_blocks(draft, [&](Entity &function, const Tokens &terminator) {
    if (targets_of(terminator).empty() || !selection.next())
      return std::string();
    std::string type = spell(slice(function.head, draft.types.result_type(function)));
    return type == "void" ? "ret void"
                          : fmt::format("ret {} {}", type, draft.unknown(function, type));
  });
}

void first_successors(Draft &draft, Selection &selection) {
  take_successor(draft, selection, true);
}

void last_successors(Draft &draft, Selection &selection) {
  take_successor(draft, selection, false);
}

void merge_blocks(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions()) {
    merge_blocks_of(*function, selection);
    std::erase_if(function->blocks, [&](const Block &block) {
      return block.instructions.empty() && &block != function->blocks.data();
    });
    draft.repair(*function);
  }
}

// Returns a value right after its definition, which keeps it alive without an extra store.
void early_returns(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions()) {
    std::map<std::string_view, std::string> types = draft.value_types(*function);
    if (draft.is_referenced(*function) || types.size() > max_instructions_for_early_returns)
      continue;
    for (Block &block : function->blocks)
      for (size_t i = 0; i + 2 < block.instructions.size(); ++i)
        if (std::string_view value = result_of(block.instructions[i]);
            types.contains(value) && selection.next()) {
          draft.set_result(*function, types[value]);
          block.instructions.resize(i + 1);
          block.instructions.push_back(
              draft.document.tokens_of(fmt::format("ret {} {}", types[value], value)));
          draft.repair(*function);
          return;
        }
  }
}

void operands_to_arguments(Draft &draft, Selection &selection) {
  for (Entity *function : draft.definitions())
    for (Block &block : function->blocks)
      for (Tokens &instruction : block.instructions)
        for (const Operand &operand : draft.types.operands(instruction))
          if (!instruction[operand.at].is_local() && operand.type.end != 0 &&
              !draft.is_referenced(*function) && selection.next())
            instruction[operand.at].text =
                draft.unknown(*function, spell(slice(instruction, operand.type)));
}

} // namespace culprit::reducer::text
