// One pass of the planner over a range. Its answer is tentative, and `locate` confirms it.
#pragma once

#include "search/locate.hpp"

namespace culprit::bisect {

struct Narrowing {
  /// The commits that can still be the culprit, of which the last fails.
  std::vector<size_t> suspects;
  size_t floor; ///< the latest commit that passed, or the range's floor
  /// The commit without which the range's top passed.
  std::optional<size_t> reverted;
};

struct SearchRules {
  bool reverts = true;
  bool visits = true;
  /// Trust neither the incremental tree nor the build graph.
  bool strict = false;
};

Narrowing search(const Investigation &inv, const Range &range, SearchRules rules);

} // namespace culprit::bisect
