#include "labs.hpp"

#include "culprit/core/machine_fault.hpp"

#include <fmt/core.h>

namespace culprit::bisect {

using enum Observation::State;

std::string test_path(const Subject &subject) {
  const auto *test = std::get_if<LitTest>(&subject);
  return test != nullptr ? test->path : "";
}

Clues clues_of(const Repository &repository, const Subject &subject, const Timeline &timeline) {
  if (const auto *input = std::get_if<PinnedInput>(&subject))
    return {back_ends_for(input->text, input->command)};
  if (const auto *output = std::get_if<BuildOutput>(&subject))
    return {.output = output->target};
  Id tree = repository.commit(timeline.commits[timeline.bad]).tree;
  std::string test = test_path(subject);
  return {back_ends_for(repository.read(tree, test).value_or(""), {}), test};
}

Observation observation_of(const BuildFailed &failed) {
  using enum MachineFault;
  if (std::optional<std::string> cause = find_machine_fault(failed.log, {disk, memory}))
    return {broken_host, "the build says: " + *cause};
  if (std::string_view last = trim(last_lines(failed.log, 1)); infrastructure_failure_in(last))
    return {broken_host, fmt::format("the build says: {}", last)};
  return {unbuildable, "does not build: " + whole_build_error(failed.log)};
}

std::string end_of_log(std::string_view log) {
  constexpr size_t most = 32768;
  return log.size() <= most ? std::string(log)
                            : fmt::format("[cut]\n{}", log.substr(log.size() - most));
}

Observation observation_of(const BuildResult &result, const Compilation &compilation) {
  const auto &[output, source, is_bad] = compilation;
  if (const auto *built = std::get_if<Tools>(&result)) {
    // An older tree without this output, and without its source, has nothing that fails to compile.
    if (built->targets.empty() && (is_bad || !source.empty()))
      return {not_run, fmt::format("has no output {} with these CMake arguments", output)};
    return {.passes = 1};
  }
  const auto &failed = std::get<BuildFailed>(result);
  Observation seen = observation_of(failed);
  bool is_ours = std::ranges::any_of(failed.outputs, [&](const fs::path &made) {
    return made == output || (!source.empty() && made.stem() == fs::path(source).filename());
  });
  if (seen.state == broken_host || !is_ours)
    return seen;
  // Each error counts, as one that only this host's compiler finds may come before the builder's.
  constexpr size_t most_errors = 20;
  seen = {};
  for (std::string_view line : lines_of(failed.log))
    if (std::optional<Failure> error = build_failure_in(line);
        error && seen.failures.size() < most_errors && !line.starts_with("ninja:") &&
        (seen.failures.empty() || !contains(line, "exit")))
      count_failure(seen, *error);
  if (seen.failures.empty())
    count_failure(seen, {.kind = Kind::build, .message = first_build_error(failed.log)});
  for (Sighting &error : seen.failures)
    error.count = 1;
  return seen;
}

} // namespace culprit::bisect
