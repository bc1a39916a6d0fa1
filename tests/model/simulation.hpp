// The real search, advice and comments, on invented histories.
#pragma once

#include "model/truth.hpp"

#include <map>

namespace culprit::model {

struct Tally {
  unsigned histories = 0;
  unsigned knowable = 0; ///< failing tests for which a commit can be named
  unsigned named = 0;    ///< those of them for which one was
  unsigned applied = 0;  ///< early answers that rest on an apply
  /// Those of them whose commit does fail alone, but is not why bad fails. Only bad can show that.
  unsigned applied_in_vain = 0;
  Strings faults; ///< one for each history with something untrue or harmful
  std::map<std::string, unsigned> answers;

  /// Takes in the finding for one failing test. Returns what is wrong with it.
  std::string count(const History &history, size_t test, const bisect::Finding &finding);
  std::string describe() const;
};

/// With `flaky`, the crashes of each history's first failing test happen in only some runs.
Tally simulate(unsigned first_seed, unsigned histories, bool flaky);

} // namespace culprit::model
