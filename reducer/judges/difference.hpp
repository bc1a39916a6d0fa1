// How the outputs of two compilers differ, in terms that survive a reduction. Pure.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace culprit::reducer {

struct Difference {
  /// The opcodes that the good output has more of, and those that the bad one has more of.
  std::set<std::string> lost;
  std::set<std::string> gained;
  /// Where the opcodes are the same: those whose operands or order differ.
  std::set<std::string> changed;

  static Difference between(std::string_view good, std::string_view bad);
  bool empty() const { return lost.empty() && gained.empty() && changed.empty(); }
  /// Whether this is some of `whole`, of each kind that `whole` has, and nothing else.
  bool is_part_of(const Difference &whole) const;
};

/// The lines that matter of the two outputs, marked with `-`, `+` or a space.
std::string diff(std::string_view good, std::string_view bad);

} // namespace culprit::reducer
