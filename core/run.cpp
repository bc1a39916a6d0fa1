#include "culprit/core/run.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/machine_fault.hpp"

#include <csignal>

namespace culprit {
namespace {

/// Signals that come from outside, and so say nothing about the tool.
bool is_external(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

} // namespace

Outcome outcome_of(const RunResult &result, const Signature &expected) {
  if (const auto *failed = std::get_if<Failed>(&result))
    return expected.matches(Signature(failed->failure)) ? Outcome::same_failure
                                                        : Outcome::different_failure;
  return std::holds_alternative<Passed>(result) ? Outcome::pass : Outcome::could_not_run;
}

std::string describe(const RunResult &result) {
  return std::visit(
      Overloaded{[](const Passed &) { return std::string("passes"); },
                 [](const Failed &run) { return "fails (" + Signature(run.failure).text() + ")"; },
                 [](const CouldNotRun &run) { return "cannot be run: " + run.reason; }},
      result);
}

RunResult interpret(std::string_view tool, Ending ending, std::string_view errors) {
  using enum Ending::How;
  if (ending.succeeded())
    return Passed{};
  std::string name = tool_name(tool);
  bool ran = ending.how == exited || ending.how == timed_out ||
             (ending.how == signalled && !is_external(ending.code));
  if (!ran)
    return CouldNotRun{name + " " + ending.describe()};
  // A shell or the dynamic loader exits with 126 or 127 when it cannot start the real tool.
  if (ending.how == exited && (ending.code == 126 || ending.code == 127))
    return CouldNotRun{fmt::format("{} did not start: {}", name, last_lines(errors, 1))};
  if (std::optional<std::string> fault = find_machine_fault(errors, {MachineFault::disk}))
    return CouldNotRun{fmt::format("{} found the disk full: {}", name, *fault)};

  Failure failure = read_failure(errors).value_or(Failure{});
  bool crashed = failure.kind == Kind::crash || failure.kind == Kind::sanitizer;
  // A wrapper script reports its tool's signal as 128 + n.
  int signal = ending.how == signalled ? ending.code : 0;
  if (ending.how == exited && ending.code > 128 && ending.code < 128 + SIGSYS)
    signal = ending.code - 128;
  if (is_external(signal))
    return CouldNotRun{name + " " + Ending{signalled, signal}.describe()};

  if (ending.how == timed_out)
    failure = {.kind = Kind::timeout, .pass = failure.pass, .function = failure.function};
  else if (signal != 0 && !crashed)
    failure = {.kind = Kind::crash};
  else if (failure.kind == Kind::unknown)
    failure = {.kind = Kind::error,
               .message = std::string(trim(errors).empty() ? ending.describe()
                                                           : lines_of(trim(errors)).front())};
  failure.signal = signal;
  failure.tool = name;
  return Failed{failure, std::string(errors)};
}

void check_tool_command(const Strings &argv) {
  auto has_marker = [](const std::string &argument) { return contains(argument, input_marker); };
  if (argv.empty())
    throw Error("no command is given; end the line with one, such as: -- llc -O2 @@");
  if (std::none_of(argv.begin() + 1, argv.end(), has_marker))
    throw Error("the command `{}` has no @@; put @@ where the input file goes", shell_line(argv));
}

Strings with_input(Strings argv, const fs::path &input) {
  for (size_t i = 1; i < argv.size(); ++i)
    argv[i] = replace_all(argv[i], input_marker, input.native());
  return argv;
}

Environment without_symbolizer() { return {{"LLVM_DISABLE_SYMBOLIZATION", "1"}}; }

RunResult run_tool(const Command &command, const Limits &limits, const Stop *stop) {
  ProcessResult result = run_process(command, limits, {.stop = stop});
  return interpret(command.argv[0], result.ending, result.err);
}

} // namespace culprit
