#pragma once

#include "search/cause.hpp"
#include "search/locate.hpp"

namespace culprit::bisect {

/// Finds where the failure at bad begins, once a clean build has shown it.
Cause blame(const Investigation &inv, const Fail &bad);

} // namespace culprit::bisect
