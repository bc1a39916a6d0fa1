#include "runners/unit_runner.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/transcript.hpp"

#include <unistd.h>

#include <cstdlib>

namespace culprit::bisect {

Environment without_test_variables() {
  static const Pattern leaks(
      "^((?:LIT|GTEST|FILECHECK)_\\w+|CLANG|LLDB|LD_LLD|LD64_LLD|LLD_LINK|WASM_LD)=");
  Environment environment;
  for (char **entry = environ; *entry != nullptr; ++entry)
    if (std::string name; matches(*entry, leaks, &name))
      environment[name] = std::nullopt;
  return environment;
}

UnitRunner::UnitRunner(const Suite &suite, const Layout &layout, const UnitTest &test,
                       Limits limits)
    : program_(test.output(suite, layout)), filter_(test.filter()),
      targets_(words_of(suite.targets)), limits_(limits) {
  targets_.push_back(program_);
}

std::variant<Observation, Missing> UnitRunner::run(const Build &build, Runs runs) {
  if (!has(build.tools.targets, program_))
    return Observation{Observation::State::no_test, "has no program " + program_};
  return repeat_runs(runs.count, [&](bool has_failed) {
    TempDir scratch;
    Command command{.argv = {build.tools.folder / program_, "--gtest_filter=" + filter_},
                    .cwd = scratch.path(),
                    .environment = without_test_variables(),
                    .merge_stderr = true};
    const char *path = std::getenv("PATH");
    command.environment["PATH"] =
        (build.tools.folder / "bin").string() + ":" + (path != nullptr ? path : "");
    command.environment["TMPDIR"] = scratch.path();
    if (has_failed)
      command.environment.merge(without_symbolizer());
    ProcessResult result = run_process(command, limits_);
    return lit::interpret_gtest(program_, result.ending, result.out);
  });
}

} // namespace culprit::bisect
