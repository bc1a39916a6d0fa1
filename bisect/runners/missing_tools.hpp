// The programs and libraries that a test could reach for, and that a build does not have up to
// date.
#pragma once

#include "runners/test_runner.hpp"

namespace culprit::bisect {

class MissingTools {
public:
  explicit MissingTools(const Build &build);

  /// The programs that this build could make.
  const Strings &of_this_build() const { return own_; }
  /// Those of the tree's other projects, and those that only bad's tree has.
  const Strings &of_other_builds() const { return others_; }
  /// Those of `programs` that this build could make.
  Strings buildable(Strings programs) const;

  /// What a run has lacked, if anything. It has started the stand-ins for `called`, and lit's
  /// `output` may name files that it loads or reads.
  std::variant<std::monostate, Missing, CouldNotRun>
  explain(const Strings &called, std::string_view output, bool has_failed) const;

private:
  const Build &build_;
  Strings own_;
  Strings others_;
};

} // namespace culprit::bisect
