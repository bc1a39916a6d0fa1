#pragma once

#include "culprit/core/files.hpp"

#include <vector>

namespace culprit::job {

/// Also where its owner has taken permissions away. No link is followed.
void remove_tree(const fs::path &folder);
/// The disk space that it takes; nothing if a part is hidden. No link is followed.
std::optional<std::uint64_t> size_of_tree(const fs::path &folder);

/// Makes `folder` a bare repository that borrows the objects in `git_folder`, and nothing else of
/// it.
void borrow_objects(const fs::path &folder, const fs::path &git_folder);
/// The repository's own object folder, and those that it borrows from.
std::vector<fs::path> object_folders(const fs::path &git_folder);

} // namespace culprit::job
