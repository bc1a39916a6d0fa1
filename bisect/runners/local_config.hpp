// The little of `lit.local.cfg` that the replay can read. It is Python, and may change anything.
#pragma once

#include "builds/build_config.hpp"

namespace culprit::bisect {

/// Why a test cannot be replayed under the `lit.local.cfg` files above it; nothing if it can.
std::optional<CouldNotRun> local_obstacle(const Repository &repository, const Id &tree,
                                          const std::string &test, const BuildConfig &config);

} // namespace culprit::bisect
