// What the commits after a culprit have done to its failure. They may have ended it, may depend on
// the culprit, or may break the test a second time. Reverts on later trees tell these apart.
#pragma once

#include "search/locate.hpp"

namespace culprit::bisect {

/// The most commits that are reverted together.
inline constexpr size_t max_stack = 5;

/// A culprit and the later commits that have to be reverted with it, oldest first.
using Stack = std::vector<size_t>;

/// A commit with those of the stack that it holds reverted, as `git revert` would.
Probe without_stack(const Investigation &inv, size_t commit, const Stack &stack, bool clean,
                    const Id &pinned = {});
/// Whether the failure is gone from such a probe: the test passes, or the reverts have taken it
/// away or disabled it.
bool is_clear(const Investigation &inv, const Probe &probe, const Stack &stack);

/// `stack` with the fewest later commits whose text stands in the way of its revert at `top`.
/// Nothing if that would be more than `max_stack`.
std::optional<Stack> make_applicable(const Investigation &inv, Stack stack, size_t top,
                                     const Id &pinned = {});

/// The later commits that have to be reverted with `commit` at the range's top. None if they are
/// too many, or if one changes the test, which would be another without it.
Stack blockers_of(const Investigation &inv, size_t commit, const Range &range);

struct Aftermath {
  /// The reverts that were found to make the top pass; empty if none were.
  Stack stack;
  bool is_too_large = false;
  /// A commit before the top at which the failure was over.
  std::optional<size_t> ended_at;
  bool fails_without_culprit = false;
  /// The later commits that make the test fail without the culprit.
  std::vector<size_t> also_breaking;
};

/// Grows the culprit's revert until the top passes. It stops at a commit above the floor that shows
/// the failure to have ended.
Aftermath follow_up(const Investigation &inv, size_t culprit, const Range &range);

/// The fewest commits of a stack whose reverts make the top pass without the revert of its first.
/// If there are any, that first commit's breakage is over.
std::optional<Stack> enough_without_first(const Investigation &inv, const Stack &stack,
                                          const Range &range);

/// The commits between the floor and the top that are likeliest to change the test's result.
std::vector<size_t> likeliest_between(const Investigation &inv, const Range &range);

/// A commit between two failing ones at which the failure was over, if one is found. Without a
/// culprit to follow, only the likeliest commits are tried.
std::optional<size_t> find_end(const Investigation &inv, std::optional<size_t> culprit,
                               const Range &range);

} // namespace culprit::bisect
