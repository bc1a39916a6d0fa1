// One pass of the planner over a range. Its answer is tentative, and `locate` confirms it.
#pragma once

#include "search/locate.hpp"

#include <limits>

namespace culprit::bisect {

struct Narrowing {
  /// The commits that can still be the culprit, of which the last fails.
  std::vector<size_t> suspects;
  size_t floor; ///< the latest commit that passed, or the range's floor
  /// The commit without which the range's top passed.
  std::optional<size_t> reverted;
  /// The commit with which alone the range's floor failed.
  std::optional<size_t> applied;
  /// The later commits that had to be reverted with `reverted`. The top fails without these alone.
  std::vector<size_t> blockers;
};

struct SearchRules {
  bool reverts = true;
  bool visits = true;
  /// Trust neither the incremental tree nor the build graph.
  bool strict = false;
  /// Apply commits to the floor, which is built and passes. The top is not built, and is taken to
  /// fail on the report's word.
  bool applies = false;
  bool stops_early = false; ///< the early answer will not be confirmed
  /// The commits after this one are not suspects, as the failure was there already.
  size_t last_suspect = std::numeric_limits<size_t>::max();
};

/// A commit's changes made to `base`.
Probe applied_to(const Investigation &inv, size_t base, size_t commit, bool clean);

/// Bisects over the commits whose tools are at hand, which compiles nothing. The range keeps an end
/// that no such commit moves.
Range narrow_at_hand(const Investigation &inv, Range range);

Narrowing search(const Investigation &inv, const Range &range, SearchRules rules);

} // namespace culprit::bisect
