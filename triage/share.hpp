// A report's failures are taken in turn. After each investigation the others are run on the builds
// that decided it, and those that give the same results share its verdict.
#pragma once

#include "culprit/core/failure.hpp"

#include <functional>
#include <vector>

namespace culprit::triage {

/// Indices of failures.
using Members = std::vector<size_t>;

/// `diagnose` investigates one failure, and says which of the others that it is offered share the
/// verdict. It is offered those of the same kind, as each kind is worth a reproducer of its own.
inline void
take_in_turn(const std::vector<Kind> &kinds,
             const std::function<std::vector<bool>(size_t, const Members &)> &diagnose) {
  std::vector<bool> is_done(kinds.size());
  for (size_t first = 0; first < kinds.size(); ++first) {
    if (is_done[first])
      continue;
    Members others;
    for (size_t other = first + 1; other < kinds.size(); ++other)
      if (!is_done[other] && kinds[other] == kinds[first])
        others.push_back(other);
    std::vector<bool> shares = diagnose(first, others);
    for (size_t i = 0; i < shares.size(); ++i)
      is_done[others[i]] = shares[i];
  }
}

} // namespace culprit::triage
