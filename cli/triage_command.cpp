#include "cli/range.hpp"

#include "buildbot/history.hpp"
#include "culprit/core/error.hpp"
#include "job/job.hpp"
#include "triage/comment.hpp"
#include "triage/json.hpp"
#include "triage/subjects.hpp"

namespace culprit::cli {
namespace {

/// Larger files are not searched for a quoted test: a comment that quotes one is short, while a log
/// without a failure may be huge.
constexpr std::uintmax_t max_comment_size = 1U << 20U;

class ToConsole : public job::Listener {
public:
  explicit ToConsole(Console &console) : console_(console) {}
  void status(std::string_view text) override { console_.status(text); }
  void note(std::string_view text) override { console_.note(text); }

private:
  Console &console_;
};

/// Defaults the range to the commit of the report's pull request, or else --bad to the tip.
/// Buildbot comments on a pull request only when its commit alone turned the builder red.
void add_default_range(Arguments &arguments, const reports::Report &report,
                       const bisect::Repository &repository, const Config &config) {
  if (report.premerge || !arguments.bad.empty())
    return;
  arguments.bad = config.tip.empty() ? "HEAD" : config.tip;
  if (!report.pull_request)
    return;
  bisect::Id merged = triage::commit_of_pull_request(repository, repository.resolve(arguments.bad),
                                                     *report.pull_request);
  if (merged.empty())
    return;
  arguments.bad = merged;
  if (arguments.good.empty())
    arguments.good = repository.commit(merged).parent;
}

/// Reads a build's logs, and fills in --good and --bad from the builder's history if they are not
/// given.
reports::Report read_build(Arguments &arguments, const Config &config, Console &console) {
  std::optional<buildbot::BuildAddress> address = buildbot::parse_build_url(arguments.report);
  if (!address)
    throw Error("{} is not the URL of a Buildbot build, which ends in #/builders/B/builds/N; for "
                "any other report, save it and give that file",
                arguments.report);
  buildbot::Client client(address->master);
  buildbot::History logs(client, nullptr);
  buildbot::Outcome outcome = logs.read(logs.find(address->path));
  reports::Report report = outcome.report;
  if (report.failures.empty() || triage::judge_unseen(report))
    return report;
  report.configuration = logs.configuration(outcome.build);
  bisect::Repository repository = open_repository(config);
  buildbot::History history(client, &repository);
  outcome.build = history.with_our_revision(outcome.build);
  if (arguments.bad.empty())
    arguments.bad = outcome.build.revision;
  if (!arguments.good.empty())
    return report;
  // If the clone lacks the commit, this throws an error that says what to do.
  repository.resolve(outcome.build.revision);
  if (auto news = history.news(outcome, report.failures)) {
    if (size_t old = report.failures.size() - news->failures.size(); old > 0)
      console.note(fmt::format("the builder was red already; to include its {}, add --good",
                               counted(old, "older failure")));
    report.failures = news->failures;
    arguments.good = news->good;
  } else if (std::optional<buildbot::Build> green = history.last_green(outcome.build)) {
    console.note(fmt::format("the last green build is {}", client.page_of(*green)));
    arguments.good = green->revision;
  } else {
    console.note(
        "no green build is found, so the search begins with the commits that are new in this one");
    arguments.good = history.start_without_green(outcome.build, outcome.build.revision);
  }
  return report;
}

[[noreturn]] void explain_absence(const Arguments &arguments, const Config &config) {
  std::optional<std::string> explanation;
  if (std::error_code ignored; fs::is_regular_file(arguments.report, ignored) &&
                               fs::file_size(arguments.report) < max_comment_size)
    explanation = reducer::explain_quoted_test(read_file(arguments.report),
                                               job::reducer_settings(config.test));
  throw NoResult("there is no failure to bisect in {}{}",
                 arguments.report == "-" ? "the text" : arguments.report,
                 explanation ? ". It quotes a test: " + *explanation : "");
}

std::vector<triage::Diagnosis> investigate(Arguments arguments, const reports::Report &report,
                                           const Config &config, Console &console) {
  if (std::optional<triage::Diagnosis> one = triage::judge_unseen(report))
    return {*one};
  bisect::Repository repository = open_repository(config);
  add_default_range(arguments, report, repository, config);
  bisect::Timeline timeline =
      search_request(repository, arguments, config, report.premerge, console).timeline;
  job::Job job{
      job::Triage{fs::absolute(config.repo), report, timeline, arguments.quick, arguments.explain,
                  config.fleet_for(report.builder, report.premerge, arguments.probe_builder)},
      config.build, config.test, config.build.state_dir / "cases"};
  ToConsole listener(console);
  if (!job.is_untrusted())
    return job::perform(job, listener);
  std::vector<triage::Diagnosis> cases = job::delegate(job, config, listener);
  for (triage::Diagnosis &one : cases)
    if (std::optional<triage::Reproducer> &found = one.reproducer) {
      // The job was untrusted, so only the extension of its file is taken.
      found->file = triage::folder_of(one, timeline, job.results) /
                    ("reproducer" + found->file.extension().string());
      replace_file(found->file, found->text);
      if (!found->result.test.empty())
        replace_file(found->test_file(), found->result.test);
    }
  return cases;
}

} // namespace

int triage_command(const Arguments &given, const Config &config, Console &console) {
  Arguments arguments = given;
  bool is_url = arguments.report.starts_with("http://") || arguments.report.starts_with("https://");
  if (is_url && arguments.premerge && (arguments.good.empty() || arguments.bad.empty()))
    throw Error("--premerge needs the base as --good, and the pull request's head as --bad");
  reports::Report report =
      is_url ? read_build(arguments, config, console) : reports::read_report_file(arguments.report);
  report.premerge = report.premerge || arguments.premerge;
  if (report.failures.empty())
    explain_absence(arguments, config);
  std::vector<triage::Diagnosis> cases =
      investigate(arguments, report, config.for_builder(report.builder), console);
  for (const triage::Diagnosis &one : cases) {
    if (one.reproducer)
      console.note("the reproducer is in " + one.reproducer->file.string());
    if (one.reproducer && !one.reproducer->result.test.empty())
      console.note("as a lit test it is in " + one.reproducer->test_file().string());
    if (!one.revert_patch.empty())
      console.note("the revert, for `git am`, is in " + one.revert_patch.string());
  }
  std::string comment = triage::comment(cases);
  console.clear();
  print(arguments.json ? triage::to_json(cases, comment) : comment);
  return exit_result;
}

} // namespace culprit::cli
