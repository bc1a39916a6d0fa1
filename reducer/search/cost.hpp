#pragma once

#include <compare>
#include <cstddef>
#include <string_view>

namespace culprit::reducer {

/// The measure that the reducer minimizes, compared in member order. Every accepted cut lowers it,
/// so reduction terminates.
struct Cost {
  size_t instructions = 0;
  size_t placeholders = 0; ///< operands that are `undef`, `poison`, `null`, or a constant condition
  size_t bytes = 0;

  auto operator<=>(const Cost &) const = default;
};

/// Works line by line without parsing, so it is fast and accepts IR of any release.
Cost cost_of(std::string_view text);

} // namespace culprit::reducer
