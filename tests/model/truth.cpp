#include "model/truth.hpp"

#include <fmt/core.h>

namespace culprit::model {
namespace {

using bisect::Advice;
using bisect::Finding;
using bisect::Verdict;

Result failure_of(const History &history, size_t test) {
  return result_of(history.trees[history.bad], test);
}

/// A mismatch is there even if a crash comes first.
bool has_failure(const History &history, size_t test, size_t commit) {
  Result failure = failure_of(history, test);
  Result result = result_of(history.trees[commit], test);
  return result == failure || (result == Result::crashes && failure == Result::mismatches &&
                               causes_of(history.trees[commit], test, failure) != 0);
}

/// For each cause that the failure has at `top`, the commit from which on it has been there.
std::set<size_t> bringers(const History &history, size_t test, size_t top,
                          const std::optional<Test> &pinned = std::nullopt) {
  auto causes = [&](size_t commit) {
    Tree tree = history.trees[commit];
    if (pinned)
      tree.tests.at(test) = *pinned;
    return causes_of(tree, test, failure_of(history, test));
  };
  std::set<size_t> commits;
  for (std::uint64_t left = causes(top); left != 0; --top) {
    std::uint64_t older = top == 0 ? 0 : left & causes(top - 1);
    if (std::exchange(left, older) != older)
      commits.insert(top);
  }
  return commits;
}

/// Whether a commit switched the test on, so that it turned the builders red.
bool enables(const History &history, size_t test, size_t commit) {
  if (commit == 0)
    return false;
  const Test &before = history.trees[commit - 1].tests.at(test);
  const Test &after = history.trees[commit].tests.at(test);
  return (before.unsupported && !after.unsupported) || before.xfail != after.xfail;
}

bool is_over(const History &history, size_t test, size_t commit) {
  const Tree &tree = history.trees[commit];
  const Test &text = tree.tests.at(test);
  return is_green(result_of(tree, test)) || !text.exists ||
         (text.xfail && !history.trees[history.bad].tests.at(test).xfail);
}

/// What is wrong with reverting these at the tip, in this order; empty if it makes the tip better.
std::string harm_of_reverting(const History &history, size_t test, const Strings &commits) {
  std::optional<Tree> tree = history.trees.back();
  for (const bisect::Id &commit : commits)
    if (tree = history.revert(*tree, index_of(commit)); !tree)
      return "does not apply";
  if (!is_green(result_of(*tree, test)))
    return "does not make the test green";
  for (size_t other = 0; other < test_count; ++other)
    if (is_green(result_of(history.trees.back(), other)) && !is_green(result_of(*tree, other)))
      return fmt::format("breaks test {}", other);
  return "";
}

std::string fault_in_blame(const History &history, size_t test, const Finding &finding) {
  if (finding.culprit.empty())
    return "";
  size_t culprit = index_of(finding.culprit);
  Verdict verdict = finding.verdict == Verdict::fixed ? finding.before_fix : finding.verdict;
  bool is_about_the_test = verdict == Verdict::collision || verdict == Verdict::bad_test;
  std::set<size_t> guilty = guilty_commits(history, test);
  // All of a pull request is its author's.
  if (verdict == Verdict::own_change)
    return culprit > history.good ? "" : "a commit of the base is taken for the pull request's";
  // A test passes against its XFAIL thanks to every commit that has taken a cause away.
  if (failure_of(history, test) == Result::xpasses && culprit > 0 &&
      result_of(history.trees[culprit - 1], test) == Result::xfails &&
      result_of(history.trees[culprit], test) == Result::xpasses)
    return "";
  if (!guilty.contains(culprit) && !(is_about_the_test && enables(history, test, culprit)))
    return "an innocent commit is named";
  if (is_about_the_test && !history.changes_test(culprit, test))
    return "a commit is blamed for a test that it has left alone";
  const bisect::Id &earlier =
      finding.verdict == Verdict::fixed ? finding.collided_with : finding.related;
  if (verdict == Verdict::collision &&
      !bringers(history, test, culprit, history.trees[culprit].tests.at(test))
           .contains(index_of(earlier)))
    return "an innocent commit is named as the other side of a collision";
  return "";
}

std::string fault_in_verdict(const History &history, size_t test, const Finding &finding) {
  bool fails_at_good = has_failure(history, test, history.good);
  switch (finding.verdict) {
  case Verdict::stale_build:
  case Verdict::not_reproduced:
    return "a failure is denied";
  case Verdict::own_change:
    return fails_at_good ? "a pull request is blamed for its base" : "";
  case Verdict::preexisting:
    return fails_at_good ? "" : "it does not fail at good";
  case Verdict::fixed: {
    bool has_ended = false;
    for (size_t commit = history.bad + 1; commit <= history.tip(); ++commit)
      has_ended = has_ended || is_over(history, test, commit);
    if (!has_ended || (finding.tip_is_clear && !is_over(history, test, history.tip())))
      return "a live failure is called fixed";
    return finding.related.empty() || is_over(history, test, index_of(finding.related))
               ? ""
               : "the fix that is named has fixed nothing";
  }
  default:
    return "";
  }
}

std::string fault_in_advice(const History &history, size_t test, const Finding &finding) {
  for (const bisect::RevertTrial &revert : finding.reverts) {
    Strings commits = revert.together_with;
    commits.push_back(revert.commit);
    if (std::string harm = harm_of_reverting(history, test, commits); revert.green && !harm.empty())
      return "a revert that is called green " + harm;
  }
  if (finding.advice == Advice::revert) {
    if (is_over(history, test, history.tip()))
      return "a revert is advised on a green tip";
    if (failure_of(history, test) == Result::xpasses)
      return "the revert of a fix is advised";
    if (std::ranges::none_of(finding.reverts, &bisect::RevertTrial::green))
      return "a revert is advised that was not seen to be green";
  }
  if (finding.advice == Advice::fix_forward && finding.verdict == Verdict::regression) {
    if (!has_failure(history, test, history.tip()))
      return "fixing forward is advised with no answer from the tip";
    // git cannot revert all changes to a file that has been renamed since.
    if (history.trees.back().names == history.trees[index_of(finding.culprit) - 1].names &&
        harm_of_reverting(history, test, {finding.culprit}).empty())
      return "fixing forward is advised where the revert is green";
  }
  return "";
}

} // namespace

std::set<size_t> guilty_commits(const History &history, size_t test) {
  return bringers(history, test, history.bad);
}

bool can_be_known(const History &history, size_t test) {
  return std::ranges::any_of(guilty_commits(history, test), [&](size_t commit) {
    if (commit == 0)
      return false;
    std::optional<Tree> without = history.revert(history.trees[history.bad], commit);
    return (result_of(history.trees[commit], test) == failure_of(history, test) &&
            is_green(result_of(history.trees[commit - 1], test))) ||
           (without && result_of(*without, test) == Result::passes);
  });
}

std::string fault_in(const History &history, size_t test, const Finding &finding) {
  Strings later = finding.also_breaking;
  if (!finding.broken_again_by.empty())
    later.push_back(finding.broken_again_by);
  for (const bisect::Id &id : later) {
    size_t again = index_of(id);
    if (!bringers(history, test, again).contains(again) && !enables(history, test, again))
      return "an innocent commit is named as a second breakage";
  }
  if (finding.evidence == bisect::Evidence::parent &&
      std::ranges::none_of(finding.probes, [](const auto &probe) { return probe.passes > 0; }))
    return "the evidence is a parent that has not passed";
  for (auto *check : {fault_in_blame, fault_in_verdict, fault_in_advice})
    if (std::string fault = check(history, test, finding); !fault.empty())
      return fault;
  return "";
}

bool may_be_cleared(const History &history, size_t commit, bool flaky) {
  // A commit has not turned a test red if another breaks it too, or if it was disabled then.
  return std::ranges::none_of(history.failing_tests(), [&](size_t test) {
    std::set<size_t> guilty = guilty_commits(history, test);
    const Test &text = history.trees[commit].tests.at(test);
    bool is_disabled =
        text.unsupported || (text.xfail && failure_of(history, test) != Result::xpasses);
    // If the test has never passed, no run can tell a later cause from the first.
    bool is_hidden = commit > 0 && is_failure(result_of(history.trees[commit - 1], test)) &&
                     std::ranges::none_of(history.trees, [&](const Tree &tree) {
                       return result_of(tree, test) == Result::passes;
                     });
    // Nor can runs tell two causes apart while a test keeps failing at one rate.
    if (flaky && test == history.failing_tests().front())
      is_hidden = is_hidden || std::none_of(history.trees.begin() + static_cast<long>(history.good),
                                            history.trees.begin() + static_cast<long>(history.bad),
                                            [&](const Tree &tree) {
                                              return causes_of(tree, test, Result::crashes) == 0;
                                            });
    return guilty == std::set{commit} && !is_hidden && !is_disabled;
  });
}

} // namespace culprit::model
