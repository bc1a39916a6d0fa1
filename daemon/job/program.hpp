// Where Culprit's own files are, in a build folder or installed under any prefix.
#pragma once

#include "culprit/core/files.hpp"

namespace culprit::job {

/// After an upgrade, this is the new program.
fs::path own_program();
/// It need not exist.
fs::path fork_server_library();

} // namespace culprit::job
