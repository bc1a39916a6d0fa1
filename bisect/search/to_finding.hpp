#pragma once

#include "search/revert_plan.hpp"

namespace culprit::bisect {

/// The verdict, the advice and their wording. This is pure, and the only place that sets them.
/// `kind` is that of the failure, as it was seen here.
Finding to_finding(const Timeline &timeline, Kind kind, const Cause &cause, const TipStatus &tip,
                   const RevertPlan &plan);

} // namespace culprit::bisect
