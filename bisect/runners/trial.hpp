// Running the subject with a given set of tools.
#pragma once

#include "culprit/bisect/bisection.hpp"

#include <functional>

namespace culprit::bisect {

class Trial {
public:
  /// `file` holds `text`, and is run by `command`, or by its RUN lines if that is empty.
  Trial(fs::path file, std::string_view text, fs::path source_root, Strings command,
        const TestSettings &settings);

  /// The tools that it runs; none if it cannot be replayed.
  Strings tools() const;
  /// Runs it `runs` times, or fewer if it is very slow. With `xfail_passes`, a failure that the
  /// test expects counts as a pass.
  Observation observe(const Toolbox &tools, unsigned runs, bool xfail_passes) const;

private:
  RunResult run(const Toolbox &tools, const Environment &environment, bool xfail_passes) const;

  fs::path file_;
  fs::path source_root_;
  Strings command_;
  const TestSettings &settings_;
  std::variant<lit::Test, CouldNotRun> test_;
};

} // namespace culprit::bisect
