// The source and the script that clang leaves when it crashes. The script is read, and never run.
#pragma once

#include "session.hpp"

namespace culprit::reducer {

/// Returns the crash script that belongs with `input`, which may be the script or the source.
/// Returns nothing for any other kind of file.
std::optional<fs::path> clang_crash_script(const fs::path &input);

/// The IR and the llc or opt command that fail as clang does. Throws NoResult if the crash is in
/// the front end, where there is no IR yet.
Task task_from_clang_crash(Session &session, const fs::path &script);
/// Like `task_from_clang_crash`, but for the request's input and `clang_arguments`.
Task task_from_clang_arguments(Session &session);

} // namespace culprit::reducer
