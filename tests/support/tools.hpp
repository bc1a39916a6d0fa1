#pragma once

#include "culprit/core/error.hpp"
#include "culprit/core/process.hpp"

namespace culprit::testing {

/// A program of the LLVM that Culprit is built with.
inline std::string llvm_tool(const std::string &name) { return fs::path(CULPRIT_LLVM_BIN) / name; }

inline fs::path source_path(const fs::path &relative) { return CULPRIT_SOURCE_DIR / relative; }

inline ProcessResult run(const Strings &argv, const fs::path &cwd = {}) {
  return run_process({argv, cwd}, {.time = Seconds(600)});
}

/// The output of a program that has to succeed.
inline std::string output_of(const Strings &argv, const fs::path &cwd = {}) {
  ProcessResult result = run(argv, cwd);
  if (!result.ending.succeeded())
    throw Error("{} {}: {}{}", shell_line(argv), result.ending.describe(), result.out, result.err);
  return std::string(trim(result.out));
}

inline Strings lines_of_output(const Strings &argv, const fs::path &cwd = {}) {
  std::string text = output_of(argv, cwd);
  std::vector<std::string_view> lines = lines_of(text);
  return {lines.begin(), lines.end()};
}

inline bool is_running(int pid) { return fs::exists(fs::path("/proc") / std::to_string(pid)); }

/// Waits for something that another process does, for far longer than that should take.
template <typename Condition> bool eventually(const Condition &condition) {
  for (Stopwatch clock; clock.elapsed() < Seconds(120); wait_readable({}, Seconds(0.01)))
    if (condition())
      return true;
  return false;
}

/// A program of another release that Debian packages.
inline std::string release_tool(int release, const std::string &name) {
  return fmt::format("/usr/lib/llvm-{}/bin/{}", release, name);
}

inline fs::path write_script(const fs::path &path, const std::string &body) {
  write_file(path, "#!/bin/sh\n" + body + "\n");
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

/// The message of the Error that `action` throws; empty if it throws none.
template <typename Action> std::string error_of(const Action &action) {
  try {
    action();
  } catch (const Error &error) {
    return error.what();
  }
  return "";
}

} // namespace culprit::testing
