// Running one test on tools that are built. A runner builds nothing: it only says what it needs.
#pragma once

#include "builds/build_store.hpp"
#include "culprit/bisect/lab.hpp"

#include <functional>

namespace culprit::bisect {

/// The test has tried to use something that is not built, so its run shows nothing.
struct Missing {
  Strings targets;
  const Project *project = nullptr; ///< one that the configuration does not enable
};

/// What a runner is told about the build that it runs on.
struct Build {
  Tools tools;
  fs::path source; ///< the checkout, which holds the tree
  const NinjaOutputs *outputs = nullptr;
  Strings projects;
  Strings left_out; ///< the folders of the tree that the checkout lacks
  /// The programs in bin/ that bad's tree can build. No installed one may stand in for them.
  Strings programs_of_bad;
};

struct Runs {
  unsigned count = 1;
  /// The test's XFAIL lines are those of bad, so that a failure which they expect is a pass.
  bool xfail_passes = false;
};

class TestRunner {
public:
  virtual ~TestRunner() = default;
  /// What has to be built first. The targets that the tree lacks are passed over.
  virtual Strings targets() const = 0;
  /// Makes the runs, or fewer if the test is very slow.
  virtual std::variant<Observation, Missing> run(const Build &build, Runs runs) = 0;
};

/// Counts the results of `count` runs. `run_once` is told whether a failure has been seen already.
Observation repeat_runs(unsigned count, const std::function<RunResult(bool has_failed)> &run_once);

void count_failure(Observation &seen, const Failure &failure);

/// The names of the files that Ninja can make in bin/.
Strings programs_among(const NinjaOutputs &outputs);

} // namespace culprit::bisect
