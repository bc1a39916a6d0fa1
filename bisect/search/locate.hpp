// Finding where a failure begins. The search runs on the incremental tree, skips commits by the
// build graph and follows a ranking; each of these can mislead, so clean builds have the last word.
#pragma once

#include "search/investigation.hpp"

#include <variant>

namespace culprit::bisect {

/// The test fails at `top`, and is expected to pass at `floor`.
struct Range {
  size_t floor;
  size_t top;
  Id pinned; ///< whose copy of the test is run; empty for each commit's own
};

/// On clean builds the commit fails, and its parent passes or has no test to run.
struct Boundary {
  size_t commit;
  /// Another commit, without which the top passes.
  std::optional<size_t> also_reverts;
};
/// The top passes without the commit; its own tree or its parent's gives no answer, or was not
/// built.
struct Reverted {
  size_t commit;
  Probe passing;
};
/// Commits that give no answer hide the boundary.
struct Hidden {
  std::vector<size_t> candidates;
};
/// It fails at this commit, which is not after the floor.
struct FloorFails {
  size_t commit;
};
using Location = std::variant<Boundary, Reverted, Hidden, FloorFails>;

enum class Method : std::uint8_t {
  history, ///< no reverts
  any,
  quick, ///< any, and a revert that passes is the answer
};

Location locate(const Investigation &inv, Range range, Method method);

/// Looks back from `failing` in growing steps for a range that begins with a pass, or with a commit
/// that lacks the test.
std::optional<Range> look_back(const Investigation &inv, size_t failing, const Id &pinned);

/// Tries the likeliest commits before `failing` for one without which `failing` passes.
std::optional<Reverted> revert_earlier(const Investigation &inv, size_t failing, const Id &pinned);

} // namespace culprit::bisect
