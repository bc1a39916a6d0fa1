// Detects the kind of input and dispatches to the matching reduction.
#include "culprit/reducer/reducer.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/outputs.hpp"
#include "inputs/clang_crash.hpp"
#include "inputs/quoted.hpp"
#include "ir/module.hpp"
#include "session.hpp"

#include <sched.h>

namespace culprit::reducer {
namespace {

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores))
                                                         : 1;
}

void check_output(const Session &session) {
  const Request &request = session.request;
  session.protect(request.input, "the input itself");
  session.protect(request.good, "the good tool");
  for (const std::string &word : request.script)
    session.protect(word, "the script, or one of its arguments");
  if (!request.command.empty())
    session.protect(request.command.front(), "the tool");
  if (fs::is_directory(request.output))
    throw Error("the output {} is a folder; name a file", request.output.string());
  if (request.lit && request.output.extension() == ".bc")
    throw Error("a lit test is text, and {} would be bitcode; end its name in .ll",
                request.output.string());
}

struct ReplayedTest {
  lit::Test test;
  lit::Replay replay;
};

/// Throws NoResult unless the test has a failure to reduce.
ReplayedTest replay_test(Session &session, const std::string &text, const fs::path &file) {
  const Request &request = session.request;
  if (!contains(text, "RUN:"))
    throw Error("the input has no RUN line and shows no command, and none is given; end the line "
                "with one, such as: -- llc -O2 @@");
  auto parsed = lit::parse(text, request.allowed_tools);
  if (const auto *refusal = std::get_if<CouldNotRun>(&parsed))
    throw Error("{}; give the failing command after `--`", refusal->reason);
  const auto &test = std::get<lit::Test>(parsed);
  fs::path root =
      request.source_root.empty() ? fs::absolute(file).parent_path() : request.source_root;
  lit::Replay replay = lit::replay(test, {file, root, session.find_tools(test), request.features,
                                          request.limits, without_symbolizer()});
  ++session.result.tool_runs;
  if (!replay.first_failure)
    throw NoResult("the input does not fail: the test {}{}",
                   replay.code == lit::Replay::Code::xpass ? "is marked XFAIL, and passes"
                                                           : describe(replay.result),
                   test.run_lines.size() == 1
                       ? fmt::format(" with `{}`", trim(test.run_lines.front().text))
                       : "");
  if (replay.code == lit::Replay::Code::xfail && failed_to_parse(*replay.first_failure))
    throw NoResult(
        "the test is marked XFAIL, but it only fails in the parser, and so tests nothing: {}",
        replay.first_failure->failure.message);
  return {test, replay};
}

void reduce_test(Session &session, const std::string &text, const fs::path &file) {
  auto [test, replay] = replay_test(session, text, file);
  if (replay.first_failure->failure.kind == Kind::mismatch) {
    const Language &language = language_of(file, text, {});
    session.choose(language, extension_for(language, file));
    reduce_mismatch(session, text, test, replay);
    return;
  }
  if (!replay.invocation)
    throw Error("the failing command of `{}` does not run on one input file; give it after `--`",
                replay.run_line);
  Strings command = replay.invocation->argv;
  fs::path good = session.good_tool(command.front());
  command.front() = session.find_tool(command.front());
  // An earlier command of the RUN line may have turned the test into another language.
  const std::string &input = replay.invocation->input;
  fs::path name = input == text || !holds_ir(input) ? file : fs::path();
  const Language &language = language_of(holds_mir(input) ? fs::path() : name, input, command);
  reduce_failure(session, {&language, extension_for(language, name), input, command, good});
}

/// Reduces `data`, which is in `file`. `command` is empty if RUN lines or a script take its place.
void reduce_file(Session &session, const fs::path &file, std::string data, Strings command,
                 bool confined) {
  const Request &request = session.request;
  const Language &language = language_of(file, data, command);
  std::string extension = extension_for(language, file);
  session.has_summary = is_bitcode(data) && has_summary(data);
  if (!request.script.empty()) {
    session.choose(language, extension);
    reduce_by_script(session, file.filename(), data);
    return;
  }
  if (command.empty()) {
    reduce_test(session, data, file);
    return;
  }
  fs::path good = request.good;
  command.front() = session.find_tool(command.front());
  if (request.wrong_code) {
    if (&language != &ir_language)
      throw Error("--wrong-code takes IR, and the input is {}; make IR with `clang -O2 -Xclang "
                  "-disable-llvm-passes -S -emit-llvm`",
                  language.name);
    reduce_wrong_code(session, command, data);
    return;
  }
  Task task{&language, extension, std::move(data), command, good, confined};
  reduce_failure(session,
                 &language == &source_language ? task_from_source(session, task, file) : task);
}

/// Reduces the first of a text's readings that fails. If none does, the error is that of the first
/// one that could be run, or else of the first.
void reduce_quoted(Session &session, const std::vector<Quoted> &readings, const Strings &command) {
  std::exception_ptr first_error;
  bool has_run = false;
  for (const Quoted &quoted : readings) {
    TempDir scratch;
    write_file(scratch / quoted.name, quoted.text);
    try {
      if (!quoted.clang.empty() && !session.request.compiles_quoted_source)
        throw Error("the text's command is clang, which is not run here; use `culprit reduce`");
      reduce_file(session, scratch / quoted.name, quoted.text,
                  command.empty() ? with_outputs_discarded(quoted.clang) : command,
                  command.empty());
      return;
    } catch (const Error &error) {
      if (session.result.after.bytes > 0)
        throw;
      bool has_passed = dynamic_cast<const NoResult *>(&error) != nullptr;
      if (!first_error || (has_passed && !has_run))
        first_error = std::current_exception();
      has_run = has_run || has_passed;
    }
  }
  std::rethrow_exception(first_error);
}

void dispatch(Session &session) {
  const Request &request = session.request;
  Strings command = with_input_marker(with_outputs_discarded(request.command), request.input);
  if (!command.empty() || request.wrong_code)
    check_tool_command(command);
  if (!request.clang_arguments.empty()) {
    reduce_failure(session, task_from_clang_arguments(session));
    return;
  }
  std::string data = read_file(request.input);
  if (data.starts_with("\xEF\xBB\xBF"))
    data.erase(0, 3);
  bool has_judge = !command.empty() || !request.script.empty();
  if (std::optional<fs::path> script =
          has_judge ? std::nullopt : clang_crash_script(request.input)) {
    reduce_failure(session, task_from_clang_crash(session, *script));
    return;
  }
  std::vector<Quoted> readings =
      is_bitcode(data) ? std::vector<Quoted>() : read_quoted(data, request.input, !has_judge);
  if (!readings.empty()) {
    reduce_quoted(session, readings, command);
    return;
  }
  if (!has_judge && is_source_extension(request.input))
    throw Error("{} is source code, and clang's crash script is not beside it; end the line with "
                "the command, such as: -- clang -O2 -c @@",
                request.input.string());
  // A RUN line's tool tells MIR by its extension, which text from standard input lacks.
  TempDir scratch;
  fs::path file = request.input;
  if (!has_judge && !file.has_extension())
    write_file(file = scratch / ("input" + extension_for(language_of(file, data, {}), file)), data);
  reduce_file(session, file, std::move(data), command, false);
}

} // namespace

std::string Result::command_line(const fs::path &output) const {
  return run_line.empty() ? shell_line(with_input(command, output))
                          : replace_all(run_line, "%s", shell_line({output}));
}

Result reduce(const Request &request, Progress &progress) {
  Session session{request, progress, request.jobs != 0 ? request.jobs : usable_cores()};
  check_output(session);
  try {
    dispatch(session);
    session.result.finished = true;
  } catch (const Interrupted &) {
    if (session.result.after.bytes == 0)
      throw;
  } catch (const Error &) {
    // What was saved on the way has turned out not to be a result.
    if (std::error_code ignored; session.result.after.bytes > 0 &&
                                 fs::is_regular_file(fs::symlink_status(session.result.file)))
      fs::remove(session.result.file, ignored);
    throw;
  }
  return session.result;
}

std::optional<std::string> explain_quoted_test(std::string_view text, const Request &settings) {
  std::vector<Quoted> readings = read_quoted(text, "", false);
  if (readings.empty() || !readings.front().name.ends_with(".ll"))
    return std::nullopt;
  const std::string &ir = readings.front().text;
  // Commands from a report are never run, so the test is only parsed with llvm-as.
  TempDir scratch;
  write_file(scratch / "quoted.ll", ir);
  RunResult result =
      run_tool({{settings.installed_llvm / "llvm-as", scratch / "quoted.ll"}}, settings.limits);
  const auto *failed = std::get_if<Failed>(&result);
  if (failed == nullptr || !failed_to_parse(*failed))
    return "`culprit reduce` takes this text as it is, and runs the test's RUN lines";
  return fmt::format("it {}only fails in the parser of the installed LLVM: {}",
                     contains(ir, "XFAIL:") ? "is marked XFAIL, but " : "",
                     failed->failure.message);
}

} // namespace culprit::reducer
