#include "mir/document.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

#include <array>

namespace culprit::reducer::mir {
namespace {

/// `%bb.1`, `%stack.0` and their like look like a register with a subregister index.
bool is_register(std::string_view name) {
  static constexpr std::array others{"%bb",    "%ir",         "%ir-block", "%stack", "%fixed-stack",
                                     "%const", "%jump-table", "%subreg",   "$noreg"};
  return !name.empty() && !has(others, name);
}

std::string without_comments(std::string_view line) {
  static const Pattern comment(R"(("[^"]*"|`[^`]*`)| */\*.*?\*/| *;.*)");
  return contains(line, ";") || contains(line, "/*")
             ? std::string(trim(rewritten(std::string(line), comment, R"(\1)")))
             : std::string(trim(line));
}

void add_to_body(Function &function, const std::string &line, bool &in_bundle) {
  static const Pattern label(R"(^bb\.(\d{1,9})(.*):$)");
  Block block;
  std::string_view rest = line;
  if (line.starts_with("bb.") && matches(line, label, &block.number, &block.suffix)) {
    function.blocks.push_back(block);
    return;
  }
  if (line.empty() || function.blocks.empty())
    return;
  Block &last = function.blocks.back();
  if (in_bundle) {
    last.instructions.back() =
        Instruction(last.instructions.back().text + (line == "}" ? "\n    " : "\n      ") + line);
  } else if (consume(rest, "successors:")) {
    last.successors = (last.successors ? *last.successors + ", " : "") + std::string(trim(rest));
  } else if (consume(rest, "liveins:")) {
    for (std::string_view name : split(rest, ','))
      if (!trim(name).empty())
        last.live_ins.emplace_back(trim(name));
  } else {
    last.instructions.emplace_back(line);
  }
  in_bundle = line != "}" && (in_bundle || line.ends_with('{'));
}

/// The register that an entry of the `registers` field declares, and its class.
std::pair<std::string, std::string> declared_by(const Strings &entry) {
  static const Pattern declaration(R"(id: *(\d+),\s*class: *(\w+))");
  std::string number;
  std::string bank;
  matches(join(entry, " "), declaration, &number, &bank);
  return {"%" + number, ":" + bank};
}

void learn_kinds(Function &function) {
  for (const Field &field : function.fields)
    if (field.key == "registers")
      for (const Strings &entry : entries_of(field)) {
        auto [name, bank] = declared_by(entry);
        function.kinds[name].bank = bank;
      }
  for (const Block &block : function.blocks)
    for (const Instruction &instruction : block.instructions)
      for (const Register &operand : instruction.registers) {
        if (operand.is_virtual() && !operand.bank.empty())
          function.kinds[operand.name].bank = operand.bank;
        if (operand.is_virtual() && !operand.type.empty() && !contains(operand.type, "tied-def"))
          function.kinds[operand.name].type = operand.type;
      }
}

/// The fields without what they say of registers that the body no longer has. Adds those that they
/// still declare to `declared`.
std::string print_fields(const Function &function, std::set<std::string> &declared) {
  static const Pattern mention(R"('(%\d+)')");
  std::set<std::string> present;
  for (const Block &block : function.blocks)
    for (const Instruction &instruction : block.instructions)
      for (const Register &operand : instruction.registers)
        present.insert(operand.name);
  std::string text;
  for (const Field &field : function.fields) {
    std::string value;
    for (const Strings &entry : entries_of(field)) {
      std::string lines = join(entry, "\n") + "\n";
      if (field.key == "registers" && !present.contains(declared_by(entry).first))
        continue;
      if (field.key == "registers")
        declared.insert(declared_by(entry).first);
      for (const std::string &name : all_matches(lines, mention))
        if (!present.contains(name))
          lines = replace_all(lines, fmt::format("'{}'", name), "''");
      value += lines;
    }
    if (!value.empty() || !field.lines.front().ends_with(':'))
      text += field.lines.front() + "\n" + value;
  }
  return text;
}

std::string print_function(const Function &function) {
  std::set<std::string> declared;
  std::string text = "---\n" + print_fields(function, declared) + "body: |\n";
  for (const Block &block : function.blocks) {
    text += fmt::format("{}  bb.{}{}:\n", &block == function.blocks.data() ? "" : "\n",
                        block.number, block.suffix);
    if (block.successors)
      text += fmt::format("    successors:{}{}\n", block.successors->empty() ? "" : " ",
                          *block.successors);
    if (!block.live_ins.empty())
      text += "    liveins: " + join(block.live_ins, ", ") + "\n";
    for (Instruction instruction : block.instructions) {
      // The first mention of a register has to say what kind it is.
      instruction.change_registers([&](Register &operand) {
        auto kind = function.kinds.find(operand.name);
        if (kind == function.kinds.end() || !declared.insert(operand.name).second)
          return;
        operand.bank = kind->second.bank;
        if (operand.type.empty())
          operand.type = kind->second.type;
      });
      text += "    " + instruction.text + "\n";
    }
  }
  return text + "...\n";
}

} // namespace

Instruction::Instruction(std::string line) : text(std::move(line)), blocks(blocks_named_in(text)) {
  static const Pattern head(R"(^((?:[a-z-]+ )*[%$_][^="]* = )?(?:(?:frame-\w+|[a-z]+) )*(\w+))");
  static const Pattern operand(
      R"("[^"]*"|`[^`]*`|((?:\b(?:implicit-def|implicit|def|dead|killed|undef|internal|early-clobber|debug-use|renamable) )*))"
      R"(([%$][\w-]+)(\.[\w.-]+)?(:\w+)?(\([^()]*\))?)");
  std::string results;
  matches(text, head, &results, &opcode);
  std::array<re2::StringPiece, 6> found;
  for (size_t at = 0;
       operand.Match(text, at, text.size(), RE2::UNANCHORED, found.data(), found.size());) {
    auto begin = static_cast<size_t>(found[0].data() - text.data());
    at = begin + found[0].size();
    Register one{begin,
                 at,
                 found[1].ToString(),
                 found[2].ToString(),
                 found[3].ToString(),
                 found[4].ToString(),
                 found[5].ToString()};
    // In a bundle, an instruction's results are those before the `=` of its own line.
    size_t line_start = text.rfind('\n', begin);
    size_t equals = line_start == std::string::npos
                        ? results.size()
                        : text.substr(0, text.find('\n', begin)).find(" = ", line_start) + 1;
    one.is_def =
        begin < equals || contains(" " + one.flags, " def ") || contains(one.flags, "implicit-def");
    if (is_register(one.name))
      registers.push_back(std::move(one));
  }
}

bool Instruction::is_return() const {
  static const Pattern returns(R"(RET|Ret\b|ENDPGM|^BLR8?$|^PS_jmpret$)");
  return matches(opcode, returns);
}

bool Instruction::ends_fall_through() const {
  static const Pattern jumps(
      R"(^(G_BR|G_BRJT|G_BRINDIRECT|JMP\w*|B|BR|t2?B|J|PseudoBR|S_BRANCH|J2_jump|TRAP)$)");
  return is_return() || matches(opcode, jumps);
}

void Instruction::change_registers(const std::function<void(Register &)> &change) {
  std::string changed;
  size_t copied = 0;
  for (Register operand : registers) {
    changed.append(text, copied, operand.begin - copied);
    copied = operand.end;
    change(operand);
    changed += operand.text();
  }
  if (changed.append(text, copied) != text)
    *this = Instruction(changed);
}

std::vector<unsigned> Function::successors_of(const Block &block) const {
  if (block.successors)
    return blocks_named_in(*block.successors);
  std::vector<unsigned> result;
  auto add = [&](unsigned number) {
    if (!has(result, number))
      result.push_back(number);
  };
  for (const Instruction &instruction : block.instructions)
    if (instruction.is_branch())
      std::ranges::for_each(instruction.blocks, add);
  if (&block != &blocks.back() &&
      (block.instructions.empty() || !block.instructions.back().ends_fall_through()))
    add((&block + 1)->number);
  return result;
}

std::set<std::string> Function::registers_read() const {
  std::set<std::string> read;
  for (const Block &block : blocks)
    for (const Instruction &instruction : block.instructions)
      for (const Register &operand : instruction.registers)
        if (operand.is_virtual() && !contains(operand.flags, "undef") &&
            (!operand.is_def || !operand.subregister.empty()))
          read.insert(operand.name);
  return read;
}

Document::Document(std::string_view text) {
  static const Pattern key(R"re(^(\w+):\s*['"]?(.*?)['"]?\s*$)re");
  enum class Place : std::uint8_t { outside, ir, fields, body };
  Place place = Place::outside;
  bool in_bundle = false;
  for (std::string_view line : lines_of(text)) {
    std::string name;
    std::string value;
    if (line.starts_with("---") || line.starts_with("...")) {
      place = line.starts_with("---") && contains(line, "|") ? Place::ir : Place::outside;
      if (place == Place::ir)
        ir.emplace();
    } else if (place == Place::ir) {
      if (!line.starts_with('#'))
        ir->append(line).append("\n");
    } else if (!line.starts_with(' ') && matches(line, key, &name, &value)) {
      if (place == Place::outside)
        functions.emplace_back();
      place = name == "body" ? Place::body : Place::fields;
      if (name == "name")
        functions.back().name = value;
      if (place == Place::fields)
        functions.back().fields.push_back(
            {name,
             {std::string(trim(name + ": " + std::string(trim(line.substr(name.size() + 1)))))}});
    } else if (place == Place::body && !line.starts_with('#')) {
      add_to_body(functions.back(), without_comments(line), in_bundle);
    } else if (place == Place::fields && !trim(line).empty() && !trim(line).starts_with('#')) {
      functions.back().fields.back().lines.emplace_back(
          line.substr(0, line.find_last_not_of(' ') + 1));
    }
  }
  std::ranges::for_each(functions, learn_kinds);
}

std::string Document::print() const {
  std::string text;
  if (ir) {
    text = "--- |\n";
    // YAML takes the first line's indentation for that of all, so that line gets the least.
    size_t margin =
        ir->find_first_not_of(" \n") - (ir->rfind('\n', ir->find_first_not_of(" \n")) + 1);
    for (std::string_view line : lines_of(*ir))
      if (!trim(line).empty())
        text.append("  ")
            .append(line.substr(std::min(margin, line.find_first_not_of(' '))))
            .append("\n");
    text += "...\n";
  }
  for (const Function &function : functions)
    text += print_function(function);
  return text;
}

std::vector<unsigned> blocks_named_in(std::string_view text) {
  static const Pattern block(R"(%bb\.(\d{1,9}))");
  std::vector<unsigned> numbers;
  if (contains(text, "%bb."))
    for (const std::string &number : all_matches(text, block))
      numbers.push_back(static_cast<unsigned>(std::stoul(number)));
  return numbers;
}

std::vector<Strings> entries_of(const Field &field) {
  std::vector<Strings> entries;
  for (size_t i = 1; i < field.lines.size(); ++i) {
    if (i == 1 || field.lines[i].find_first_not_of(' ') <= field.lines[1].find_first_not_of(' '))
      entries.emplace_back();
    entries.back().push_back(field.lines[i]);
  }
  return entries;
}

} // namespace culprit::reducer::mir
