#pragma once

#include "search/locate.hpp"

namespace culprit::bisect {

/// Says who is to blame for the failure at bad, which has been reproduced on a clean build. The
/// verdict is `regression`, `collision`, `bad-test`, `own-change`, `preexisting` or `inconclusive`.
Finding blame(const Investigation &inv);

/// Looks at the tip: finds a fix that has landed, or tries the reverts, and gives the advice.
Finding advise(const Investigation &inv, Finding finding);
/// The probes that `advise` makes for a regression that the tip still has.
std::vector<Probe> probes_to_advise(const Investigation &inv, size_t culprit);

} // namespace culprit::bisect
