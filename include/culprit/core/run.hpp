// What one run of a test or a tool shows.
#pragma once

#include "culprit/core/failure.hpp"
#include "culprit/core/process.hpp"
#include "culprit/core/signature.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace culprit {

struct Passed {};
struct Failed {
  Failure failure;
  std::string output; ///< what the failing tool printed
};
/// No evidence either way.
struct CouldNotRun {
  std::string reason;
  bool is_disabled = false; ///< the test is unsupported, or fails as its XFAIL expects
};
using RunResult = std::variant<Passed, Failed, CouldNotRun>;

enum class Outcome : std::uint8_t { same_failure, pass, different_failure, could_not_run };

Outcome outcome_of(const RunResult &result, const Signature &expected);
/// "passes", "fails (...)" or "cannot be run: ...".
std::string describe(const RunResult &result);

/// Reads the run of `tool` that ended so and printed `errors`.
RunResult interpret(std::string_view tool, Ending ending, std::string_view errors);

/// The program behind each tool's name.
using Toolbox = std::map<std::string, fs::path, std::less<>>;

/// In a tool's argument list, this stands for the input file.
inline constexpr std::string_view input_marker = "@@";

/// Throws an Error unless `argv` names a tool and has an `input_marker`.
void check_tool_command(const Strings &argv);
Strings with_input(Strings argv, const fs::path &input);
/// Symbolizing a stack trace takes several times as long as the crash before it.
Environment without_symbolizer();
RunResult run_tool(const Command &command, const Limits &limits, const Stop *stop = nullptr);

} // namespace culprit
