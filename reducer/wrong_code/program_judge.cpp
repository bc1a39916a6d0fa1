#include "wrong_code/program_judge.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::reducer {
namespace {

using End = Interpretation::End;

constexpr unsigned confirmations = 3;
/// A cut may make a program run longer, but one that runs ten times as long is no better.
constexpr size_t slowdown = 10;
constexpr size_t spare_steps = 10'000;

Interpretation interpret_input(const std::string &text) {
  Interpretation seen = interpret_program(text, max_interpreted_steps, nullptr);
  if (seen.end == End::undefined)
    throw NoResult("the input does not show wrong code, as it is not well defined: the program {}",
                   seen.reason);
  return seen;
}

} // namespace

std::string doubt_about(const std::string &text, const Interpretation &seen) {
  static const Pattern unchecked(
      R"((noalias|nocapture|captures|argmem(?:only)?|inaccessiblemem\w*|readnone|readonly|writeonly|)"
      R"(initializes|nofpclass|returned|speculatable|dereferenceable_or_null|)"
      R"(!(?:tbaa|invariant|alias\.scope|align|dereferenceable))\b)");
  if (seen.end != End::defined)
    return fmt::format("undefined behaviour is ruled out only up to where the program {}; check it "
                       "with a sanitizer",
                       seen.reason);
  if (seen.reads_uninitialized)
    return "the program reads memory that it has not initialized, and behaves alike for the two "
           "contents that were tried";
  Strings promises;
  add_new(promises, all_matches(text, unchecked));
  return promises.empty()
             ? ""
             : fmt::format("it is not checked that the program keeps the promise of {}",
                           join(promises, ", "));
}

std::string check_defined(const std::string &program) {
  return doubt_about(program, interpret_input(program));
}

ProgramJudge::ProgramJudge(const Session &session, const Strings &command, const std::string &text)
    : request_(session.request), commands_{command}, slots_(session.jobs),
      plain_({.name = "input.ll"}), program_limits_(request_.limits),
      allowed_(interpret_input(text)) {
  fs::path beside = tool_beside(command.front(), "llubi");
  llubi_ = beside.empty() ? find_program("llubi") : beside;
  // An lli of the tool's release may share its bug, but it is the only one to read IR that is newer
  // than ours.
  lli_ = lli_command(request_.installed_llvm / "lli");
  Stopwatch clock;
  std::optional<Behaviour> right = unoptimized_behaviour(text);
  if (!right || (allowed_.end == End::defined && allowed_.behaviour != right)) {
    lli_ = lli_command(session.find_tool_beside(command.front(), "lli"));
    right = unoptimized_behaviour(text);
  }
  if (!right)
    throw Error("{} cannot run the input: {}; it needs a `main`, and may call only the C library",
                lli_.front(), lines_of(run(lli_, text).err + "\n").front());
  if (right->ending.how != Ending::How::exited || right != unoptimized_behaviour(text))
    throw NoResult("the input does not show wrong code: unoptimized, it {}",
                   right->ending.how != Ending::How::exited
                       ? right->describe()
                       : "behaves differently from run to run");
  if (allowed_.end == End::defined && allowed_.behaviour != right)
    throw NoResult(
        "lli -O0 is no reference for this input: there it {}, and by the language's rules it {}",
        right->describe(), allowed_.behaviour.describe());
  if (allowed_.end != End::defined && !passes_llubi(0, text, nullptr))
    throw NoResult("the input does not show wrong code, as llubi finds undefined behaviour in it");
  if (program_limits_.time)
    program_limits_.time = std::min(*program_limits_.time, slowdown * clock.elapsed() + Seconds(1));
  if (ProcessResult compiled = run(printing_program(command), text); !compiled.ending.succeeded())
    throw Error("{} {}; to reduce that, leave out --wrong-code", tool_name(command.front()),
                describe(interpret(command.front(), compiled.ending, compiled.err)));
  std::optional<Behaviour> seen = compiled_behaviour(command, text);
  if (!seen)
    throw Error("the output of `{}` cannot be linked or run on this machine", shell_line(command));
  if (seen == right)
    throw NoResult("the input does not fail: compiled by `{}` or not, it {}", shell_line(command),
                   right->describe());
  may_hang_ = seen->ending.how == Ending::How::timed_out;
  if (!request_.good.empty() && compiled_behaviour(on_good(command), text) != right)
    throw NoResult("the good tool {} does not compile the input rightly either; choose another, or "
                   "leave out --good",
                   request_.good.string());
}

Strings ProgramJudge::on_good(Strings command) const {
  command.front() = request_.good;
  return command;
}

size_t ProgramJudge::max_steps() const {
  return std::min(max_interpreted_steps, slowdown * allowed_.steps + spare_steps);
}

ProcessResult ProgramJudge::run(const Strings &command, const std::string &text) {
  count_runs();
  return plain_.run_plain(command, text, request_.limits, false);
}

ProcessResult ProgramJudge::run_fast(size_t slot, const Strings &command, const std::string &data,
                                     const Limits &limits, const Stop *stop) {
  count_runs();
  // The program runs in a scratch folder, and the user's command where it was typed.
  Runner::Options options{"input.ll", request_.fork_server, true, command == lli_};
  return slots_[slot]
      .tools.try_emplace(command, options)
      .first->second.run_fast(command, data, limits, stop);
}

bool ProgramJudge::passes_llubi(size_t slot, const std::string &text, const Stop *stop) {
  return !llubi_ ||
         !contains(
             run_fast(slot, {*llubi_, std::string(input_marker)}, text, request_.limits, stop).err,
             "Immediate UB detected");
}

std::optional<Behaviour> ProgramJudge::unoptimized_behaviour(const std::string &text) {
  count_runs();
  return behaviour_under_lli(
      Runner({.name = "input.ll", .confined = true}).run_plain(lli_, text, program_limits_, false));
}

std::optional<Behaviour> ProgramJudge::compiled_behaviour(const Strings &command,
                                                          const std::string &text) {
  ProcessResult compiled = run(printing_program(command), text);
  if (!compiled.ending.succeeded())
    return std::nullopt;
  return makes_object(command) ? behaviour_of_object(compiled.out, program_limits_)
                               : unoptimized_behaviour(compiled.out);
}

std::optional<Behaviour> ProgramJudge::right_behaviour(const std::string &text, size_t slot,
                                                       const Stop *stop) {
  Interpretation seen = interpret_program(text, max_steps(), stop);
  if (seen.end == End::undefined || (seen.end == End::unknown && allowed_.end == End::defined) ||
      (seen.computes_poison && !allowed_.computes_poison) ||
      (seen.reads_uninitialized && !allowed_.reads_uninitialized))
    return std::nullopt;
  if (seen.end == End::defined)
    return seen.behaviour;
  auto under_lli = [&] {
    return behaviour_under_lli(run_fast(slot, lli_, text, program_limits_, stop));
  };
  std::optional<Behaviour> right = under_lli();
  return right && right->ending.how == Ending::How::exited && passes_llubi(slot, text, stop) &&
                 right == unoptimized_behaviour(text)
             ? right
             : std::nullopt;
}

std::optional<Behaviour> ProgramJudge::behaviour(size_t slot, const Strings &command,
                                                 const std::string &text, const Stop *stop,
                                                 bool &unreadable) {
  ProcessResult compiled = run_fast(slot, printing_program(command), text, request_.limits, stop);
  if (!compiled.ending.succeeded()) {
    RunResult result = interpret(command.front(), compiled.ending, compiled.err);
    unreadable =
        std::holds_alternative<Failed>(result) && failed_to_parse(std::get<Failed>(result));
    return std::nullopt;
  }
  if (makes_object(command))
    return behaviour_of_object(compiled.out, program_limits_, stop);
  // The interpreter starts much sooner than lli, and a plain run confirms the result anyway.
  if (Interpretation seen = allowed_.end == End::defined
                                ? interpret_program(compiled.out, max_steps(), stop)
                                : Interpretation();
      seen.end == End::defined)
    return seen.behaviour;
  return behaviour_under_lli(run_fast(slot, lli_, compiled.out, program_limits_, stop));
}

Answer ProgramJudge::judge(size_t slot, const std::string &text, const Stop *stop) {
  Answer answer;
  std::optional<Behaviour> right = right_behaviour(text, slot, stop);
  auto miscompiles = [&](const Strings &command) {
    std::optional<Behaviour> seen = behaviour(slot, command, text, stop, answer.unreadable);
    return seen && seen != right && (may_hang_ || seen->ending.how != Ending::How::timed_out);
  };
  answer.fails = right && std::ranges::all_of(commands_, miscompiles) &&
                 (request_.good.empty() ||
                  behaviour(slot, on_good(command()), text, stop, answer.unreadable) == right);
  return answer;
}

bool ProgramJudge::use(const std::vector<Strings> &commands, const std::string &text) {
  std::vector<Strings> commands_before = std::exchange(commands_, commands);
  Interpretation before =
      std::exchange(allowed_, interpret_program(text, max_interpreted_steps, nullptr));
  bool loosens =
      (before.end == End::defined && allowed_.end != End::defined) ||
      (allowed_.reads_uninitialized && !before.reads_uninitialized && before.end == End::defined);
  if (!loosens && judge(0, text, nullptr).fails)
    return true;
  commands_ = commands_before;
  allowed_ = before;
  return false;
}

bool ProgramJudge::confirm(const std::string &text) {
  std::optional<Behaviour> right = right_behaviour(text);
  if (!right || unoptimized_behaviour(text) != right || !passes_llubi(0, text, nullptr))
    return false;
  for (unsigned i = 0; i < (may_hang_ ? 1 : confirmations); ++i)
    if (compiled_behaviour(command(), text).value_or(*right) == right)
      return false;
  return request_.good.empty() || compiled_behaviour(on_good(command()), text) == right;
}

} // namespace culprit::reducer
