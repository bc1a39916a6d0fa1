#include "culprit/core/failure.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/sieve.hpp"

namespace culprit {

std::optional<std::string> build_only_error_in(std::string_view line) {
  static const Pattern error(R"(: (?:fatal |Command line )?error ((?:C|D|LNK)\d+ ?: .*)|)"
                             R"(((?:undefined reference to|multiple definition of) [`'].*|)"
                             R"(^CMake Error.*|^Undefined symbols for architecture.*))");
  static const Pattern in_source(R"(\.(?:cpp|h|inc|def|td):\d+:\d+: (?:fatal )?error: (.*))");
  auto is_error = [](std::string_view clause) {
    return starts_with_any(clause, "error", "fatal", "Command", "undefined", "multiple");
  };
  if (!starts_with_any(line, "CMake", "Undefined") && !any_clause(line, is_error))
    return std::nullopt;
  std::string message;
  std::string other;
  if (!matches(line, error, &message, &other) && !matches(line, in_source, &message))
    return std::nullopt;
  return std::string(trim(message + other));
}

std::optional<std::string> build_error_in(std::string_view line) {
  static const Pattern error(R"((?:^|: )(?:fatal )?error: (.*))");
  if (std::string message; contains(line, "error: ") && matches(line, error, &message))
    return std::string(trim(message));
  return build_only_error_in(line);
}

std::optional<Failure> build_failure_in(std::string_view line) {
  static const Pattern place(R"(([^\s/\\:(]+)(?::|\()(\d{1,9})(?:[:,]\d+)?\)?: (?:fatal )?error)");
  std::optional<std::string> message = build_error_in(line);
  if (!message)
    return std::nullopt;
  Failure failure{.kind = Kind::build, .message = *message};
  matches(line, place, &failure.file, &failure.check_line);
  return failure;
}

std::string first_build_error(std::string_view log) {
  for (std::string_view line : lines_of(log))
    if (std::optional<std::string> message = build_error_in(line))
      return *message;
  return std::string(last_lines(log, 1));
}

std::string whole_build_error(std::string_view log) {
  constexpr size_t most_bytes = 1500;
  static const Pattern blanks(R"(\s+)");
  std::vector<std::string_view> lines = lines_of(log);
  auto line = std::ranges::find_if(
      lines, [](std::string_view text) { return build_error_in(text).has_value(); });
  if (line == lines.end())
    return std::string(last_lines(log, 1));
  std::string error(*line);
  // CMake indents its message under the heading, and lld adds lines that begin with `>>>`.
  bool is_cmakes = error.starts_with("CMake Error");
  for (++line; line != lines.end() && error.size() < most_bytes &&
               (is_cmakes ? line->empty() || line->starts_with(' ') : line->starts_with(">>> "));
       ++line)
    error.append(" ").append(*line);
  return std::string(trim(rewritten(error, blanks, " ")));
}

} // namespace culprit
