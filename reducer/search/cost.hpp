#pragma once

#include <compare>
#include <cstddef>
#include <string_view>

namespace culprit::reducer {

/// What a reducer lowers, in order of importance. Every step lowers it, so reduction ends.
struct Cost {
  size_t instructions = 0;
  size_t placeholders = 0; ///< operands that are `undef`, `poison`, `null`, or a constant condition
  size_t bytes = 0;

  auto operator<=>(const Cost &) const = default;
};

/// Goes by lines, so it is quick and takes IR of any dialect.
Cost cost_of(std::string_view text);

} // namespace culprit::reducer
