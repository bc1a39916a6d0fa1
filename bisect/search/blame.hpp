#pragma once

#include "search/locate.hpp"

namespace culprit::bisect {

/// Says who is to blame for the failure at bad, which has been reproduced on a clean build. The
/// verdict is `regression`, `collision`, `bad-test`, `own-change`, `preexisting` or `inconclusive`.
Finding blame(const Case &c);

/// Looks at the tip: finds a fix that has landed, or tries the reverts, and gives the advice.
Finding advise(const Case &c, Finding finding);

} // namespace culprit::bisect
