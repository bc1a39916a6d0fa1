// What this machine's lab and the fleet's share, so that the same outcome means the same in both.
#pragma once

#include "culprit/bisect/ranking.hpp"
#include "runners/test_runner.hpp"

namespace culprit::bisect {

/// Of a lit test; empty for any other subject.
std::string test_path(const Subject &subject);
Clues clues_of(const Repository &repository, const Subject &subject, const Timeline &timeline);

/// What a failed build says about its tree, or about its machine.
Observation observation_of(const BuildFailed &failed);
/// What a build says where the subject is one of its outputs.
Observation observation_of(const BuildResult &result, const BuildOutput &output, bool is_bad);
std::string end_of_log(std::string_view log);

} // namespace culprit::bisect
