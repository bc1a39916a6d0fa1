#include "inputs/quoted.hpp"

#include "culprit/core/outputs.hpp"
#include "culprit/core/pattern.hpp"
#include "inputs/quoted_commands.hpp"
#include "language.hpp"

#include <fmt/core.h>

namespace culprit::reducer {
namespace {

using Lines = std::vector<std::string_view>;

/// Each reading that does not fail costs the runs that tell a flaky failure from none.
constexpr size_t max_readings = 8;

struct Block {
  std::string tag; ///< the language that a fence names
  Lines lines;
};

std::string joined(const Lines &lines) {
  std::string text;
  for (std::string_view line : lines)
    text.append(line).append("\n");
  return text;
}

/// The new side of each hunk.
std::vector<Block> hunks_in(const Lines &lines) {
  std::vector<Block> hunks;
  bool inside = false;
  for (std::string_view line : lines)
    if (inside && (line.empty() || line.starts_with('+') || line.starts_with(' '))) {
      hunks.back().lines.push_back(line.substr(line.empty() ? 0 : 1));
    } else if (!line.starts_with('\\') && (!line.starts_with('-') || line.starts_with("---"))) {
      inside = line.starts_with("@@ -");
      if (inside)
        hunks.emplace_back();
    }
  return hunks;
}

/// The fenced blocks, without the margin that a list or a quotation gives them.
std::vector<Block> fences_in(const Lines &lines) {
  static const Pattern opening(R"(^([\s>]*)(?:[^`]*: *)?(```+|~~~+) *([\w+]*)[^`]*$)");
  std::vector<Block> blocks;
  std::string margin;
  std::string fence;
  for (std::string_view line : lines) {
    if (std::string tag; fence.empty()) {
      if (matches(line, opening, &margin, &fence, &tag))
        blocks.push_back({lower(tag)});
      continue;
    }
    line.remove_prefix(static_cast<size_t>(std::ranges::mismatch(line, margin).in1 - line.begin()));
    // People also close a fence at the end of its last line.
    size_t end = trim(line).starts_with(fence) || trim(line).ends_with(fence) ? line.find(fence)
                                                                              : line.size();
    if (end == line.size() || !trim(line.substr(0, end)).empty())
      blocks.back().lines.push_back(line.substr(0, end));
    if (end != line.size())
      fence.clear();
  }
  return blocks;
}

bool is_prompt(std::string_view line) {
  static const Pattern prompt(
      R"(^((\(\S+\) )?(\[[^\]]*@[^\]]*\]|[\w.-]+@[\w.-]+(:[^$#]*| \S+ )?|~[\w/.-]* ?)[$#%>]|)"
      R"((\[\d+\] ?)?[$%>]|PS [^>]*>|\xE2\x9E\x9C|\xE2\x9D\xAF)( |$))");
  return matches(line, prompt);
}

/// Splits the copy of a terminal into what each command has printed.
std::vector<Block> split_at_prompts(const Block &block) {
  std::vector<Block> parts{{block.tag}};
  for (std::string_view line : block.lines)
    if (is_prompt(line) || line == "EOF")
      parts.push_back({block.tag});
    else
      parts.back().lines.push_back(line);
  return parts;
}

/// The lines from the first that is IR, up to the first outside a function that is not.
std::string ir_in(const Lines &lines) {
  static const Pattern entity(
      R"(^\s*(;|(define|declare)(\s|$)|(attributes #|target \w+ =|source_filename|module asm)|[@%!$^]\S* ?=|[@%$]"))");
  static const Pattern continuation(R"(^(\s|$|[@{}\]),#]|personality|uselistorder))");
  Lines kept;
  long depth = 0;
  for (std::string_view line : lines) {
    bool fits =
        matches(line, entity) || (!kept.empty() && (depth > 0 || matches(line, continuation)));
    if (!fits && holds_ir(joined(kept)))
      break;
    if (!fits) {
      kept.clear();
      continue;
    }
    kept.push_back(line);
    static const Pattern not_code(R"("[^"]*"|;.*)");
    std::string code = rewritten(std::string(line), not_code, "");
    depth += std::ranges::count(code, '{') - std::ranges::count(code, '}');
  }
  return joined(kept);
}

/// The lines from the first of a YAML document, up to the first that cannot be part of one.
std::string mir_in(const Lines &lines) {
  static const Pattern first(R"(^(#|---|name:))");
  static const Pattern further(R"(^(\s|$|#|---|\.\.\.|[a-z]\w*:( |$)))");
  auto begin =
      std::ranges::find_if(lines, [](std::string_view line) { return matches(line, first); });
  auto end = std::find_if(begin, lines.end(), [](std::string_view line) {
    return !matches(line, further) || contains(line, "error: ");
  });
  return joined({begin, end});
}

/// The extension for a block of C or C++; empty if it is neither.
std::string source_extension_of(const Block &block, const std::string &text) {
  static const Pattern code(R"((?m)^\s*#\s*(include|pragma) |\)\s*\{|\w.*;\s*$)");
  static const Pattern output(
      R"((?m)Stack dump:|^\s*#\d+ 0x|: (error|warning): |^\s*\.(text|globl)\b)");
  static const Pattern cxx(R"(\b(template|namespace|class|typename|constexpr|operator)\b|::)");
  if (block.tag == "c")
    return ".c";
  if (has(Strings{"cpp", "c++", "cxx", "cc"}, block.tag))
    return ".cpp";
  if (!matches(text, code) || matches(text, output))
    return "";
  return matches(text, cxx) ? ".cpp" : ".c";
}

/// The inputs that the blocks hold. IR and MIR come first, as they are usually made from the
/// source.
std::vector<Quoted> inputs_in(const std::vector<Block> &blocks) {
  std::vector<Quoted> inputs;
  for (const Block &whole : blocks)
    for (const Block &block : split_at_prompts(whole)) {
      std::string text = joined(block.lines);
      if (holds_mir(text))
        inputs.push_back({"quoted.mir", mir_in(block.lines)});
      else if (holds_ir(text))
        inputs.push_back({"quoted.ll", ir_in(block.lines)});
      else if (std::string extension = source_extension_of(block, text);
               !extension.empty() && !trim(text).empty())
        inputs.push_back({"quoted" + extension, text});
    }
  std::ranges::stable_partition(
      inputs, [](const Quoted &input) { return !is_source_extension(input.name); });
  return inputs;
}

/// The input with the command; nothing if that command cannot read it.
std::optional<Quoted> with_command(Quoted input, const QuotedCommand &command) {
  bool is_mir = input.name.ends_with(".mir");
  if (is_c_compiler(command.words)) {
    if (is_mir || (!command.extension.empty() && is_source_extension("input" + command.extension) !=
                                                     is_source_extension(input.name)))
      return std::nullopt;
    if (is_source_extension("input" + command.extension))
      input.name = "quoted" + command.extension;
    input.clang = command.words;
    return input;
  }
  if (is_source_extension(input.name))
    return std::nullopt;
  input.text = fmt::format("{} RUN: {}\n{}", is_mir ? "#" : ";", command.run_line, input.text);
  return input;
}

} // namespace

std::vector<Quoted> read_quoted(std::string_view text, const fs::path &file, bool needs_command) {
  const Language &language = language_of(file, "", {});
  bool is_code = &language != &ir_language || is_ir_extension(file);
  // A file of code may be huge, so it is split into lines only if there is a reason to.
  bool has_blocks = contains(text, "```") || contains(text, "~~~") || contains(text, "@@ -");
  if (is_code && !has_blocks && (!needs_command || contains(text, "RUN:")))
    return {};
  Lines lines = lines_of(text);
  std::vector<Quoted> inputs = inputs_in(hunks_in(lines));
  if (inputs.empty())
    inputs = inputs_in(fences_in(lines));
  if (inputs.empty() && !is_code &&
      (file.extension() == ".md" || std::ranges::any_of(lines, is_prompt)))
    inputs = inputs_in({{"", lines}});
  if (inputs.empty() && needs_command && !contains(text, "RUN:") &&
      (is_code || holds_ir(text) || holds_mir(text)))
    inputs = {{"quoted" + extension_for(language_of(file, text, {}), file), std::string(text)}};
  else if (!needs_command)
    return inputs;

  std::vector<QuotedCommand> commands = commands_in(text);
  std::vector<Quoted> readings;
  for (const Quoted &input : inputs) {
    if (contains(input.text, "RUN:") && !is_source_extension(input.name))
      readings.push_back(input);
    else
      for (const QuotedCommand &command : commands)
        if (std::optional<Quoted> reading =
                readings.size() < max_readings ? with_command(input, command) : std::nullopt)
          readings.push_back(*reading);
  }
  // The input alone leads to the error that asks for a command.
  if (readings.empty() && !inputs.empty() && inputs.front().text != text)
    readings.push_back(inputs.front());
  return readings;
}

} // namespace culprit::reducer
