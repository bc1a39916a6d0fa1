// Describes how two compilers' outputs differ in terms of opcodes, which stay comparable while the
// input is reduced. It does no I/O.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace culprit::reducer {

struct Difference {
  /// The opcodes that the good output has more of, and those that the bad one has more of.
  std::set<std::string> lost;
  std::set<std::string> gained;
  /// If both outputs have the same opcodes, those of the instructions whose operands or order
  /// differ.
  std::set<std::string> changed;

  static Difference between(std::string_view good, std::string_view bad);
  bool empty() const { return lost.empty() && gained.empty() && changed.empty(); }
  /// Whether each of the three sets is a subset of that of `whole`, and is empty only if that one
  /// is.
  bool is_part_of(const Difference &whole) const;
};

/// Returns a diff of the significant lines of the two outputs, each marked with `-`, `+` or a
/// space.
std::string diff(std::string_view good, std::string_view bad);

} // namespace culprit::reducer
