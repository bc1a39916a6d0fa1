// One pass of the planner over a span. Its answer is a lead, which `locate` confirms.
#pragma once

#include "search/locate.hpp"

namespace culprit::bisect {

struct Lead {
  /// The commits that can still be the culprit, of which the last fails.
  std::vector<size_t> suspects;
  size_t floor; ///< the latest commit that passed, or the span's floor
  /// The commit without which the span's top passed.
  std::optional<size_t> reverted;
};

struct SearchRules {
  bool reverts = true;
  bool visits = true;
  /// Trust neither the incremental tree nor the build graph.
  bool strict = false;
};

Lead search(const Case &c, const Span &span, SearchRules rules);

} // namespace culprit::bisect
