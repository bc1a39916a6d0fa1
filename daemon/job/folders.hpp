#pragma once

#include "culprit/core/files.hpp"

#include <vector>

namespace culprit::job {

/// Removes the folder, even if its owner has taken permissions away from parts of it. Symbolic
/// links are not followed.
void remove_tree(const fs::path &folder);
/// Returns the disk space that the folder takes, or nothing if part of it is unreadable. Symbolic
/// links are not followed.
std::optional<std::uint64_t> size_of_tree(const fs::path &folder);

/// Makes `folder` a bare repository that uses the objects of `git_folder` as git alternates, and
/// shares neither its refs nor its configuration.
void borrow_objects(const fs::path &folder, const fs::path &git_folder);
/// Returns the repository's own object folder and, recursively, its alternates.
std::vector<fs::path> object_folders(const fs::path &git_folder);

} // namespace culprit::job
