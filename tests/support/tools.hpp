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
