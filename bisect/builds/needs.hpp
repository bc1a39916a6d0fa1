// What a subject needs of a build, as far as the tree's text shows it.
#pragma once

#include "builds/build_config.hpp"

namespace culprit::bisect {

/// Whether the tree's own lit runs its tests. If not, Culprit replays them.
bool runs_own_lit(const Repository &repository, const Id &tree, const BuildSettings &settings);

/// The text of each `lit.local.cfg` that applies to a test, outermost first, with its path.
std::vector<std::pair<std::string, std::string>>
local_configurations(const Repository &repository, const Id &tree, const std::string &test);

/// The programs that a test's RUN lines begin their commands with, and those without which lit
/// would lack a feature that the test names. A run may show that it needs more.
Strings programs_named_in(std::string_view test_text);

/// The least that can run the subject at `tree`, with the probe flags.
BuildConfig smallest_config(const Repository &repository, const Id &tree, const Subject &subject,
                            const BuildSettings &settings);

/// What `warm` and `build` store of a commit: the tools, and what lit needs to run tests on them.
struct StoredNeeds {
  BuildConfig config;
  Strings targets;
};
/// With no back ends, all are built. Throws an Error for one that the tree lacks.
StoredNeeds needs_to_store(const Repository &repository, const Id &tree, const Strings &tools,
                           const Strings &back_ends, const BuildSettings &settings);

} // namespace culprit::bisect
