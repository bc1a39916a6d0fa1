// Detects the kind of input and dispatches to the matching reduction.
#include "culprit/reducer/reducer.hpp"

#include "culprit/core/error.hpp"
#include "inputs/clang_crash.hpp"
#include "inputs/quoted.hpp"
#include "ir/module.hpp"
#include "judges/script_judge.hpp"
#include "search/shrink.hpp"
#include "session.hpp"

#include <sched.h>

namespace culprit::reducer {
namespace {

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores))
                                                         : 1;
}

void check_output(const Request &request) {
  std::error_code ignored;
  if (fs::equivalent(request.input, request.output, ignored))
    throw Error("the output {} is the input itself, which is never changed; name another file",
                request.output.string());
  if (fs::is_directory(request.output))
    throw Error("the output {} is a folder; name a file", request.output.string());
  if (request.lit && request.output.extension() == ".bc")
    throw Error("a lit test is text, and {} would be bitcode; end its name in .ll",
                request.output.string());
}

/// llc and llvm-mc recognize .mir and .s files by their extension, and other inputs by their
/// contents.
std::string candidate_name(const fs::path &input) {
  fs::path extension = input.extension();
  return extension == ".mir" || extension == ".s" ? "input" + extension.string() : "input.ll";
}

struct ReplayedTest {
  lit::Test test;
  lit::Replay replay;
};

/// Throws NoResult unless the test has a failure to reduce.
ReplayedTest replay_test(Session &session, const std::string &text, const fs::path &file) {
  const Request &request = session.request;
  if (!contains(text, "RUN:"))
    throw Error("the input has no RUN line, and no command is given; end the line with one, such "
                "as: -- llc -O2 @@");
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
    throw NoResult("the input does not fail: the test {}", replay.code == lit::Replay::Code::xpass
                                                               ? "is marked XFAIL, and passes"
                                                               : describe(replay.result));
  if (replay.code == lit::Replay::Code::xfail && failed_to_parse(*replay.first_failure))
    throw NoResult(
        "the test is marked XFAIL, but it only fails in the parser, and so tests nothing: {}",
        replay.first_failure->failure.message);
  return {test, replay};
}

void reduce_test(Session &session, const std::string &text, const fs::path &file) {
  auto [test, replay] = replay_test(session, text, file);
  if (replay.first_failure->failure.kind == Kind::mismatch) {
    reduce_mismatch(session, text, test, replay);
    return;
  }
  if (!replay.invocation)
    throw Error("the failing command of `{}` does not run on one input file; give it after `--`",
                replay.run_line);
  Strings command = replay.invocation->argv;
  fs::path good = session.good_tool(command.front());
  command.front() = session.find_tool(command.front());
  reduce_failure(session, {candidate_name(file), replay.invocation->input, command, good});
}

void reduce_by_script(Session &session, const std::string &data) {
  const Request &request = session.request;
  std::optional<std::string> text = is_bitcode(data) ? to_text(data) : data;
  if (!text)
    throw Error("the bitcode cannot be read by LLVM " LLVM_RELEASE
                "; turn it into text with the llvm-dis of its own release");
  ScriptJudge judge(request, candidate_name(request.input));
  if (!judge.judge(0, *text, nullptr).fails)
    throw NoResult("the input does not fail: {} exits with a status other than 0 on it",
                   request.script.front());
  Result &result = session.result;
  result.signature = "accepted by " + request.script.front();
  result.command = request.script;
  result.command.emplace_back(input_marker);
  Engine engine = session.start(*text, judge);
  shrink(engine, {});
  result.flaky = !judge.judge(0, engine.text(), nullptr).fails;
  if (result.flaky)
    result.notes.emplace_back("the script is flaky: it accepts the result only sometimes");
  result.tool_runs = judge.runs();
}

void dispatch(Session &session) {
  const Request &request = session.request;
  if (!request.command.empty())
    check_tool_command(request.command);
  if (!request.clang_arguments.empty()) {
    reduce_failure(session, task_from_clang_arguments(session));
    return;
  }
  std::string data = read_file(request.input);
  if (std::optional<fs::path> script = request.command.empty() && request.script.empty()
                                           ? clang_crash_script(request.input)
                                           : std::nullopt) {
    reduce_failure(session, task_from_clang_crash(session, *script));
    return;
  }
  if (data.starts_with("\xEF\xBB\xBF"))
    data.erase(0, 3);
  TempDir scratch;
  fs::path file = request.input;
  if (std::optional<std::string> ir = is_bitcode(data) ? std::nullopt : quoted_ir(data))
    write_file(file = scratch / "quoted.ll", data = *ir);

  if (!request.script.empty()) {
    reduce_by_script(session, data);
  } else if (request.command.empty()) {
    reduce_test(session, data, file);
  } else {
    Strings command = request.command;
    command.front() = session.find_tool(command.front());
    reduce_failure(session, {candidate_name(file), std::move(data), command, request.good, false});
  }
}

} // namespace

std::string Result::command_line(const fs::path &file) const {
  return run_line.empty() ? shell_line(with_input(command, file))
                          : replace_all(run_line, "%s", shell_line({file}));
}

Result reduce(const Request &request, Progress &progress) {
  check_output(request);
  Session session{request, progress, request.jobs != 0 ? request.jobs : usable_cores()};
  try {
    dispatch(session);
    session.result.finished = true;
  } catch (const Interrupted &) {
    if (session.result.after.bytes == 0)
      throw;
  }
  return session.result;
}

std::optional<std::string> explain_quoted_test(std::string_view text, const Request &settings) {
  std::optional<std::string> ir = quoted_ir(text);
  if (!ir)
    return std::nullopt;
  // Commands from a report are never run, so the test is only parsed with llvm-as.
  TempDir scratch;
  write_file(scratch / "quoted.ll", *ir);
  RunResult result =
      run_tool({{settings.installed_llvm / "llvm-as", scratch / "quoted.ll"}}, settings.limits);
  const auto *failed = std::get_if<Failed>(&result);
  if (failed == nullptr || !failed_to_parse(*failed))
    return "`culprit reduce` takes this text as it is, and runs the test's RUN lines";
  return fmt::format("it {}only fails in the parser of the installed LLVM: {}",
                     contains(*ir, "XFAIL:") ? "is marked XFAIL, but " : "",
                     failed->failure.message);
}

} // namespace culprit::reducer
