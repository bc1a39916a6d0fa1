#pragma once

#include <compare>
#include <cstddef>
#include <string_view>

namespace culprit::reducer {

/// The measure that the reducer minimizes, compared in member order. Every accepted cut lowers it,
/// so reduction terminates.
struct Cost {
  size_t instructions = 0;
  /// What a reader would sooner be rid of than bytes. In IR these are the operands that are
  /// `undef`, `poison`, `null` or a constant condition.
  size_t clutter = 0;
  size_t bytes = 0;

  auto operator<=>(const Cost &) const = default;
};

using Measure = Cost (*)(std::string_view);

/// The measure of IR. It works line by line without parsing, so it is fast and accepts IR of any
/// release.
Cost cost_of(std::string_view text);

} // namespace culprit::reducer
