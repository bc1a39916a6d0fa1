#pragma once

#include "triage/revert_patch.hpp"

namespace culprit::service {

/// Commits the steps of a revert on top of `tip`, in a bare repository, and returns the last
/// commit. No ref is changed.
bisect::Id commit_revert(const fs::path &git_folder, const bisect::Id &tip,
                         const std::vector<triage::RevertStep> &steps, const std::string &email);

} // namespace culprit::service
