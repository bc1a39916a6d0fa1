// The CPU time that each output takes when no cache has it. Ninja's log cannot tell: it has the
// clock's time, with more jobs than cores, and in most folders only that of a ccache hit.
#pragma once

#include "culprit/core/files.hpp"

#include <map>

namespace culprit::bisect {

/// Seconds by the output's path in the build folder.
using WorkTimes = std::map<std::string, double, std::less<>>;

WorkTimes read_work_times(const fs::path &file);

/// Shares the CPU time of one run of Ninja among the lines that it has added to its log, and adds
/// to `file` the outputs for which that has nothing but a cache hit.
void add_work_times(const fs::path &file, std::string_view new_log_lines, double cpu_seconds);

/// The CPU time of this process and of all its children that have ended.
double cpu_seconds();

} // namespace culprit::bisect
