#include "culprit/core/wrong_code.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/outputs.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit {
namespace {

constexpr size_t max_quoted_output = 80;

/// The C++ driver is slower to link, so it is used only for a program that has mangled names.
fs::path linker_for(std::string_view object) {
  Strings names =
      contains(object, {"\0_Z", 3}) ? Strings{"c++", "clang++"} : Strings{"cc", "clang"};
  for (const std::string &name : names)
    if (std::optional<fs::path> found = find_program(name))
      return *found;
  throw Error("llc's output is linked by `{}`, which is not on the PATH; install it",
              names.front());
}

} // namespace

std::string Behaviour::describe() const {
  std::string end = ending.how == Ending::How::exited ? fmt::format("exits with {}", ending.code)
                                                      : ending.describe();
  if (out.empty())
    return end;
  std::string_view text = trim(out);
  size_t skipped = text.size() - std::min(text.size(), max_quoted_output);
  return fmt::format("prints \"{}{}\" and {}", skipped > 0 ? "..." : "",
                     replace_all(text.substr(skipped), "\n", "\\n"), end);
}

bool makes_object(const Strings &command) {
  std::string tool = command.empty() ? "" : tool_name(command.front());
  if (!tool.starts_with("llc") && !tool.starts_with("opt"))
    throw Error("--wrong-code needs an opt or llc command; end the line with one, such as: "
                "-- opt -O2 @@");
  return tool.starts_with("llc");
}

Strings printing_program(const Strings &command) {
  Strings result = without_output_flags(command);
  if (makes_object(command))
    result.emplace_back("-filetype=obj");
  result.insert(result.end(), {"-o", "-"});
  return result;
}

Strings lli_command(const fs::path &lli) { return {lli, "-O0", std::string(input_marker)}; }

std::optional<Behaviour> behaviour_under_lli(ProcessResult run) {
  static const Pattern refusal(R"((?m)^(\S*lli[\w.-]*: |JIT session error|LLVM ERROR: ))");
  if (run.ending.how == Ending::How::not_started ||
      (!run.ending.succeeded() && matches(run.err, refusal)))
    return std::nullopt;
  return Behaviour{run.ending, std::move(run.out)};
}

std::optional<Behaviour> behaviour_of_object(std::string_view object, const Limits &limits,
                                             const Stop *stop) {
  TempDir scratch;
  write_file(scratch / "program.o", object);
  Command link{{linker_for(object), "-no-pie", "program.o", "-o", "program", "-lm"},
               scratch.path(),
               {{"TMPDIR", scratch.path()}}};
  if (!run_process(link, default_tool_limits, {.stop = stop}).ending.succeeded())
    return std::nullopt;
  ProcessResult run = run_process({{scratch / "program"}, scratch.path()}, limits, {.stop = stop});
  return Behaviour{run.ending, std::move(run.out)};
}

RunResult compare_behaviours(const Strings &command, const fs::path &input, const fs::path &lli,
                             const Limits &limits) {
  TempDir scratch;
  auto under_lli = [&](const fs::path &file) {
    return behaviour_under_lli(run_process(
        {with_input(lli_command(lli), file), scratch.path(), without_symbolizer()}, limits));
  };
  std::optional<Behaviour> right = under_lli(fs::absolute(input));
  if (!right || right->ending.how != Ending::How::exited)
    return CouldNotRun{right ? "the unoptimized program " + right->describe()
                             : "lli cannot run the unoptimized program"};
  ProcessResult compiled = run_process({with_input(printing_program(command), input)}, limits);
  if (!compiled.ending.succeeded())
    return interpret(command.front(), compiled.ending, compiled.err);
  write_file(scratch / "program.bc", compiled.out);
  std::optional<Behaviour> seen = makes_object(command) ? behaviour_of_object(compiled.out, limits)
                                                        : under_lli(scratch / "program.bc");
  if (!seen)
    return CouldNotRun{"the compiled program cannot be linked or loaded"};
  if (seen == right)
    return Passed{};
  return Failed{
      {.kind = Kind::mismatch, .tool = tool_name(command.front()), .message = "wrong code"},
      fmt::format("The compiled program {}. Unoptimized, it {}.\n", seen->describe(),
                  right->describe())};
}

} // namespace culprit
