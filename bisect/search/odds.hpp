// The arithmetic that the planner weighs probes with.
#pragma once

#include "culprit/bisect/planner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace culprit::bisect {

inline double entropy(double chance) {
  if (chance <= 0 || chance >= 1)
    return 0;
  return -chance * std::log2(chance) - (1 - chance) * std::log2(1 - chance);
}

inline double total_weight(std::span<const Suspect> suspects) {
  return std::accumulate(suspects.begin(), suspects.end(), 0.0,
                         [](double sum, const Suspect &suspect) { return sum + suspect.weight; });
}

/// Broken commits come in stretches, so one near a dead end is likely to be another.
inline double chance_of_answer(const Position &position, size_t commit) {
  double chance = 1;
  for (size_t dead_end : position.dead_ends) {
    double distance = std::abs(static_cast<double>(commit) - static_cast<double>(dead_end));
    chance = std::min(chance, distance / (distance + 2));
  }
  return chance;
}

} // namespace culprit::bisect
