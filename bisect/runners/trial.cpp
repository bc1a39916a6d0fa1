#include "runners/trial.hpp"

#include "labs.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// After this long a probe's runs stop, once there have been two.
constexpr Seconds patience{90};
/// A hang costs the whole time limit each time.
constexpr unsigned max_timeouts = 2;

} // namespace

Trial::Trial(fs::path file, std::string_view text, fs::path source_root, Strings command,
             const TestSettings &settings)
    : file_(std::move(file)), source_root_(std::move(source_root)), command_(std::move(command)),
      settings_(settings) {
  if (command_.empty())
    test_ = lit::parse(text, settings.allowed_tools);
}

Strings Trial::tools() const {
  if (!command_.empty())
    return {command_.front()};
  const auto *test = std::get_if<lit::Test>(&test_);
  return test != nullptr ? test->tools() : Strings();
}

RunResult Trial::run(const Toolbox &tools, const Environment &environment,
                     bool xfail_passes) const {
  if (!command_.empty()) {
    Command command{.argv = with_input(command_, file_), .environment = environment};
    command.argv.front() = tools.at(command_.front());
    return run_tool(command, settings_.limits);
  }
  if (const auto *refusal = std::get_if<CouldNotRun>(&test_))
    return *refusal;
  lit::Replay replay =
      lit::replay(std::get<lit::Test>(test_),
                  {file_, source_root_, tools, settings_.features, settings_.limits, environment});
  return replay.code == lit::Replay::Code::xfail && xfail_passes ? Passed{} : replay.result;
}

Observation Trial::observe(const Toolbox &tools, unsigned runs, bool xfail_passes) const {
  Observation seen;
  Stopwatch clock;
  unsigned timeouts = 0;
  for (unsigned i = 0; i < runs && (i < 2 || clock.elapsed() < patience); ++i) {
    // Only the first failure needs its frames.
    RunResult result =
        run(tools, seen.failures.empty() ? Environment() : without_symbolizer(), xfail_passes);
    if (const auto *refusal = std::get_if<CouldNotRun>(&result))
      return {contains(refusal->reason, "disk full") ? Observation::State::broken_host
                                                     : Observation::State::not_run,
              "cannot be run: " + refusal->reason};
    const auto *failed = std::get_if<Failed>(&result);
    if (failed == nullptr) {
      ++seen.passes;
      continue;
    }
    count_failure(seen, failed->failure);
    if (seen.log.empty())
      seen.log = fmt::format("The test {}:\n{}", describe(result), failed->output);
    if (failed->failure.kind == Kind::timeout && ++timeouts >= max_timeouts && seen.passes == 0)
      break;
  }
  if (seen.failures.empty())
    seen.log = "The test passes.\n";
  std::ranges::stable_sort(seen.failures, std::greater(), &Sighting::count);
  return seen;
}

} // namespace culprit::bisect
