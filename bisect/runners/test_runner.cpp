#include "runners/test_runner.hpp"

#include "culprit/core/machine_fault.hpp"

#include <fmt/core.h>

namespace culprit::bisect {
namespace {

/// After this long a probe's runs stop, once there have been two.
constexpr Seconds patience{90};
/// A hang costs the whole time limit each time.
constexpr unsigned max_timeouts = 2;

} // namespace

Observation repeat_runs(unsigned count, const std::function<RunResult(bool has_failed)> &run_once) {
  Observation seen;
  Stopwatch clock;
  unsigned timeouts = 0;
  for (unsigned i = 0; i < count && (i < 2 || clock.elapsed() < patience); ++i) {
    RunResult result = run_once(!seen.failures.empty());
    if (const auto *refusal = std::get_if<CouldNotRun>(&result))
      return {.state = tells_of_full_disk(refusal->reason) ? Observation::State::broken_host
                                                           : Observation::State::not_run,
              .detail = "cannot be run: " + refusal->reason,
              .is_disabled = refusal->is_disabled};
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

void count_failure(Observation &seen, const Failure &failure) {
  Signature signature(failure);
  auto known = std::ranges::find_if(seen.failures, [&](const Sighting &sighting) {
    return Signature(sighting.failure).matches(signature);
  });
  if (known != seen.failures.end())
    ++known->count;
  else
    seen.failures.push_back({failure, 1});
}

Strings programs_among(const NinjaOutputs &outputs) {
  Strings programs;
  for (auto at = outputs.lower_bound("bin/"); at != outputs.end() && at->first.starts_with("bin/");
       ++at)
    if (std::string name = at->first.substr(4);
        !contains(name, "/") && at->second != "phony" && at->second != "RERUN_CMAKE")
      programs.push_back(name);
  return programs;
}

} // namespace culprit::bisect
