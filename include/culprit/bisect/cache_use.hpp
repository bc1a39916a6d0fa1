#pragma once

#include "culprit/core/text.hpp"

namespace culprit::bisect {

/// How ccache's remote storage has served some builds. A dead one fails no build and prints
/// nothing, so it shows only here.
struct CacheUse {
  size_t hits = 0;
  size_t misses = 0;
  size_t faults = 0; ///< errors and timeouts

  /// Reads the file that CCACHE_STATSLOG names.
  static CacheUse of(std::string_view statistics);
  CacheUse &operator+=(const CacheUse &other);
  /// Adds a sentence for the hits and one for the faults, where there are any.
  void explain(Strings &notes) const;
};

} // namespace culprit::bisect
