#include "builds/work_times.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/text.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <fstream>

namespace culprit::bisect {
namespace {

/// A hit that has to run the preprocessor takes up to this long.
constexpr double slowest_hit = 0.4;

} // namespace

WorkTimes read_work_times(const fs::path &file) {
  WorkTimes times;
  std::ifstream lines(file);
  double seconds = 0;
  for (std::string output; std::getline(lines >> seconds >> std::ws, output);)
    times[output] = seconds;
  return times;
}

void add_work_times(const fs::path &file, std::string_view new_log_lines, double cpu_seconds) {
  static const Pattern entry(R"(^(\d+)\t(\d+)\t\d+\t([^\t]+)\t)");
  WorkTimes by_the_clock;
  double total = 0;
  for (std::string_view line : lines_of(new_log_lines)) {
    double start = 0;
    double end = 0;
    // CMake lists a generated file a second time, by its absolute path.
    if (std::string output; matches(line, entry, &start, &end, &output) && output.front() != '/')
      total += by_the_clock[output] = end - start + 1;
  }
  if (by_the_clock.empty())
    return;
  WorkTimes times = read_work_times(file);
  for (const auto &[output, share] : by_the_clock)
    if (double &known = times[output]; known < slowest_hit)
      known = std::max(known, cpu_seconds * share / total);
  std::string text;
  for (const auto &[output, seconds] : times)
    text += fmt::format("{:.3f} {}\n", seconds, output);
  replace_file(file, text);
}

double cpu_seconds() {
  double seconds = 0;
  for (auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage used{};
    getrusage(who, &used);
    for (const timeval &time : {used.ru_utime, used.ru_stime})
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  }
  return seconds;
}

} // namespace culprit::bisect
