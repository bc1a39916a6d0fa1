#include "labs.hpp"

#include "culprit/core/pattern.hpp"

#include <fmt/core.h>

namespace culprit::bisect {

using enum Observation::State;

std::string test_path(const Subject &subject) {
  const auto *test = std::get_if<LitTest>(&subject);
  return test != nullptr ? test->path : "";
}

Strings back_ends_of(const Repository &repository, const Subject &subject,
                     const Timeline &timeline) {
  if (const auto *input = std::get_if<PinnedInput>(&subject))
    return back_ends_for(input->text, input->command);
  Id tree = repository.commit(timeline.commits[timeline.bad]).tree;
  return back_ends_for(repository.read(tree, test_path(subject)).value_or(""), {});
}

Observation observation_of(const BuildFailed &failed) {
  static const Pattern host(
      R"((?m)(No space left on device|Disk quota exceeded|)"
      R"(Killed signal terminated program \S+|virtual memory exhausted|)"
      R"(Cannot allocate memory|unable to execute command: Killed|)"
      R"(^(?:ninja|cmake) was killed by signal \d+|terminated with signal 9))");
  if (std::string cause; matches(failed.log, host, &cause))
    return {broken_host, "the build says: " + cause};
  return {unbuildable, "does not build: " + first_build_error(failed.log)};
}

std::string end_of_log(std::string_view log) {
  constexpr size_t most = 32768;
  return log.size() <= most ? std::string(log)
                            : fmt::format("[cut]\n{}", log.substr(log.size() - most));
}

Observation observation_of(const BuildResult &result, const BuildOutput &output, bool is_bad) {
  if (const auto *built = std::get_if<Built>(&result)) {
    // An older tree without this output has nothing that fails to compile.
    if (built->targets.empty() && is_bad)
      return {not_run, fmt::format("has no output {} with these CMake arguments", output.target)};
    return {.passes = 1};
  }
  const auto &failed = std::get<BuildFailed>(result);
  Observation seen = observation_of(failed);
  if (seen.state == broken_host || !has(failed.outputs, output.target))
    return seen;
  return {.failures = {{{.kind = Kind::build, .message = first_build_error(failed.log)}, 1}}};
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

} // namespace culprit::bisect
