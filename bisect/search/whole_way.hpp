// What a probe is expected to cost together with all that follows it, up to the answer.
#pragma once

#include "culprit/bisect/planner.hpp"

namespace culprit::bisect {

/// Takes the search to go on by visits that halve the suspects' weight, until the culprit and its
/// parent have both been built.
double expected_seconds(const Position &position, const CostModel &costs, const Plan &plan);

} // namespace culprit::bisect
