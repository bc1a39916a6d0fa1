// Which reverts were tried at the tip, and what they did there. LLVM's policy is to revert to
// green, so a revert counts only if it ends the failure and breaks nothing else that was tried.
#pragma once

#include "search/cause.hpp"
#include "search/later_commits.hpp"
#include "search/tip.hpp"

namespace culprit::bisect {

struct Revert {
  struct Green {
    std::optional<Pass> pass; ///< none if the revert takes the test away
  };
  /// It was shown not to apply, not to build, not to pass, or to break another test.
  struct Harmful {
    std::string how;
  };
  /// A machine failed, or the result gave no answer.
  struct Unknown {
    std::string why;
  };

  Stack stack;
  std::variant<Green, Harmful, Unknown> outcome;
  unsigned other_tests = 0;
  unsigned tests_left_out = 0;
  Strings newly_failing;
  bool breaks_a_build = false; ///< of a tool that another test needs
  /// The failing test has neither passed nor shown its failure, which says nothing of other tests.
  bool is_about_the_test = false;
};

/// The reverts of one commit: first by itself, and then with what stands in its way.
struct RevertsOf {
  std::vector<Revert> tried;
  std::vector<size_t> in_the_way;
  bool is_too_large = false;         ///< more than `max_stack` commits would have to go
  std::vector<size_t> also_breaking; ///< later commits that break the test too
};

struct RevertPlan {
  /// For the culprit, and after it for the earlier commit of a collision.
  std::vector<RevertsOf> commits;
  /// Where the tip gives no answer: the culprit's revert on the newest commit that does.
  std::optional<Pass> before_tip;
};

RevertPlan plan_reverts(const Investigation &inv, const Origin &origin, const TipStatus &tip);

/// The probes that the advice needs for a regression that the tip still has.
std::vector<Probe> probes_to_advise(const Investigation &inv, size_t culprit);

} // namespace culprit::bisect
