#include "command/command_reducer.hpp"
#include "culprit/core/error.hpp"
#include "ir/module.hpp"
#include "search/shrink.hpp"
#include "session.hpp"

namespace culprit::reducer {
namespace {

/// Throws if the failure is not worth reducing: a parse error would shrink to a line of nonsense,
/// and an error that needs no input to an empty file.
void refuse_pointless_failure(FailureJudge &judge, const Task &task) {
  const Failed &first = judge.first_failure();
  std::string tool = tool_name(task.command.front());
  if (failed_to_parse(first) && task.good.empty())
    throw Error(
        "{} cannot parse the input, so it only fails in the parser: {}; mend it, or use the "
        "release that it was written for",
        tool, first.failure.message);
  if (first.failure.kind == Kind::error && judge.judge(0, "", nullptr).fails)
    throw Error("{} fails whatever its input, even on an empty file: {}; check the command", tool,
                first.failure.message);
}

/// Converts the bitcode input to text that still fails. As a last resort, makes the judge convert
/// each candidate back to bitcode.
std::string text_of_bitcode(FailureJudge &judge, const Task &task) {
  std::optional<std::string> ours = to_text(task.data);
  if (ours && judge.judge(0, *ours, nullptr).fails)
    return *ours;
  // Try the llvm-dis beside the tool, which prints the IR syntax that this release reads.
  if (fs::path twin = fs::canonical(task.command.front()).parent_path() / "llvm-dis";
      is_program(twin))
    if (std::optional<std::string> theirs =
            judge.output_of({twin, std::string(input_marker), "-o", "-"}, task.data);
        theirs && judge.judge(0, *theirs, nullptr).fails)
      return *theirs;
  judge.set_encoding([](const std::string &text) { return to_bitcode(text).value_or(""); });
  if (ours && judge.judge(0, *ours, nullptr).fails)
    return *ours;
  throw Error("the bitcode {}; turn it into text with the llvm-dis of the tool's own release, and "
              "reduce that",
              ours ? "no longer fails once it has been read and written again"
                   : "cannot be read by LLVM " LLVM_RELEASE);
}

/// Shrinks until plain runs confirm the result. Each time they do not, the judge gives up a
/// shortcut and the search rewinds.
void shrink_and_confirm(Engine &engine, FailureJudge &judge, const Clues &clues, Result &result) {
  auto confirm = [&](const std::string &text) { return judge.confirm(text); };
  for (shrink(engine, clues); !confirm(engine.text()); shrink(engine, clues)) {
    bool again = judge.take_more_care();
    engine.rewind(confirm);
    if (!again) {
      result.notes.emplace_back(
          "smaller inputs did not fail reliably, so the result is not minimal");
      return;
    }
  }
}

void run(Session &session, FailureJudge &judge, const Task &task) {
  Result &result = session.result;
  Clues clues = clues_for(judge.first_failure().failure, task.command);
  std::string text = is_bitcode(task.data) ? text_of_bitcode(judge, task) : task.data;
  Engine engine = session.start(text, judge);
  shrink_and_confirm(engine, judge, clues, result);

  // The IR is reduced before the command, so that the result also fails with the command as it was
  // given.
  if (std::optional<std::string> prepared = reduce_pipeline(judge, engine.text())) {
    result.command = judge.command();
    result.notes.emplace_back("the output is the IR as it reaches the failing pass");
    engine.restart(*prepared);
    shrink_and_confirm(engine, judge, clues, result);
  }
  Strings confirmed = result.command;
  reduce_flags(judge, engine.text());
  if (judge.command() != confirmed && !judge.confirm(engine.text()))
    judge.use_command(confirmed);
  result.command = judge.command();

  if (!task.good.empty()) {
    result.checked_on_good = judge.passes_on_good(engine.text());
    if (!result.checked_on_good)
      throw NoResult(
          "no part of the input was found that fails on {} and passes on the good tool {}",
          task.command.front(), task.good.string());
  }
  session.save(engine.text(), session.request.lit ? run_line_for(result.command) : "");
  if (session.request.output.extension() == ".bc") {
    judge.set_encoding(std::identity());
    if (!judge.confirm(read_file(session.request.output))) {
      replace_file(session.request.output, engine.text());
      result.notes.emplace_back(
          "the output is text, as the tool does not fail on our bitcode of it");
    }
  }
  result.flaky = !judge.flakiness().empty();
  if (result.flaky)
    result.notes.push_back(
        fmt::format("the input is flaky: it fails only sometimes, in {}", judge.flakiness()));
}

} // namespace

void reduce_failure(Session &session, const Task &task) {
  session.progress.status("running the input");
  FailureJudge judge(task, session.request, session.jobs);
  Result &result = session.result;
  result.signature = Signature(judge.first_failure().failure).text();
  result.command = task.command;
  refuse_pointless_failure(judge, task);
  session.progress.note("reducing: " + result.signature);
  try {
    run(session, judge, task);
  } catch (const Interrupted &) {
    result.tool_runs += judge.runs();
    throw;
  }
  result.tool_runs += judge.runs();
}

} // namespace culprit::reducer
