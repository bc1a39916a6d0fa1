#include "cli/range.hpp"

#include "culprit/core/back_end.hpp"
#include "culprit/core/error.hpp"
#include "triage/json.hpp"
#include "triage/suspects.hpp"

namespace culprit::cli {
namespace {

bisect::Clues clues_of(const Arguments &arguments, const bisect::Repository &repository,
                       const bisect::Id &bad) {
  bisect::Clues clues;
  if (!arguments.report.empty()) {
    reports::Report report = reports::read_report_file(arguments.report);
    if (report.failures.empty())
      throw NoResult("there is no failure in {} to rank the commits by", arguments.report);
    clues = triage::clues_of(report.failures.front(), repository, bad);
  }
  if (!arguments.targets.empty())
    clues.back_ends.clear();
  for (const std::string &target : arguments.targets) {
    std::string back_end = back_end_of(lower(target));
    clues.back_ends.push_back(back_end.empty() ? target : back_end);
  }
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
