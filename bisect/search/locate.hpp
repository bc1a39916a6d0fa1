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
  bool top_passes_without = false;
  std::vector<size_t> also_breaking; ///< later commits that break the test by themselves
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

inline std::optional<size_t> commit_of(const Location &location) {
  if (const auto *boundary = std::get_if<Boundary>(&location))
    return boundary->commit;
  const auto *reverted = std::get_if<Reverted>(&location);
  return reverted != nullptr ? std::optional(reverted->commit) : std::nullopt;
}

inline std::vector<size_t> also_breaking_in(const Location &location) {
  const auto *boundary = std::get_if<Boundary>(&location);
  return boundary != nullptr ? boundary->also_breaking : std::vector<size_t>();
}

enum class Method : std::uint8_t {
  history, ///< no reverts
  any,
  quick, ///< any, and a revert that passes is the answer
};

void note_boundary(const Investigation &inv, size_t commit);

/// Finds the beginning of the failure that the top has, and not of one that ended on the way.
/// With `until`, that failure has to last up to this later commit, which fails too.
Location locate(const Investigation &inv, Range range, Method method,
                std::optional<size_t> until = std::nullopt);

/// Looks back from `failing` in growing steps for a range that begins with a pass, or with a commit
/// that lacks the test.
std::optional<Range> look_back(const Investigation &inv, size_t failing, const Id &pinned);

/// Tries the likeliest commits before `failing` for one without which `failing` passes.
std::optional<Reverted> revert_earlier(const Investigation &inv, size_t failing, const Id &pinned);

} // namespace culprit::bisect
