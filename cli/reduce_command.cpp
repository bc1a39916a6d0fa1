#include "cli/commands.hpp"

#include "culprit/core/error.hpp"
#include "job/job.hpp"
#include "triage/json.hpp"

#include <unistd.h>

namespace culprit::cli {
namespace {

fs::path program(const std::string &name, std::string_view role) {
  if (std::optional<fs::path> found = find_program(name))
    return *found;
  if (is_program(name))
    return fs::absolute(name);
  throw Error("{} '{}' is missing or not executable; give its path, or `chmod +x` it", role, name);
}

std::string describe(const reducer::Result &result, const fs::path &output) {
  auto size = [&](reducer::Size one) {
    bool has_instructions = result.language.ends_with("IR");
    return (has_instructions ? counted(one.instructions, "instruction") + ", " : "") +
           counted(one.bytes, "byte");
  };
  std::string text =
      fmt::format("{}: {} (from {}), after {}{}\nfailure: {}\n", output.string(),
                  size(result.after), size(result.before), counted(result.tool_runs, "tool run"),
                  result.finished ? "" : "; not finished", result.signature);
  if (!result.pass.empty())
    text += fmt::format("pass: {}\n", result.pass);
  text += fmt::format("command: {}\n", result.command_line(output));
  return result.difference.empty() ? text : text + "\n" + result.difference;
}

} // namespace

int reduce_command(const Arguments &arguments, const Config &config, Console &console) {
  reducer::Request request = job::reducer_settings(config.test);
  request.input = arguments.input;
  request.output = arguments.output;
  request.command = arguments.command;
  request.lit = arguments.lit;
  request.wrong_code = arguments.wrong_code;
  request.compiles_quoted_source = true;
  TempDir scratch;
  if (arguments.input == "-")
    write_file(request.input = scratch / "stdin", read_file("/dev/stdin"));
  bool to_stdout = arguments.output == "-";
  if (to_stdout && arguments.json)
    throw Error("`-o -` and --json both need standard output; name a file with -o");
  if (to_stdout) {
    request.output = scratch / "reproducer";
    request.chooses_extension = true;
  }
  request.jobs = arguments.jobs;
  if (!arguments.good.empty())
    request.good = program(arguments.good, "the good tool");
  if (!arguments.script.empty()) {
    if (!arguments.command.empty() || !arguments.good.empty() || arguments.lit ||
        arguments.wrong_code)
      throw Error("--test decides by itself what fails, so it goes with no command, --good, --lit "
                  "or --wrong-code");
    request.script = arguments.script_arguments;
    request.script.insert(request.script.begin(), program(arguments.script, "the script"));
  }
  reducer::Result result = reducer::reduce(request, console);
  for (const std::string &note : result.notes)
    console.note(note);
  if (to_stdout)
    console.note(trim(describe(result, result.file.filename())));
  console.clear();
  // The reproducer goes out byte for byte, as it may hold a control character in a string.
  if (!to_stdout)
    print(arguments.json ? triage::to_json(result) : describe(result, request.output));
  else if (!write_all(STDOUT_FILENO, read_file(result.file)))
    throw Error("cannot write to standard output: {}", last_error());
  return exit_result;
}

} // namespace culprit::cli
