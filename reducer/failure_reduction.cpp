#include "command/command_reducer.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/outputs.hpp"
#include "culprit/core/pattern.hpp"
#include "ir/module.hpp"
#include "lit_test/lit_test.hpp"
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
  // An excerpt in a bug report often lacks a header or a declaration.
  if (first.failure.kind == Kind::error && task.confined && is_c_compiler(task.command) &&
      task.good.empty() && !contains(first.output, "error in backend"))
    throw NoResult("{} does not crash on the quoted code, but rejects it: {}; to reduce that "
                   "error, give the command after `--`",
                   tool, first.failure.message);
  if (first.failure.kind == Kind::error && judge.judge(0, "", nullptr).fails)
    throw Error("{} fails whatever its input, even on an empty file: {}; check the command", tool,
                first.failure.message);
}

/// Keeps candidates valid, and throws if the verifier rejects the input itself. With a good tool
/// that is a failure like any other, as it may be the verifier that has changed.
void require_valid_input(FailureJudge &judge, const Task &task) {
  static const Pattern broken_input(
      R"(input module (is broken|cannot be verified)|does not verify|invalid LLVM IR input)");
  const Failed &first = judge.first_failure();
  std::optional<Failed> objection =
      matches(first.output, broken_input) ? std::optional(first) : std::nullopt;
  if (!objection && task.language->validators != nullptr && !is_bitcode(task.data))
    for (const Strings &validator : task.language->validators(task.command, first))
      if (objection = judge.require(validator); !objection)
        break;
  // A compiler has to diagnose invalid source, and not crash on it.
  if (objection && task.good.empty() && task.language != &source_language)
    throw Error("the input is not valid {}, so the tool is right to stop: {}; mend it, or reduce "
                "the step that has made it",
                task.language->name,
                first.failure.message.empty() ? objection->failure.message : first.failure.message);
}

/// Converts the bitcode input to text that still fails. As a last resort, makes the judge convert
/// each candidate back to bitcode.
std::string text_of_bitcode(Session &session, FailureJudge &judge, const Task &task) {
  std::optional<std::string> ours = to_text(task.data);
  if (ours && judge.judge(0, *ours, nullptr).fails)
    return *ours;
  // Try the llvm-dis beside the tool, which prints the IR syntax that this release reads.
  if (fs::path twin = tool_beside(task.command.front(), "llvm-dis"); !twin.empty())
    if (std::optional<std::string> theirs =
            judge.output_of({twin, std::string(input_marker), "-o", "-"}, task.data);
        theirs && judge.judge(0, *theirs, nullptr).fails)
      return *theirs;
  if (ours && session.result.file.extension() != ".bc")
    throw Error("the input fails as bitcode, but not as text; end the output's name in .bc");
  judge.set_encoding([&](const std::string &text) { return session.encoded(text); });
  if (ours && judge.judge(0, *ours, nullptr).fails)
    return *ours;
  throw Error("the bitcode {}; turn it into text with the llvm-dis of the tool's own release, and "
              "reduce that",
              ours ? "no longer fails once it has been read and written again"
                   : "cannot be read by LLVM " LLVM_RELEASE);
}

/// Shrinks the text, and then the command. The text comes first, so that the result also fails with
/// the command as it was given.
void shrink(Session &session, Engine &engine, FailureJudge &judge, const Clues &clues) {
  session.language->shrink(engine, clues);
  if (std::optional<std::string> prepared = reduce_pipeline(judge, engine.text())) {
    if (!judge.confirm(*prepared))
      return;
    session.result.command = judge.command();
    add_new(session.result.notes, {"the output is the IR as it reaches the failing pass"});
    engine.restart(*prepared);
    session.language->shrink(engine, clues);
  }
  reduce_flags(judge, engine.text());
}

/// Shrinks until plain runs confirm the result. Each time they do not, the judge gives up a
/// shortcut and the search rewinds.
void shrink_and_confirm(Session &session, Engine &engine, FailureJudge &judge, const Clues &clues) {
  auto confirm = [&](const std::string &text) { return judge.confirm(text); };
  for (shrink(session, engine, judge, clues); !confirm(engine.text());
       shrink(session, engine, judge, clues)) {
    if (judge.command() != session.result.command) {
      judge.use_command(session.result.command);
      if (confirm(engine.text()))
        return;
    }
    bool again = judge.take_more_care();
    engine.rewind(confirm);
    if (!again) {
      session.result.notes.emplace_back(
          "smaller inputs did not fail reliably, so the result is not minimal");
      return;
    }
  }
}

/// Writes the result in the form that was asked for, once that very file has been seen to fail.
void deliver(Session &session, FailureJudge &judge, const Task &task, const std::string &text) {
  Result &result = session.result;
  auto fails = [&](const Strings &command, const std::string &data) {
    return judge.fails_on_file(result.file, data, command);
  };
  if (add_lit_test(session,
                   {text, result.command, task.good, judge, judge.first_failure().failure, fails}))
    return;
  std::string data = session.encoded(text);
  if (data != text && !fails(result.command, data)) {
    data = text;
    result.notes.emplace_back("the output is text, as the tool does not fail on our bitcode of it");
  }
  if (data == text && result.file.extension() != task.extension && !fails(result.command, data))
    throw NoResult("the result does not fail under the name {}; end it in {}",
                   result.file.filename().string(), task.extension);
  session.write(data, text);
}

void run(Session &session, FailureJudge &judge, const Task &task) {
  Result &result = session.result;
  std::string text = is_bitcode(task.data) ? text_of_bitcode(session, judge, task) : task.data;
  if (fs::path extension = result.file.extension();
      extension != task.extension && extension != ".bc" &&
      !judge.fails_on_file(result.file, text, task.command))
    throw Error("{} takes a file named {} for something else than {}; end the output's name in {}",
                tool_name(task.command.front()), result.file.filename().string(),
                task.language->name, task.extension);
  Engine engine = session.start(text, judge);
  Clues clues = clues_for(judge.first_failure().failure, task.command);
  clues.extension = task.extension;
  shrink_and_confirm(session, engine, judge, clues);
  result.command = judge.command();
  session.take_notes(engine);
  if (!task.good.empty()) {
    result.checked_on_good = judge.passes_on_good(engine.text());
    if (!result.checked_on_good)
      throw NoResult(
          "no part of the input was found that fails on {} and passes on the good tool {}",
          task.command.front(), task.good.string());
  }
  deliver(session, judge, task, engine.text());
  result.flaky = !judge.flakiness().empty();
  if (result.flaky)
    result.notes.push_back(
        fmt::format("the input is flaky: it fails only sometimes, in {}", judge.flakiness()));
}

} // namespace

void reduce_failure(Session &session, const Task &task) {
  session.choose(*task.language, task.extension);
  session.progress.status("running the input");
  FailureJudge judge(task, session.request, session.jobs);
  Result &result = session.result;
  result.signature = Signature(judge.first_failure().failure).text();
  result.command = task.command;
  refuse_pointless_failure(judge, task);
  require_valid_input(judge, task);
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
