#include "cli/range.hpp"

#include "culprit/core/back_end.hpp"
#include "culprit/core/error.hpp"
#include "triage/json.hpp"
#include "triage/subjects.hpp"

namespace culprit::cli {
namespace {

bisect::Clues clues_of(const Arguments &arguments, const bisect::Repository &repository,
                       const bisect::Id &bad) {
  bisect::Clues clues;
  for (const std::string &target : arguments.targets) {
    std::string back_end = back_end_of(lower(target));
    clues.back_ends.push_back(back_end.empty() ? target : back_end);
  }
  if (arguments.report.empty())
    return clues;
  reports::Report report = reports::read_report_file(arguments.report);
  if (report.failures.empty())
    throw NoResult("there is no failure in {} to rank the commits by", arguments.report);
  const reports::ReportedFailure &first = report.failures.front();
  clues.failure = first.failure;
  clues.output = first.output;
  if (first.test.empty() || triage::obstacle_to_replay(first))
    return clues;
  clues.test = triage::test_in_tree(repository, bad, first).path;
  if (clues.back_ends.empty())
    clues.back_ends = bisect::back_ends_for(
        repository.read(repository.commit(bad).tree, clues.test).value_or(""), {});
  if (auto folders = split(first.test, '/'); clues.back_ends.empty() && folders.size() > 2)
    if (std::string back_end = back_end_of(lower(folders[1])); !back_end.empty())
      clues.back_ends.push_back(back_end);
  return clues;
}

} // namespace

int suspects_command(const Arguments &arguments, const Config &config, Console & /*console*/) {
  bisect::Repository repository = open_repository(config);
  require_range(arguments);
  bisect::Id bad = repository.resolve(arguments.bad);
  bisect::Timeline line =
      repository.timeline(repository.resolve(arguments.good), bad, std::nullopt, 0);
  std::vector<bisect::Suspicion> ranking =
      bisect::rank(repository, {line.commits.begin() + 1, line.commits.end()},
                   clues_of(arguments, repository, bad));
  std::string text;
  for (const bisect::Suspicion &suspicion : ranking)
    text += fmt::format("{:5.1f}%  {}  {}\n        {}\n", suspicion.score * 100,
                        bisect::short_id(suspicion.commit),
                        repository.commit(suspicion.commit).subject, join(suspicion.reasons, "; "));
  print(arguments.json ? triage::to_json(ranking) : text);
  return exit_result;
}

} // namespace culprit::cli
