// What a failure report says. An empty field is one that the text does not give.
#pragma once

#include "culprit/core/builder_configuration.hpp"
#include "culprit/core/failure.hpp"
#include "culprit/core/files.hpp"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace culprit::reports {

struct ReportedFailure {
  std::string suite; ///< such as `LLVM`
  std::string test;  ///< lit's path within the suite
  /// Set if `test` may be inexact: the premerge comment turns `.` in a folder's name into `_`, so
  /// the real path must be looked up in the source tree.
  bool lossy_name = false;
  /// Of a build failure: what Ninja failed to make, by the name that it has on Linux.
  std::string output;
  Failure failure;
  /// Where `test` is a shard of a GoogleTest program: the case that failed, as `Suite/Case`.
  std::string unit_case;
};

struct Report {
  std::string builder;
  std::string worker;
  std::string build_url;
  std::optional<long> pull_request;
  bool premerge = false;
  bool windows = false; ///< the run was on Windows
  std::vector<ReportedFailure> failures;
  BuilderConfiguration configuration;
  /// How many failures the text has beyond those in `failures`, which holds at most 10,000.
  size_t more_failures = 0;
};

/// Whether lit's name for a test is that of a shard, such as `Support/./SupportTests/5/6`.
bool is_shard(std::string_view test);
/// A test's path within its suite, which for a unit test has its case in place of the shard.
std::string stable_name(const ReportedFailure &reported);

/// Throws an Error for a text that is over a limit, or whose only failures cannot be read.
Report read_report(std::string_view text);
using Sink = std::function<void(std::string_view)>;
/// Reads what `source` gives to its sink, and keeps none of it in memory.
Report read_report_from(const std::function<void(const Sink &)> &source);
/// Reads a file, or standard input for `-`.
Report read_report_file(const fs::path &path);

} // namespace culprit::reports
