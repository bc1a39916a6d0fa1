#pragma once

#include "api.hpp"

namespace culprit::publish {

/// The pull request of this repository that was merged as `commit` or with it, or else null.
Json merged_pull_request(Api &api, const std::string &commit);

} // namespace culprit::publish
