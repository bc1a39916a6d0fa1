// How directly a source file takes part in what has failed, going by its path alone.
#pragma once

#include "culprit/bisect/ranking.hpp"

namespace culprit::bisect {

struct Reach {
  double odds = 0; ///< 1 for code that the test is about
  std::string reason;
};

Reach reach_of(const std::string &path, const Clues &clues, const Layout &layout);

} // namespace culprit::bisect
