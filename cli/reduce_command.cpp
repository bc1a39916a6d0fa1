#include "cli/commands.hpp"

#include "culprit/core/error.hpp"
#include "job/job.hpp"
#include "triage/json.hpp"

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
  std::string text = fmt::format(
      "{}: {}, {} (from {}, {}), after {}{}\nfailure: {}\ncommand: {}\n", output.string(),
      counted(result.after.instructions, "instruction"), counted(result.after.bytes, "byte"),
      counted(result.before.instructions, "instruction"), counted(result.before.bytes, "byte"),
      counted(result.tool_runs, "tool run"), result.finished ? "" : "; not finished",
      result.signature, result.command_line(output));
  return result.difference.empty() ? text : text + "\n" + result.difference;
}

} // namespace

int reduce_command(const Arguments &arguments, const Config &config, Console &console) {
  reducer::Request request = job::reducer_settings(config.test);
  request.input = arguments.input;
  request.output = arguments.output;
  request.command = arguments.command;
  request.lit = arguments.lit;
  request.jobs = arguments.jobs;
  if (!arguments.good.empty())
    request.good = program(arguments.good, "the good tool");
  if (!arguments.script.empty()) {
    if (!arguments.command.empty() || !arguments.good.empty() || arguments.lit)
      throw Error(
          "--test decides by itself what fails, so it goes with no command, --good or --lit");
    request.script = arguments.script_arguments;
    request.script.insert(request.script.begin(), program(arguments.script, "the script"));
  }
  reducer::Result result = reducer::reduce(request, console);
  for (const std::string &note : result.notes)
    console.note(note);
  console.clear();
  print(arguments.json ? triage::to_json(result) : describe(result, request.output));
  return exit_result;
}

} // namespace culprit::cli
