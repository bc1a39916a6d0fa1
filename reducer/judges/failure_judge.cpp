#include "judges/failure_judge.hpp"

#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"

#include <cmath>
#include <future>

namespace culprit::reducer {
namespace {

/// Enough to see a failure that comes once in ten runs, with a chance of 96%.
constexpr unsigned runs_to_sample = 30;
constexpr Seconds time_to_sample{10};
constexpr unsigned fast_confirmations = 3;

// While a hang is reduced, a candidate's time limit is this floor plus an amount per byte. A
// healthy llc needs about a tenth of that.
constexpr Seconds hang_floor{0.1};
constexpr Seconds hang_per_byte{5e-6};

/// Discards the frames of an unsymbolized run, because they only name the nearest exported symbol,
/// if any.
RunResult result_of(const Strings &command, const ProcessResult &run, bool symbolized) {
  RunResult result = interpret(command.front(), run.ending, run.err);
  if (auto *failed = std::get_if<Failed>(&result); failed != nullptr && !symbolized)
    failed->failure.frames.clear();
  return result;
}

/// A compiler that has rejected part of its input often crashes while it recovers.
bool has_diagnostic(const Failed &run) {
  static const Pattern located(R"(:\d+:\d+: (fatal )?error: )");
  return contains(run.output, "error: ") && matches(run.output, located);
}

} // namespace

bool failed_to_parse(const Failed &run) {
  static const Pattern located(
      R"((?m)(\.ll|\.mir|<stdin>):\d+:\d+: error: .*\n.*\n[\s|]*\^|Invalid bitcode|)"
      R"(Producer: 'LLVM|ptr type is only supported)");
  return run.failure.kind == Kind::error && matches(run.output, located);
}

FailureJudge::FailureJudge(const Task &task, const Request &request, size_t slots)
    : task_(task), limits_(request.limits), command_(task.command) {
  while (slots_.size() < slots)
    slots_.emplace_back(Runner::Options{.name = "input" + task.extension,
                                        .library = request.fork_server,
                                        .confined = task.confined});
  learn_failure();
  check_on_good();
}

void FailureJudge::learn_failure() {
  Stopwatch clock;
  count_runs();
  RunResult result = result_of(
      command_, slots_.front().bad.run_fast(command_, task_.data, limits_, nullptr), false);
  first_time_ = clock.elapsed();
  // A crash or a hang is the tool's own, but anything else might be the fork server's doing.
  if (const auto *failed = std::get_if<Failed>(&result);
      !std::holds_alternative<Passed>(result) &&
      (failed == nullptr || failed->failure.kind == Kind::error))
    result = plain_run(command_, task_.data, false);
  unsigned passes = 0;
  while (std::holds_alternative<Passed>(result)) {
    ++passes;
    if (passes == runs_to_sample || (passes >= 2 && clock.elapsed() > time_to_sample))
      break;
    result = plain_run(command_, task_.data, false);
  }
  if (const auto *refusal = std::get_if<CouldNotRun>(&result))
    throw Error("the command cannot be run: {}", refusal->reason);
  if (std::holds_alternative<Passed>(result))
    throw NoResult("the input does not fail: `{}` passed on it {}; check the command's flags",
                   shell_line(command_), counted(passes, "time"));
  first_ = std::get<Failed>(result);
  signature_.emplace(first_.failure);
  if (signature_->needs_frames())
    if (result = plain_run(command_, task_.data, true); is_same(result))
      signature_.emplace(std::get<Failed>(result).failure);
  if (passes > 0 && !find_flakiness()) {
    flakiness_ = fmt::format("all but {} of its runs", passes);
    tries_ = 2;
  }
}

void FailureJudge::check_on_good() {
  if (!task_.good.empty() && is_same(plain_run(on_good(command_), task_.data, false)))
    throw NoResult("the input fails in the same way on the good tool {}, so no part of it shows a "
                   "regression; choose an older one, or leave out --good",
                   task_.good.string());
}

/// Whether the input itself fails only sometimes.
bool FailureJudge::find_flakiness() {
  unsigned runs = 0;
  unsigned failures = 0;
  for (Stopwatch clock; runs < runs_to_sample && (runs < 2 || clock.elapsed() < time_to_sample);
       ++runs)
    failures += is_same(plain_run(task_.command, task_.data, false)) ? 1 : 0;
  if (failures == runs)
    return false;
  // The rate includes the original failure. Each candidate gets enough runs to show the failure
  // with a probability of 99%.
  double rate = (failures + 1.0) / (runs + 1);
  tries_ = static_cast<unsigned>(std::ceil(std::log(0.01) / std::log(1 - rate)));
  flakiness_ = fmt::format("{} of {}", failures + 1, counted(runs + 1, "run"));
  return true;
}

Strings FailureJudge::on_good(Strings command) const {
  command.front() = task_.good;
  return command;
}

bool FailureJudge::is_same(const RunResult &result) const {
  return signature_ && outcome_of(result, *signature_) == Outcome::same_failure;
}

Limits FailureJudge::limits_for(size_t bytes) const {
  Limits limits = limits_;
  if (care_ == Care::plain || !limits.time)
    return limits;
  // Shorten the limit: a candidate that hangs is not worth waiting for if the input crashes
  // quickly.
  Seconds enough = 10 * first_time_ + Seconds(0.5);
  if (first_.failure.kind == Kind::timeout)
    enough = (hang_floor + hang_per_byte * bytes) * (care_ == Care::patient ? 10 : 1);
  limits.time = std::min(*limits.time, enough);
  return limits;
}

RunResult FailureJudge::plain_run(const Strings &command, const std::string &data, bool symbolize) {
  count_runs();
  ProcessResult run = slots_.back().bad.run_plain(command, data, limits_, symbolize);
  return result_of(command, run, symbolize);
}

RunResult FailureJudge::trial_run(Runner &runner, const Strings &command, const std::string &data,
                                  const Stop *stop) {
  count_runs();
  bool symbolize = care_ == Care::plain && signature_->needs_frames();
  Limits limits = limits_for(data.size());
  ProcessResult run = care_ == Care::plain
                          ? runner.run_plain(command, data, limits, symbolize, stop)
                          : runner.run_fast(command, data, limits, stop);
  return result_of(command, run, symbolize);
}

Answer FailureJudge::judge(size_t slot, const std::string &text, const Stop *stop) {
  std::string data = encode_(text);
  RunResult result = Passed{};
  for (unsigned i = 0; i < tries_ && std::holds_alternative<Passed>(result); ++i)
    result = trial_run(slots_[slot].bad, command_, data, stop);
  const auto *failed = std::get_if<Failed>(&result);
  if (!is_same(result))
    return {.unreadable = failed != nullptr && failed_to_parse(*failed)};
  if (has_diagnostic(*failed) && !has_diagnostic(first_))
    return {};
  Answer answer{.fails = true, .function = failed->failure.function};
  if (!validator_.empty() &&
      !std::holds_alternative<Passed>(trial_run(slots_[slot].validator, validator_, text, stop)))
    return {};
  if (!task_.good.empty()) {
    result = trial_run(slots_[slot].good, on_good(command_), data, stop);
    failed = std::get_if<Failed>(&result);
    answer.fails = std::holds_alternative<Passed>(result);
    answer.unreadable = failed != nullptr && failed_to_parse(*failed);
  }
  return answer;
}

std::optional<Failed> FailureJudge::require(const Strings &validator) {
  RunResult result = trial_run(slots_.front().validator, validator, task_.data, nullptr);
  if (std::holds_alternative<Passed>(result))
    validator_ = validator;
  const auto *failed = std::get_if<Failed>(&result);
  return failed != nullptr ? std::optional(*failed) : std::nullopt;
}

bool FailureJudge::reconsider(const std::string &text) {
  if (care_ == Care::plain ||
      is_same(trial_run(slots_.front().bad, command_, encode_(text), nullptr)))
    return false;
  return tries_ == 1 && take_more_care();
}

bool FailureJudge::try_command(const Strings &command, const std::string &text) {
  Strings before = std::exchange(command_, command);
  if (judge(0, text, nullptr).fails)
    return true;
  command_ = before;
  return false;
}

std::optional<std::string> FailureJudge::output_of(const Strings &command,
                                                   const std::string &text) {
  count_runs();
  ProcessResult run = slots_.front().bad.run_plain(command, encode_(text), limits_, false);
  return run.ending.succeeded() ? std::optional(run.out) : std::nullopt;
}

bool FailureJudge::passes_on_good(const std::string &text) {
  return std::holds_alternative<Passed>(plain_run(on_good(command_), encode_(text), false));
}

bool FailureJudge::confirm(const std::string &text) {
  std::string data = encode_(text);
  if (tries_ > 1) {
    for (unsigned i = 0; i < 3 * tries_; ++i)
      if (is_same(plain_run(command_, data, false)))
        return true;
    return false;
  }
  if (first_.failure.kind == Kind::timeout)
    return is_same(plain_run(command_, data, false));
  // Check for flakiness by repeated runs, which are cheap on the reduced result but would have been
  // slow on the input.
  auto fast_runs = std::async(slots_.size() > 1 ? std::launch::async : std::launch::deferred, [&] {
    for (unsigned i = 0; i < fast_confirmations; ++i)
      if (!is_same(trial_run(slots_.front().bad, command_, data, nullptr)))
        return false;
    return true;
  });
  return is_same(plain_run(command_, data, signature_->needs_frames())) && fast_runs.get();
}

bool FailureJudge::fails_on_file(const fs::path &name, const std::string &data,
                                 const Strings &command) {
  Runner runner({.name = "input" + name.extension().string(), .confined = task_.confined});
  for (unsigned i = 0; i < (tries_ > 1 ? 3 * tries_ : 1); ++i) {
    count_runs();
    if (is_same(result_of(command, runner.run_plain(command, data, limits_, false), false)))
      return true;
  }
  return false;
}

bool FailureJudge::take_more_care() {
  bool hangs = first_.failure.kind == Kind::timeout;
  if (care_ == Care::fast && tries_ == 1 && !hangs && find_flakiness())
    return true;
  if (care_ == Care::plain)
    return false;
  care_ = hangs && care_ == Care::fast ? Care::patient : Care::plain;
  return true;
}

} // namespace culprit::reducer
