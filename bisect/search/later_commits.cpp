#include "search/later_commits.hpp"

#include <numeric>

namespace culprit::bisect {
namespace {

/// The most commits that are tried for a pass where nothing points to one.
constexpr size_t max_blind_probes = 16;

Stack with(Stack stack, size_t commit) {
  stack.insert(std::ranges::upper_bound(stack, commit), commit);
  return stack;
}

bool applies(const Investigation &inv, size_t commit, const Stack &stack, const Id &pinned) {
  return !inv.lab.conflicting(without_stack(inv, commit, stack, false, pinned));
}

bool is_enough_at_top(const Investigation &inv, const Stack &stack, const Range &range,
                      bool clean) {
  return applies(inv, range.top, stack, range.pinned) &&
         is_clear(inv, without_stack(inv, range.top, stack, clean, range.pinned), stack);
}

bool has_ended(const Investigation &inv, size_t commit, const Range &range) {
  if (commit <= range.floor || commit >= range.top)
    return false;
  if (range.pinned.empty() && !inv.has_test(commit))
    return inv.lacks_test(commit);
  // A test that is rewritten, and then fails in another way, no longer has the old failure.
  if (Probe probe = inv.at(commit);
      range.pinned.empty() && inv.changes_test(commit) && range.floor < inv.timeline.bad &&
      inv.changes_test(range.floor) && inv.observer.result(probe) == ProbeResult::unknown &&
      inv.observer.state(probe) == Observation::State::ran)
    return true;
  return inv.observer.passes(inv.at(commit, range.pinned)) &&
         inv.observer.passes(inv.clean(commit, range.pinned));
}

std::optional<size_t> first_ended(const Investigation &inv, const std::vector<size_t> &commits,
                                  const Range &range) {
  auto found =
      std::ranges::find_if(commits, [&](size_t commit) { return has_ended(inv, commit, range); });
  return found != commits.end() ? std::optional(*found) : std::nullopt;
}

/// The commits after `after` that can change the test's result, and the top.
std::vector<size_t> relevant_commits(const Investigation &inv, size_t after, size_t top) {
  std::vector<size_t> commits;
  for (size_t commit = after + 1; commit <= top; ++commit)
    if (commit == top || inv.changes_test(commit) || inv.changes_tool(commit))
      commits.push_back(commit);
  return commits;
}

std::optional<size_t> scan_for_end(const Investigation &inv, const Range &range) {
  return first_ended(inv, likeliest_between(inv, range), range);
}

/// Looks for the first later commit on which the stack's revert is not enough.
class BlockerSearch {
public:
  BlockerSearch(const Investigation &inv, const Stack &stack, const Range &range, bool clean)
      : inv_(inv), stack_(stack), range_(range), clean_(clean) {}

  /// The commits of which one is that first: one, unless others give no answer.
  std::vector<size_t> run() const {
    // With clean builds the build graph is not trusted either.
    std::vector<size_t> open(range_.top - stack_.front());
    std::iota(open.begin(), open.end(), stack_.front() + 1);
    if (!clean_)
      open = relevant_commits(inv_, stack_.front(), range_.top);
    std::erase_if(open, [&](size_t commit) { return has(stack_, commit); });
    for (std::vector<size_t> silent;;) {
      std::vector<size_t> untried = open;
      std::erase_if(untried, [&](size_t commit) { return has(silent, commit); });
      if (untried.empty() ||
          (untried.size() == 1 && open.size() > 1 && untried[0] == open.back()) || open.size() == 1)
        return open;
      size_t middle = untried[(untried.size() - 1) / 2];
      auto after = std::ranges::upper_bound(open, middle);
      if (std::optional<bool> is_enough = is_enough_at(middle);
          !is_enough || (!*is_enough && after == open.end()))
        silent.push_back(middle);
      else if (*is_enough)
        open.erase(open.begin(), after);
      else
        open.erase(after, open.end());
    }
  }

private:
  /// Nothing if the commit gives no answer for reasons of its own.
  std::optional<bool> is_enough_at(size_t commit) const {
    Probe reverted = without_stack(inv_, commit, stack_, clean_, range_.pinned);
    if (inv_.lab.conflicting(reverted))
      return std::nullopt;
    if (inv_.observer.passes(reverted))
      return true;
    if (inv_.observer.fails(reverted))
      return false;
    Probe plain = inv_.at(commit, range_.pinned);
    plain.clean = clean_;
    if (inv_.observer.result(plain) == ProbeResult::unknown)
      return std::nullopt;
    return is_clear(inv_, reverted, stack_);
  }

  const Investigation &inv_;
  const Stack &stack_;
  const Range &range_;
  bool clean_;
};

/// Whether `commit` makes the test fail on a tree that has none of the stack.
bool breaks_by_itself(const Investigation &inv, size_t commit, const Stack &stack,
                      const Id &pinned) {
  Probe after = without_stack(inv, commit, stack, true, pinned);
  Probe before = without_stack(inv, commit - 1, stack, true, pinned);
  return !inv.lab.conflicting(after) && !inv.lab.conflicting(before) && inv.observer.fails(after) &&
         !inv.observer.fails(before);
}

class FollowUp {
public:
  FollowUp(const Investigation &inv, size_t culprit, const Range &range)
      : inv_(inv), culprit_(culprit), range_(range), stack_{culprit} {}

  Aftermath run() {
    std::vector<size_t> hints;
    for (size_t commit = range_.top; commit > range_.floor; --commit)
      if (inv_.history.undoes(inv_.id(commit), inv_.id(culprit_)) ||
          (range_.pinned.empty() && inv_.changes_test(commit)))
        hints.push_back(commit);
    result_.ended_at = first_ended(inv_, hints, range_);
    while (!result_.ended_at && !take_step()) {
    }
    // A revert that only takes the test away does not show that the failure has lasted.
    if (!result_.ended_at && (result_.stack.empty() || has_switched_test_off_))
      result_.ended_at = scan_for_end(inv_, range_);
    return result_;
  }

private:
  bool is_enough(const Stack &stack, bool clean) const {
    return is_enough_at_top(inv_, stack, range_, clean);
  }

  /// Tries the stack at the top, and adds a commit to it if that is not enough. Returns whether
  /// there is nothing more to try.
  bool take_step() {
    std::optional<Stack> applicable = make_applicable(inv_, stack_, range_.top, range_.pinned);
    if (!applicable)
      return result_.is_too_large = true;
    stack_ = *applicable;
    // A commit in the way may be the fix, or may break the test again after one.
    for (size_t commit : stack_)
      if (commit != culprit_ && !result_.ended_at)
        result_.ended_at = first_ended(inv_, {commit, commit - 1}, range_);
    if (result_.ended_at)
      return true;
    // The advice is going to ask for a clean build of just this, if the top is the tip.
    bool clean = !inv_.request.quick && range_.top == inv_.timeline.tip();
    clean = clean || !is_enough(stack_, false);
    if (is_enough(stack_, clean)) {
      has_switched_test_off_ =
          !inv_.observer.passes(without_stack(inv_, range_.top, stack_, clean, range_.pinned));
      result_.stack = smallest();
      return true;
    }
    std::optional<size_t> blocker = find_blocker();
    if (blocker)
      stack_ = with(stack_, *blocker);
    return !blocker;
  }

  std::optional<size_t> find_blocker() {
    bool top_fails =
        inv_.observer.fails(without_stack(inv_, range_.top, stack_, true, range_.pinned))
            .has_value();
    result_.fails_without_culprit = result_.fails_without_culprit || top_fails;
    std::vector<size_t> found = BlockerSearch(inv_, stack_, range_, false).run();
    // An incremental tree can be stale, and a second breakage is an accusation.
    if (top_fails &&
        (found.size() != 1 || !breaks_by_itself(inv_, found[0], stack_, range_.pinned)))
      found = BlockerSearch(inv_, stack_, range_, true).run();
    if (found.size() > 1 && found.size() <= max_blind_probes)
      std::erase_if(found, [&](size_t commit) { return !is_enough(with(stack_, commit), true); });
    if (found.size() != 1)
      return std::nullopt;
    size_t blocker = found.front();
    if (top_fails && may_be_a_breakage(blocker) &&
        (breaks_by_itself(inv_, blocker, stack_, range_.pinned) ||
         is_enough(with(stack_, blocker), true))) {
      result_.also_breaking.push_back(blocker);
    }
    return blocker;
  }

  /// A change to the test may only have adapted it to the culprit, or to a second breakage. And
  /// where another failure comes and goes, a reverted tree's result says too little.
  bool may_be_a_breakage(size_t commit) const {
    if (inv_.observer.has_mixed_failures())
      return false;
    return !inv_.changes_test(commit) || (result_.also_breaking.empty() &&
                                          inv_.observer.fails(inv_.clean(commit, range_.pinned)));
  }

  /// A commit that was in the way for a while may no longer be at the top.
  Stack smallest() const {
    Stack stack = stack_;
    for (size_t commit : stack_) {
      Stack fewer = stack;
      std::erase(fewer, commit);
      if (commit != culprit_ && stack.size() > 2 && is_enough(fewer, false) &&
          is_enough(fewer, true))
        stack = fewer;
    }
    return stack;
  }

  const Investigation &inv_;
  size_t culprit_;
  const Range &range_;
  Stack stack_;
  Aftermath result_;
  bool has_switched_test_off_ = false;
};

} // namespace

std::vector<size_t> likeliest_between(const Investigation &inv, const Range &range) {
  std::vector<size_t> commits = relevant_commits(inv, range.floor, range.top);
  std::erase(commits, range.top);
  Failure failure = inv.observer.failure().value_or(Failure{});
  std::ranges::stable_sort(commits, std::greater(), [&](size_t commit) {
    return inv.history.suspicion(inv.id(commit), failure);
  });
  commits.resize(std::min(commits.size(), max_blind_probes));
  return commits;
}

Probe without_stack(const Investigation &inv, size_t commit, const Stack &stack, bool clean,
                    const Id &pinned) {
  Probe probe = inv.at(commit);
  for (auto reverted = stack.rbegin(); reverted != stack.rend(); ++reverted)
    if (*reverted <= commit)
      probe.reverts.push_back(inv.id(*reverted));
  probe.whole_revert = true;
  probe.test_from = pinned;
  probe.clean = clean;
  return probe;
}

bool is_clear(const Investigation &inv, const Probe &probe, const Stack &stack) {
  return inv.observer.passes(probe) ||
         (inv.observer.is_test_off(probe) &&
          std::ranges::any_of(stack, [&](size_t commit) { return inv.changes_test(commit); }));
}

std::optional<Stack> make_applicable(const Investigation &inv, Stack stack, size_t top,
                                     const Id &pinned) {
  const Stack needed = stack;
  if (!applies(inv, top, stack, pinned)) {
    // Reverting the first commit on which the reverts conflict gives a tree on which they did not.
    for (size_t later = stack.front() + 1; later <= top && stack.size() <= 4 * max_stack; ++later)
      if (!has(stack, later) &&
          std::ranges::any_of(stack,
                              [&](size_t commit) {
                                return commit < later &&
                                       inv.history.overlaps(inv.id(later), inv.id(commit));
                              }) &&
          !applies(inv, later, stack, pinned))
        stack = with(stack, later);
    for (size_t commit : Stack(stack.rbegin(), stack.rend())) {
      Stack fewer = stack;
      std::erase(fewer, commit);
      if (!has(needed, commit) && applies(inv, top, fewer, pinned))
        stack = fewer;
    }
  }
  return stack.size() <= max_stack && applies(inv, top, stack, pinned) ? std::optional(stack)
                                                                       : std::nullopt;
}

Stack blockers_of(const Investigation &inv, size_t commit, const Range &range) {
  Stack blockers = make_applicable(inv, {commit}, range.top, range.pinned).value_or(Stack());
  std::erase(blockers, commit);
  if (std::ranges::any_of(blockers, [&](size_t blocker) { return inv.changes_test(blocker); }))
    blockers.clear();
  return blockers;
}

Aftermath follow_up(const Investigation &inv, size_t culprit, const Range &range) {
  return FollowUp(inv, culprit, range).run();
}

std::optional<Stack> enough_without_first(const Investigation &inv, const Stack &stack,
                                          const Range &range) {
  std::vector<Stack> subsets{{}};
  for (size_t i = 1; i < stack.size(); ++i)
    for (size_t known = subsets.size(); known-- > 0;)
      subsets.push_back(with(subsets[known], stack[i]));
  std::ranges::stable_sort(subsets, {}, &Stack::size);
  auto found = std::ranges::find_if(subsets, [&](const Stack &some) {
    return !some.empty() && is_enough_at_top(inv, some, range, true);
  });
  return found != subsets.end() ? std::optional(*found) : std::nullopt;
}

std::optional<size_t> find_end(const Investigation &inv, std::optional<size_t> culprit,
                               const Range &range) {
  if (range.top - range.floor < 2)
    return std::nullopt;
  return culprit && !inv.is_xpass() ? follow_up(inv, *culprit, range).ended_at
                                    : scan_for_end(inv, range);
}

} // namespace culprit::bisect
