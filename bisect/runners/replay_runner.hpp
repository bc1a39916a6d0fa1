// Runs a command on a file, or replays a test's RUN lines, with no lit and no shell.
#pragma once

#include "runners/test_runner.hpp"

namespace culprit::bisect {

class ReplayRunner : public TestRunner {
public:
  /// `file` holds the input's text.
  ReplayRunner(fs::path file, const PinnedInput &input, fs::path source_root,
               TestSettings settings);

  /// Makes it a test that cannot be run.
  void refuse(CouldNotRun why) { test_ = std::move(why); }
  /// The tools that it runs; none if it cannot be replayed.
  Strings targets() const override;
  std::variant<Observation, Missing> run(const Build &build, Runs runs) override;
  Observation run(const Toolbox &tools, Runs runs) const;

  /// The programs of a build for `names`, and installed ones for those that no tree has. If the
  /// build lacks one of its own, an observation says so.
  static std::variant<Toolbox, Observation> toolbox(const Build &build, const Strings &names,
                                                    const TestSettings &settings);

private:
  RunResult run_once(const Toolbox &tools, const Environment &environment, bool xfail_passes) const;

  fs::path file_;
  fs::path source_root_;
  Strings command_;
  bool wrong_code_;
  TestSettings settings_;
  std::variant<lit::Test, CouldNotRun> test_;
};

} // namespace culprit::bisect
