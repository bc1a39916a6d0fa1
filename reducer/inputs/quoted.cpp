#include "inputs/quoted.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/text.hpp"

namespace culprit::reducer {
namespace {

using Lines = std::vector<std::string_view>;

bool holds_ir(std::string_view text) {
  static const Pattern definition(R"((?m)^\s*(define\s.*@|@\S+ = ))");
  return matches(text, definition);
}

std::optional<std::string> from_hunk(const Lines &lines) {
  std::string text;
  bool inside = false;
  for (std::string_view line : lines) {
    bool is_header = line.starts_with("@@ -");
    if (inside && (line.empty() || line.starts_with('+') || line.starts_with(' ')))
      text.append(line.substr(line.empty() ? 0 : 1)).append("\n");
    else if (!line.starts_with('\\') && (!line.starts_with('-') || line.starts_with("---")))
      inside = is_header;
    if (!inside && holds_ir(text))
      break;
    if (!inside)
      text.clear();
  }
  return holds_ir(text) ? std::optional(text) : std::nullopt;
}

std::optional<std::string> from_fence(const Lines &lines) {
  static const Pattern opening(R"(^\s*(```+|~~~+)[^`]*$)");
  std::string fence;
  std::string text;
  for (std::string_view line : lines) {
    if (fence.empty()) {
      matches(line, opening, &fence);
    } else if (!trim(line).starts_with(fence)) {
      text.append(line).append("\n");
    } else if (holds_ir(text)) {
      break;
    } else {
      fence.clear();
      text.clear();
    }
  }
  return holds_ir(text) ? std::optional(text) : std::nullopt;
}

std::string run_line_in(const Lines &lines) {
  static const Pattern command(
      R"((?:^\s*(?:[$%>] )?|`|Program arguments: )(?:[\w./~-]*/)?(llc|opt)(?:-\d+)?( [^`]*))");
  static const Pattern file(R"((< *)?[^\s<]+\.(ll|bc)\b)");
  static const Pattern output(R"( (-o[ =]|> *)\S+)");
  for (std::string_view line : lines) {
    std::string tool;
    std::string arguments;
    if (!matches(line, command, &tool, &arguments) ||
        (!contains(arguments, " -") && !matches(arguments, file)))
      continue;
    arguments = rewritten(rewritten(arguments, output, ""), file, "");
    return "; RUN: " + tool + replace_all(arguments, "%", "%%") + " %s -o /dev/null\n";
  }
  return "";
}

} // namespace

std::optional<std::string> quoted_ir(std::string_view text) {
  if (!contains(text, "```") && !contains(text, "~~~") && !contains(text, "@@ -"))
    return std::nullopt;
  Lines lines = lines_of(text);
  std::optional<std::string> ir = from_hunk(lines);
  if (!ir)
    ir = from_fence(lines);
  return ir && !contains(*ir, "RUN:") ? run_line_in(lines) + *ir : ir;
}

} // namespace culprit::reducer
