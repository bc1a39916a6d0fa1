// The repository and the range that the flags and the configuration name.
#pragma once

#include "cli/commands.hpp"
#include "culprit/bisect/investigate.hpp"

namespace culprit::cli {

bisect::Repository open_repository(const Config &config);
/// Throws an Error unless both --good and --bad are given.
void require_range(const Arguments &arguments);
void require_state_dir(const Config &config);
bisect::Request search_request(const bisect::Repository &repository, const Arguments &arguments,
                               const Config &config, bool premerge, Progress &progress);

} // namespace culprit::cli
