// lit takes a tool that is missing from the build for a missing feature, or takes the host's in its
// place. So while a test runs, a stand-in holds the place of each program that is not up to date.
// It fails, and leaves its name, so that the real program can be built and the test run again.
#pragma once

#include "culprit/core/files.hpp"
#include "culprit/core/process.hpp"

namespace culprit::bisect {

class StandIns {
public:
  /// Puts stand-ins for `in_build` into the build's bin/, and stale programs of those names aside.
  /// Those for `on_path` go into a folder of their own.
  StandIns(fs::path build, const Strings &in_build, const Strings &on_path);
  StandIns(const StandIns &) = delete;
  StandIns &operator=(const StandIns &) = delete;
  ~StandIns();

  /// For the front of the PATH.
  fs::path folder() const;
  /// lit passes this on to what its configuration starts, and not to a test.
  static Environment marker() { return {{"CULPRIT_LIT_IS_LOADING", "1"}}; }

  struct Calls {
    Strings by_test;
    Strings by_configuration;
  };
  /// The programs that have been started so far.
  Calls calls() const;

private:
  fs::path build_;
};

/// Puts a build folder back as it was, also after a Culprit that was killed.
void remove_stand_ins(const fs::path &build);

} // namespace culprit::bisect
