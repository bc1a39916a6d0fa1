// Where Culprit's own files are, in a build folder or installed under any prefix.
#pragma once

#include "culprit/core/files.hpp"

namespace culprit::job {

/// Returns the path of the running program. After an upgrade, the path leads to the new version.
fs::path own_program();
/// Returns the expected path of the fork server's library, which may not exist.
fs::path fork_server_library();

} // namespace culprit::job
