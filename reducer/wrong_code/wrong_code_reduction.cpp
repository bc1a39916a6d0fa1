// Reduces a miscompiled program, and then goes on with only the guilty pass and the IR that it
// gets.
#include "culprit/core/error.hpp"
#include "ir/module.hpp"
#include "lit_test/lit_test.hpp"
#include "wrong_code/guilty_pass.hpp"
#include "wrong_code/program_passes.hpp"

namespace culprit::reducer {
namespace {

class WrongCodeReduction {
public:
  WrongCodeReduction(Session &session, const Strings &command, const std::string &text)
      : session_(session), result_(session.result), command_(command),
        judge_(session, command, text), engine_(session.start(text, judge_)) {}

  void run() {
    result_.command = command_;
    describe();
    session_.progress.note("reducing: " + result_.signature);
    const std::string input = engine_.text();
    shrink();
    if (narrow_to_pass(input))
      shrink();
    describe();
    session_.take_notes(engine_);
    const std::string &text = engine_.text();
    if (std::string doubt =
            doubt_about(text, interpret_program(text, max_interpreted_steps, nullptr));
        !doubt.empty())
      result_.notes.push_back(doubt);
    ask_alive2();
    result_.checked_on_good = !session_.request.good.empty();
    result_.tool_runs += judge_.runs();
    if (!add_lit_test(session_, {.text = text,
                                 .command = result_.command,
                                 .good = session_.request.good,
                                 .judge = judge_,
                                 .right = judge_.right_behaviour(text)}))
      save(text);
  }

private:
  void describe() {
    std::optional<Behaviour> seen = judge_.compiled_behaviour(result_.command, engine_.text());
    std::optional<Behaviour> right = judge_.right_behaviour(engine_.text());
    if (!seen || !right || seen == right)
      throw NoResult("the compiled program goes wrong only now and then, so it cannot be reduced");
    result_.signature = fmt::format("wrong code: the program {}, where unoptimized it {}",
                                    seen->describe(), right->describe());
  }

  void save(const std::string &text) {
    std::string data = session_.encoded(text);
    if (data != text && !judge_.confirm(data)) {
      data = text;
      result_.notes.emplace_back(
          "the output is text, as the tool does not miscompile our bitcode of it");
    }
    session_.write(data, text);
  }

  void shrink() {
    ir_language.shrink(engine_, {.runs_main = true, .first_passes = program_passes()});
    if (judge_.confirm(engine_.text()))
      return;
    engine_.rewind([&](const std::string &text) { return judge_.confirm(text); });
    add_new(result_.notes,
            {"smaller programs did not go wrong reliably, so the result is not minimal"});
  }

  /// Names the guilty pass, and returns whether the engine now has the IR just before it. Where it
  /// can, the result goes on showing the bug with the command as it was given, too.
  bool narrow_to_pass(const std::string &input) {
    session_.progress.status("looking for the guilty pass");
    std::optional<GuiltyPass> guilty = find_guilty_pass(judge_, command_, engine_.text());
    if (!guilty) {
      // A small program may reach the bug by a way that cannot be skipped, where the input did not.
      if (guilty = judge_.use({command_}, input) ? find_guilty_pass(judge_, command_, input)
                                                 : std::nullopt;
          guilty)
        result_.pass = guilty->name;
      else
        result_.notes.emplace_back("no pass is named, as the program is wrong even when "
                                   "-opt-bisect-limit skips all that it can");
      judge_.use({command_}, engine_.text());
      return false;
    }
    std::optional<IsolatedPass> pass = isolate_pass(judge_, command_, engine_.text(), *guilty);
    result_.pass = pass ? pass->name : guilty->name;
    bool shows_with_both = pass && judge_.use({pass->command, command_}, pass->input);
    if (!shows_with_both && !(pass && judge_.use({pass->command}, pass->input))) {
      result_.notes.emplace_back(
          makes_object(command_)
              ? "the command keeps all of its passes, as llc needs them to make a program"
              : "the command keeps all of its passes, as the guilty one alone does not change what "
                "the program does");
      return false;
    }
    if (!shows_with_both)
      result_.notes.emplace_back("the output is the IR as it reaches the guilty pass, and shows "
                                 "the bug only with that pass alone");
    result_.command = pass->command;
    engine_.restart(pass->input);
    return true;
  }

  /// Alive2 proves or refutes a transformation for all inputs, and so is a second opinion.
  void ask_alive2() {
    std::optional<fs::path> alive = find_program("alive-tv");
    if (!alive || makes_object(command_))
      return;
    TempDir scratch;
    write_file(scratch / "source.ll", engine_.text());
    write_file(scratch / "target.bc",
               judge_.run(printing_program(result_.command), engine_.text()).out);
    ProcessResult run = run_process(
        {.argv = {*alive, "source.ll", "target.bc"}, .cwd = scratch.path(), .merge_stderr = true},
        session_.request.limits);
    result_.notes.emplace_back(contains(run.out, "Transformation doesn't verify!")
                                   ? "Alive2 also finds the transformation wrong"
                                   : "Alive2 does not find the transformation wrong, though it "
                                     "sees neither what variables start with nor across calls");
  }

  Session &session_;
  Result &result_;
  Strings command_;
  ProgramJudge judge_;
  Engine engine_;
};

} // namespace

void reduce_wrong_code(Session &session, const Strings &command, const std::string &data) {
  makes_object(command);
  session.choose(ir_language, ".ll");
  std::string text = data;
  if (is_bitcode(data)) {
    // The llvm-dis beside the tool prints the syntax that this release reads.
    Strings disassemble{session.find_tool_beside(command.front(), "llvm-dis"),
                        std::string(input_marker), "-o", "-"};
    ProcessResult run =
        Runner({.name = "input.bc"}).run_plain(disassemble, data, session.request.limits, false);
    if (!run.ending.succeeded())
      throw Error("{} cannot read the bitcode: {}", disassemble.front(), trim(run.err));
    text = run.out;
  }
  session.progress.status("running the input");
  WrongCodeReduction(session, command, text).run();
}

} // namespace culprit::reducer
