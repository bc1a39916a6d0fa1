// Turns a crash of clang into a task: on IR where the output is IR, and otherwise on the source.
// The script that clang leaves when it crashes is read, and never run.
#pragma once

#include "session.hpp"

namespace culprit::reducer {

/// Returns the crash script that belongs with `input`, which may be the script or the source.
/// Returns nothing for any other kind of file, and for source without one.
std::optional<fs::path> clang_crash_script(const fs::path &input);

/// Each of these throws NoResult if IR is asked for, and the crash is in the front end.
Task task_from_clang_crash(Session &session, const fs::path &script);
/// For the request's input and `clang_arguments`.
Task task_from_clang_arguments(Session &session);
/// For a compiler's command and the source in `file`, which `task` has as they were given.
Task task_from_source(Session &session, const Task &task, const fs::path &file);

} // namespace culprit::reducer
