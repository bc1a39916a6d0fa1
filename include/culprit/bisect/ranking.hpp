// How likely a commit is to have caused a failure, from its diff alone. A ranking only orders the
// probes; it is never evidence.
#pragma once

#include "culprit/bisect/subject.hpp"
#include "culprit/core/failure.hpp"

namespace culprit::bisect {

struct Clues {
  Strings back_ends; ///< such as `X86`
  std::string test;  ///< from the repository's root
  Failure failure;
  std::string output; ///< of a build failure: what Ninja failed to make
};

struct Suspicion {
  Id commit;
  double score = 0; ///< a positive weight, in proportion to the chance
  Strings reasons;
};

/// Reads nothing but the commit and its parent.
Suspicion suspect(const Repository &repository, const Id &commit, const Clues &clues);

/// The likeliest first, with scores that add up to 1.
std::vector<Suspicion> rank(const Repository &repository, const std::vector<Id> &commits,
                            const Clues &clues);

} // namespace culprit::bisect
