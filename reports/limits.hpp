// The limits on a report. docs/reports.md lists them, and says what happens past each.
#pragma once

#include "culprit/core/files.hpp"

namespace culprit::reports::limits {

inline constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

/// The maximum size of the file, and of what each layer of gzip expands to.
inline constexpr std::uint64_t size = max_input_size;
/// The maximum length of one line, and of one test in an xunit file.
inline constexpr size_t line_length = 16 * mebibyte;
/// The number of failures that are kept, and of further ones that are counted.
inline constexpr size_t failures = 10'000;
inline constexpr size_t counted_failures = 1'000'000;
/// The number of sanitizer reports that are read outside any test.
inline constexpr size_t sanitizer_reports = 100;
inline constexpr size_t json_depth = 64;
inline constexpr int gzip_layers = 3;
/// The maximum compression ratio. Real logs compress 10 to 50 times, and gzip can reach about
/// 1,000.
inline constexpr std::uint64_t gzip_ratio = 500;
/// Output up to this size is cheap to read, and is exempt from the limit on the ratio.
inline constexpr std::uint64_t gzip_allowance = 16 * mebibyte;

} // namespace culprit::reports::limits
