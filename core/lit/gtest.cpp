#include "culprit/core/transcript.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit::lit {
namespace {

/// Returns the message of the first failed expectation, without the actual values, which can vary
/// with the compiler.
std::optional<std::string> failed_expectation(std::string_view output) {
  static const Pattern heading(R"(^(?:\S.*: Failure$|\S.*\(\d+\): error: (.*)))");
  static const Pattern value(R"(^(?:Which is|Actual): )");
  constexpr size_t most_lines = 3;
  std::optional<Strings> lines;
  for (std::string_view raw : lines_of(output)) {
    std::string_view line = trim(raw);
    if (std::string first; !lines && matches(line, heading, &first))
      lines = first.empty() ? Strings() : Strings{first};
    else if (lines && (line.empty() || line.starts_with("[ ") || lines->size() == most_lines ||
                       matches(line, heading)))
      break;
    else if (lines && !matches(line, value))
      lines->emplace_back(line.substr(0, line.find(", actual: ")));
  }
  return lines ? std::optional(join(*lines, " ")) : std::nullopt;
}

} // namespace

RunResult interpret_gtest(std::string_view program, Ending ending, std::string_view output) {
  static const Pattern passed(R"((?m)^\[  PASSED  \] [1-9])");
  RunResult result = interpret(program, ending, output);
  if (std::holds_alternative<Passed>(result) && !matches(output, passed))
    return CouldNotRun{contains(output, "[  SKIPPED ]") ? "it skips itself here"
                                                        : "its program has no such case"};
  auto *failed = std::get_if<Failed>(&result);
  if (failed != nullptr && ending == Ending{Ending::How::exited, 1} &&
      contains(output, "[  FAILED  ]"))
    if (std::optional<std::string> message = failed_expectation(output))
      failed->failure = {.kind = Kind::error, .tool = tool_name(program), .message = *message};
  return result;
}

} // namespace culprit::lit
