#include "triage/suspects.hpp"

#include "culprit/core/back_end.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/pattern.hpp"
#include "triage/subjects.hpp"

#include <array>

namespace culprit::triage {
namespace {

constexpr size_t most_suspects = 5;

/// Where the tests are of a suite that Culprit cannot run; empty if that is not known either.
std::string folder_of_other_suite(const std::string &suite) {
  constexpr auto folders = std::to_array<std::pair<const char *, const char *>>({
      {"^Builtins", "compiler-rt/test/builtins"},
      {"^Scudo", "compiler-rt/test/scudo"},
      {"^HWAddressSanitizer", "compiler-rt/test/hwasan"},
      {"^AddressSanitizer", "compiler-rt/test/asan"},
      {"^ThreadSanitizer", "compiler-rt/test/tsan"},
      {"Sanitizer|^(?:Interception|MemProfiler|XRay|ShadowCallStack)", "compiler-rt/test"},
      {"^libc$", "libc/test"},
      {"^(?:libomptarget|[Oo]ffload)", "offload/test"},
      {"^(?:libarcher|OMPT|ompd)", "openmp/tools"},
  });
  for (const auto &[name, folder] : folders)
    if (matches(suite, Pattern(name)))
      return folder;
  return "";
}

} // namespace

bisect::Clues clues_of(const reports::ReportedFailure &reported,
                       const bisect::Repository &repository, const bisect::Id &bad) {
  bisect::Clues clues{.failure = reported.failure, .output = reported.output};
  if (reported.test.empty())
    return clues;
  if (obstacle_to_replay(reported)) {
    if (std::string folder = folder_of_other_suite(reported.suite); !folder.empty())
      clues.test = folder + "/" + reported.test;
    return clues;
  }
  clues.test = test_in_tree(repository, bad, reported).path;
  clues.back_ends = bisect::back_ends_for(
      repository.read(repository.commit(bad).tree, clues.test).value_or(""), {});
  if (auto folders = split(reported.test, '/'); clues.back_ends.empty() && folders.size() > 2)
    if (std::string back_end = back_end_of(lower(folders[1])); !back_end.empty())
      clues.back_ends.push_back(back_end);
  return clues;
}

void add_suspects(Diagnosis &one, const reports::ReportedFailure &reported,
                  const bisect::Repository &repository, const bisect::Timeline &timeline) {
  std::vector<bisect::Id> range(timeline.commits.begin() + static_cast<long>(timeline.good) + 1,
                                timeline.commits.begin() + static_cast<long>(timeline.bad) + 1);
  bisect::Clues clues{.failure = reported.failure};
  try {
    clues = clues_of(reported, repository, range.back());
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): the test's path is no clue then
  }
  one.suspects = bisect::rank(repository, range, clues);
  one.suspects.resize(std::min(one.suspects.size(), most_suspects));
  for (const bisect::Suspicion &suspect : one.suspects)
    one.commits.emplace(suspect.commit, repository.commit(suspect.commit));
}

} // namespace culprit::triage
