#include "triage/suspects.hpp"

#include "culprit/core/back_end.hpp"
#include "culprit/core/error.hpp"
#include "triage/subjects.hpp"

namespace culprit::triage {
namespace {

constexpr size_t most_suspects = 5;

} // namespace

bisect::Clues clues_of(const reports::ReportedFailure &reported,
                       const bisect::Repository &repository, const bisect::Id &bad) {
  bisect::Clues clues{.failure = reported.failure, .output = reported.output};
  if (reported.test.empty() || obstacle_to_replay(reported))
    return clues;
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
