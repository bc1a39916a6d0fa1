// What was shown about the range. Each alternative holds the runs that prove it, and says nothing
// about the tip. Commits go by their index in the timeline.
#pragma once

#include "search/observer.hpp"

#include <variant>

namespace culprit::bisect {

/// The commit fails and its parent passes, on clean builds.
struct FirstToFail {
  size_t commit;
  Fail itself;
  Pass parent;
};
/// A later tree fails, and passes once the commit is reverted.
struct PassesWithout {
  size_t commit;
  Fail with;
  Pass without;
};
/// A commit before it passes, and fails as reported with this commit's changes alone.
struct FailsAlone {
  size_t commit;
  Fail with;
  Pass without;
};
/// The commit changed both the compiler and the test, and no earlier commit is in the test's way.
struct FailsItsOwnTest {
  size_t commit;
  Fail itself;
  std::optional<Pass> parent; ///< with the test as it was before
};
/// The commit added or changed the test, which would pass but for the `earlier` one.
struct Collision {
  size_t commit;
  size_t earlier;
  Fail with;
  Pass without;
};
/// The commit added or changed the test and no input of the tool, and no compiler tried passes it.
struct BadTest {
  size_t commit;
  Fail itself;
  std::optional<Pass> parent; ///< with the test as it was before
};
struct Undecided {
  std::vector<size_t> candidates;
  std::string reason;
};
/// Where a failure begins.
using Origin = std::variant<FirstToFail, PassesWithout, FailsAlone, FailsItsOwnTest, Collision,
                            BadTest, Undecided>;

/// It begins in the range.
struct InRange {
  Origin origin;
  std::vector<size_t> also_breaking; ///< later commits that break the test by themselves
};
/// It is there before the blamed changes.
struct BeforeRange {
  size_t commit; ///< good, or the pull request's base
  Fail there;
  Origin origin;
  std::vector<size_t> also_breaking;
};
/// The pull request fails, and its base passes or has no test to run.
struct OwnChange {
  Fail head;
  std::optional<Pass> base;
  std::optional<Pass> base_with_new_test;
  bool changes_tool = false;
  std::optional<size_t> commit;
  std::vector<size_t> candidates;
};
struct StaleBuild {
  Pass clean;
  Fail incremental;
};
struct NotReproduced {
  Pass clean;
  std::optional<Pass> incremental;
  std::string counts;
};
struct Flaky {
  std::string counts;
  std::vector<size_t> authors; ///< the commits of the range that added or changed the test
};
/// This machine, or the fleet, failed before any cause was shown.
struct MachineFailed {
  std::string how;
};
using Cause =
    std::variant<InRange, BeforeRange, OwnChange, StaleBuild, NotReproduced, Flaky, MachineFailed>;

/// Null for a cause that has none.
inline const Origin *origin_of(const Cause &cause) {
  if (const auto *found = std::get_if<InRange>(&cause))
    return &found->origin;
  const auto *older = std::get_if<BeforeRange>(&cause);
  return older != nullptr ? &older->origin : nullptr;
}

inline std::optional<size_t> culprit_of(const Origin &origin) {
  return std::visit(Overloaded{[](const Undecided &) { return std::optional<size_t>(); },
                               [](const auto &found) { return std::optional(found.commit); }},
                    origin);
}

} // namespace culprit::bisect
