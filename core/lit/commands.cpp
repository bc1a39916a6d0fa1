#include "culprit/core/commands.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

#include <charconv>

namespace culprit {
namespace {

// These are Linux's signal numbers, whatever system reads the report.
constexpr int signal_abort = 6;
constexpr int signal_kill = 9;
constexpr int signal_segv = 11;
constexpr int signal_term = 15;

} // namespace

std::string_view next_word(std::string_view &line) {
  line = trim(line);
  size_t end = 0;
  for (char quote = 0; end < line.size() && (quote != 0 || line[end] != ' '); ++end)
    if (line[end] == quote)
      quote = 0;
    else if (quote == 0 && (line[end] == '"' || line[end] == '\''))
      quote = line[end];
  std::string_view word = line.substr(0, end);
  line.remove_prefix(end);
  return word;
}

void Commands::add(std::string_view line) {
  constexpr size_t most_tools = 16;
  bool wants_tool = true;
  for (std::string_view word = next_word(line); !word.empty(); word = next_word(line)) {
    if (word == "|" || word == "&&" || word == "||" || word.ends_with(';')) {
      wants_tool = true;
      continue;
    }
    if (!wants_tool)
      continue;
    std::string tool = tool_name(word);
    on_windows = on_windows || contains(word, ".exe") || contains(word, ".EXE");
    expects_error = expects_error || tool == "not";
    expects_crash = expects_crash || tool == "--crash";
    wants_tool = tool == "not" || tool == "env" || tool.starts_with('-') || has(word, '=');
    if (!wants_tool && tool != ":" && tools.size() < most_tools)
      tools.insert(tool);
  }
}

std::string Commands::only_tool() const {
  std::set<std::string> producers = tools;
  producers.erase("FileCheck");
  producers.erase("count");
  return producers.size() == 1 ? *producers.begin() : "";
}

std::optional<Failure> failure_of_status(std::string_view status) {
  std::int64_t code = 0;
  int base = consume(status, "0x") ? 16 : 10;
  std::from_chars(status.begin(), status.end(), code, base);
  // Windows exception codes are printed in hexadecimal, signed or unsigned.
  if (auto bits = static_cast<std::uint32_t>(code); bits >> 16U == 0xc000 || bits == 0x80000003)
    return Failure{.kind = Kind::crash};
  if (code > 128 && code < 160)
    code = 128 - code;
  if (code >= 0 || code <= -32)
    return std::nullopt;
  auto signal = static_cast<int>(-code);
  bool from_outside = signal <= 2 || signal == signal_kill || signal == signal_term;
  return Failure{.kind = from_outside ? Kind::infrastructure : Kind::crash, .signal = signal};
}

std::optional<Failure> failure_of_notice(std::string_view line) {
  static const Pattern notice(
      R"(^(?:\S+: line \d+: +\d+ |\d+ )?(Segmentation fault|Aborted|Abort trap|Killed|Bus error|)"
      R"(Illegal instruction|Trace/\w+ trap|Floating point exception))"
      R"((?:: \d+)?(?: +\(core dumped\).*|  .*)?$)");

  // For a pipeline the shell prints the process id before the notice, so skip it.
  std::string_view rest(std::ranges::find_if(line, [](char c) { return c > '9'; }), line.end());
  std::string cause;
  bool may_be =
      starts_with_any(rest, "Segm", "Abort", "Killed", "Bus", "Illegal", "Trace", "Floating") ||
      any_clause(line, [](std::string_view clause) { return clause.starts_with("line "); });
  if (!may_be || !matches(line, notice, &cause))
    return std::nullopt;
  if (cause == "Killed")
    return Failure{.kind = Kind::infrastructure, .signal = signal_kill};
  if (cause.starts_with("Abort"))
    return Failure{.kind = Kind::crash, .signal = signal_abort};
  return Failure{.kind = Kind::crash, .signal = cause.starts_with("Segm") ? signal_segv : 0};
}

Failure without_doubtful_facts(Failure failure) {
  static const Pattern stand_in(
      R"( Pass Manager$|^(?:module|cgscc|devirt|function|machine-function)[<(]|)"
      R"(^Verify generated machine code$)");
  if (matches(failure.pass, stand_in))
    failure.pass.clear();
  return failure;
}

} // namespace culprit
