#include "culprit/core/pattern.hpp"
#include "mir/edits.hpp"
#include "mir/passes.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace culprit::reducer::mir {
namespace {

/// The text without the selected matches of the pattern, apart from what its one group holds.
std::string cut_matches(const std::string &text, const Pattern &pattern, Selection &selection) {
  std::string result;
  size_t copied = 0;
  std::array<re2::StringPiece, 2> found;
  for (size_t at = 0;
       pattern.Match(text, at, text.size(), RE2::UNANCHORED, found.data(), found.size());) {
    auto begin = static_cast<size_t>(found[0].data() - text.data());
    at = begin + found[0].size();
    if (selection.next()) {
      result.append(text, copied, begin - copied).append(found[1].ToString());
      copied = at;
    }
  }
  return result.append(text, copied);
}

void cut_in_instructions(Document &document, const Pattern &pattern, Selection &selection) {
  static const Pattern stray_comma(R"(^((?:[^=]* = )?(?:[a-z-]+ )*\w+),)");
  for (Function &function : document.functions)
    for (Block &block : function.blocks)
      for (Instruction &instruction : block.instructions)
        if (std::string text = cut_matches(instruction.text, pattern, selection);
            text != instruction.text)
          instruction = Instruction(rewritten(text, stray_comma, R"(\1)"));
}

/// These say which passes the function has been through. Without one, it would be other input, on
/// which the command might go on failing once the bug is fixed.
bool is_property(const Field &field) {
  static constexpr std::array keys{"tracksRegLiveness", "legalized",  "regBankSelected",
                                   "selected",          "failedISel", "failsVerification"};
  return field.key == "name" || (has(keys, field.key) && field.lines.front().ends_with("true"));
}

void set_entries(Field &field, const std::vector<Strings> &entries) {
  field.lines.resize(1);
  for (const Strings &entry : entries)
    field.lines.insert(field.lines.end(), entry.begin(), entry.end());
}

} // namespace

void references_to_ir(Document &document, Selection &selection) {
  static const Pattern in_instruction(
      R"(,? debug-location (?:!\d+|!DILocation\([^)]*\))|,? debug-instr-number \d+|, ![a-z][\w.]* !\d+|)"
      R"( (?:from|into|on) (?:%ir\.(?:"[^"]*"|[\w.$-]+)|`[^`]*`|@[\w.$-]+)(?: [+-] \d+)?|(%(?:bb|stack)\.\d+)\.[\w.$-]+)");
  static const Pattern in_label(
      R"(^\.[\w.$-]+|(?:, )?(?:ir-block-address-taken )?%ir-block\.(?:"[^"]*"|[\w.$-]+)())");
  static const Pattern in_field(
      R"((?:name: *[\w.$'-]+|debug-info-\w+: '[^']*'),()|,?\s+debug-info-\w+: '[^']*')");
  static const Pattern block_name(R"((%bb\.\d+)\.[\w.$-]+)");
  for (Function &function : document.functions) {
    for (Block &block : function.blocks) {
      std::erase_if(block.instructions, [&](const Instruction &one) {
        return one.opcode.starts_with("DBG_") && selection.next();
      });
      block.suffix = replace_all(
          replace_all(cut_matches(block.suffix, in_label, selection), " ()", ""), "(, ", "(");
      if (block.successors)
        block.successors = rewritten(*block.successors, block_name, R"(\1)");
    }
    for (Field &field : function.fields)
      if (field.key == "stack") {
        std::string lines = cut_matches(join(field.lines, "\n"), in_field, selection);
        std::vector<std::string_view> kept = lines_of(lines);
        field.lines.assign(kept.begin(), kept.end());
      }
  }
  cut_in_instructions(document, in_instruction, selection);
}

void fields(Document &document, Selection &selection) {
  for (Function &function : document.functions)
    std::erase_if(function.fields,
                  [&](const Field &field) { return !is_property(field) && selection.next(); });
}

void field_entries(Document &document, Selection &selection) {
  for (Function &function : document.functions)
    for (Field &field : function.fields) {
      std::vector<Strings> entries = entries_of(field);
      if (entries.size() > 1 &&
          std::erase_if(entries, [&](const Strings &) { return selection.next(); }) > 0)
        set_entries(field, entries);
    }
}

void defaults(Document &document, Selection &selection) {
  static const Pattern whole(R"(^\s*[\w-]+:\s*(false|''|0|\[\s*\]|\{\s*\}|null)$)");
  static const Pattern inner(
      R"(,\s+(?:(?:offset|local-offset): 0|[\w-]+:\s+(?:''|default|false|\[\s*\])|callee-saved-restored: true)())");
  for (Function &function : document.functions) {
    std::erase_if(function.fields, [&](const Field &field) {
      return matches(field.lines.front(), whole) && selection.next();
    });
    for (Field &field : function.fields) {
      std::vector<Strings> entries = entries_of(field);
      std::erase_if(entries, [&](const Strings &entry) {
        return matches(entry.front(), whole) && selection.next();
      });
      for (Strings &entry : entries)
        entry = {cut_matches(join(entry, "\n"), inner, selection)};
      set_entries(field, entries);
    }
  }
}

void operand_flags(Document &document, Selection &selection) {
  static const Pattern flags(
      R"(\b(?:killed|dead|renamable|frame-setup|frame-destroy|nsw|nuw|exact|disjoint|nneg|nusw|inbounds|samesign|nnan|ninf|nsz|arcp|)"
      R"(contract|afn|reassoc|nofpexcept|volatile|dereferenceable|invariant) ()|, (?:base)?align \d+)");
  static const Pattern needed_more_often(R"(\bundef ()| :: \(.*|\n      [^\n]*)");
  cut_in_instructions(document, flags, selection);
  cut_in_instructions(document, needed_more_often, selection);
}

void implicit_operands(Document &document, Selection &selection) {
  static const Pattern operand(R"(,? implicit(?:-def)? (?:[a-z]+ )*[%$][\w.:]+(?:\([^()]*\))?())");
  std::vector<std::set<std::string>> read_before;
  std::ranges::transform(document.functions, std::back_inserter(read_before),
                         &Function::registers_read);
  cut_in_instructions(document, operand, selection);
  for (size_t i = 0; i < read_before.size(); ++i)
    remove_spare_defs(document.functions[i], read_before[i]);
}

void block_headers(Document &document, Selection &selection) {
  static const Pattern probability(R"(\([\dx][\da-fx]*\))");
  for (Function &function : document.functions)
    for (Block &block : function.blocks) {
      if (!block.suffix.empty() && selection.next())
        block.suffix.clear();
      if (block.successors && contains(*block.successors, "(") && selection.next())
        block.successors = rewritten(*block.successors, probability, "");
      if (block.successors && selection.next())
        block.successors.reset();
      std::erase_if(block.live_ins, [&](const std::string &) { return selection.next(); });
    }
}

void renumber(Document &document, Selection &selection) {
  for (Function &function : document.functions) {
    // A field would go on using the old numbers.
    auto has_numbers = [](const Field &field) {
      return field.key == "registers" || contains(join(field.lines, ""), "%");
    };
    if (std::ranges::any_of(function.fields, has_numbers) || !selection.next())
      continue;
    std::map<std::string, std::string> names;
    std::map<std::string, RegisterKind> kinds;
    for (Block &block : function.blocks)
      for (Instruction &instruction : block.instructions)
        instruction.change_registers([&](Register &operand) {
          if (!operand.is_virtual())
            return;
          const std::string &name =
              names.try_emplace(operand.name, fmt::format("%{}", names.size())).first->second;
          kinds[name] = function.kinds[operand.name];
          operand.name = name;
        });
    function.kinds = kinds;
    // Blocks in ascending order only ever get lower numbers, which are free by then.
    if (std::ranges::is_sorted(function.blocks, {}, &Block::number))
      for (unsigned number = 0; number < function.blocks.size(); ++number) {
        unsigned old = std::exchange(function.blocks[number].number, number);
        for (Block &block : function.blocks) {
          for (Instruction &instruction : block.instructions)
            rename_block(instruction, old, number);
          if (block.successors)
            block.successors =
                rewritten(*block.successors, Pattern(fmt::format(R"(%bb\.{}\b)", old)),
                          fmt::format("%bb.{}", number));
        }
      }
  }
}

} // namespace culprit::reducer::mir
