#include "cli/range.hpp"

#include "culprit/core/error.hpp"
#include "publish/comment.hpp"
#include "publish/json.hpp"

namespace culprit::cli {
namespace {

/// How far back from the tip a pull request's commit is looked for: about a month of LLVM.
constexpr int max_commits_searched = 5000;
/// A comment that quotes a test is short; a log that holds no failure may be huge.
constexpr std::uintmax_t max_comment_size = 1U << 20U;

/// The Buildbot comments on a pull request only when its commit alone turned the builder red.
Arguments with_default_range(Arguments arguments, const intake::Report &report,
                             const bisect::Repository &repository, const Config &config) {
  if (report.premerge)
    return arguments;
  if (arguments.bad.empty()) {
    arguments.bad = config.tip.empty() ? "HEAD" : config.tip;
    bisect::Id id = repository.resolve(arguments.bad);
    for (int i = 0; report.pull_request && i < max_commits_searched && !id.empty(); ++i) {
      bisect::Commit commit = repository.commit(id);
      if (commit.subject.ends_with(fmt::format("(#{})", *report.pull_request))) {
        arguments.bad = id;
        if (arguments.good.empty())
          arguments.good = commit.parent;
        break;
      }
      id = commit.parent;
    }
  }
  return arguments;
}

[[noreturn]] void explain_absence(const Arguments &arguments, const Config &config) {
  std::optional<std::string> explanation;
  if (fs::is_regular_file(arguments.report) && fs::file_size(arguments.report) < max_comment_size)
    explanation =
        reducer::explain_quoted_test(read_file(arguments.report), reducer_settings(config));
  throw NoResult("there is no failure to bisect in {}{}",
                 arguments.report == "-" ? "the text" : arguments.report,
                 explanation ? ". It quotes a test: " + *explanation : "");
}

} // namespace

int triage_command(const Arguments &arguments, const Config &config, Console &console) {
  if (arguments.report.starts_with("http://") || arguments.report.starts_with("https://"))
    throw Error("{} is a URL, and Culprit fetches none; save the comment or the step's log, and "
                "give that file",
                arguments.report);
  intake::Report report = intake::read_report_file(arguments.report);
  if (report.failures.empty())
    explain_absence(arguments, config);

  std::vector<triage::Case> cases;
  if (std::optional<triage::Case> one = triage::judge_unseen(report)) {
    cases.push_back(*one);
  } else {
    bisect::Repository repository = open_repository(config);
    bisect::Request search =
        search_request(repository, with_default_range(arguments, report, repository, config),
                       config, report.premerge, console);
    cases = triage::triage(report, repository,
                           {config.build, config.test, reducer_settings(config), search,
                            config.build.state_dir / "cases"},
                           console);
  }
  for (const triage::Case &one : cases) {
    if (one.reproducer)
      console.note("the reproducer is in " + one.reproducer->file.string());
    if (!one.revert_patch.empty())
      console.note("the revert, for `git am`, is in " + one.revert_patch.string());
  }
  std::string comment = publish::comment(cases);
  console.clear();
  print(arguments.json ? publish::to_json(cases, comment) : comment);
  return exit_result;
}

} // namespace culprit::cli
