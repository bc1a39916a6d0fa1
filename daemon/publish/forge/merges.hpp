#pragma once

#include "api.hpp"

namespace culprit::publish {

/// Returns the pull request of this repository whose merge brought in `commit`, or null.
Json merged_pull_request(Api &api, const std::string &commit);

} // namespace culprit::publish
