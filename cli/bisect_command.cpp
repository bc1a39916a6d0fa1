#include "cli/range.hpp"

#include "buildbot/fleet.hpp"
#include "culprit/core/error.hpp"
#include "culprit/core/outputs.hpp"
#include "culprit/core/wrong_code.hpp"
#include "triage/comment.hpp"
#include "triage/json.hpp"
#include "triage/subjects.hpp"

namespace culprit::cli {
namespace {

bisect::PinnedInput pinned_input(const Arguments &arguments, Console &console) {
  bisect::PinnedInput input{
      fs::path(arguments.input).filename(), read_file(arguments.input),
      with_input_marker(with_outputs_discarded(arguments.command), arguments.input),
      arguments.wrong_code};
  if (!input.command.empty() || input.wrong_code || !contains(input.text, "RUN:"))
    check_tool_command(input.command);
  if (input.wrong_code) {
    makes_object(input.command);
    if (std::string doubt = reducer::check_defined(input.text); !doubt.empty())
      console.note(doubt);
  }
  // A command pasted from a log has the path of one build's tool. Keep only the name, so that each
  // commit runs the tool built from it.
  if (!input.command.empty())
    input.command.front() = tool_name(input.command.front());
  return input;
}

/// If `test` is the path of a file inside the clone, as shell completion produces, makes it
/// relative to the clone's root.
std::string within(const fs::path &clone, const std::string &test) {
  std::error_code ignored;
  if (!fs::is_regular_file(test, ignored) || !is_within(fs::absolute(test).parent_path(), clone))
    return test;
  return fs::relative(fs::absolute(test).parent_path(), clone) / fs::path(test).filename();
}

Failure reported_failure(const std::string &file) {
  reports::Report report = reports::read_report_file(file);
  if (report.failures.empty())
    throw NoResult("there is no failure in {}", file);
  if (report.failures.size() > 1)
    throw Error("{} has {}; give --report one of them, or use `culprit triage`", file,
                counted(report.failures.size(), "failure"));
  return report.failures.front().failure;
}

triage::Diagnosis bisect_repository(const Arguments &arguments, const Config &config,
                                    Console &console) {
  bisect::Repository repository = open_repository(config);
  bisect::Request request = search_request(repository, arguments, config, false, console);
  bisect::Subject subject = bisect::BuildOutput{arguments.build_output};
  if (!arguments.input.empty())
    subject = pinned_input(arguments, console);
  else if (!arguments.lit_test.empty())
    subject = triage::test_named(repository, repository.resolve(arguments.bad),
                                 within(config.repo, arguments.lit_test));
  if (!arguments.report.empty())
    request.reported = reported_failure(arguments.report);
  triage::FleetAccess fleet;
  if (!arguments.probe_builder.empty())
    fleet = buildbot::access_to(config.fleet_for("", false, arguments.probe_builder));
  triage::Prober prober(repository, config.build, config.test, fleet, console);
  bisect::Finding finding = prober.investigate(subject, request, "");
  prober.finish();
  return triage::describe_commits({.finding = finding}, repository);
}

} // namespace

int bisect_command(const Arguments &arguments, const Config &config, Console &console) {
  Strings subjects{arguments.input, arguments.lit_test, arguments.build_output};
  std::erase(subjects, "");
  if (subjects.size() != 1)
    throw Error(
        "say what fails, with one of --input FILE, --lit-test PATH and --build-output PATH");
  if (arguments.input.empty() && !arguments.command.empty())
    throw Error("a command after `--` needs --input FILE; a lit test has its own RUN lines");
  triage::Diagnosis one =
      arguments.toolchains.empty()
          ? bisect_repository(arguments, config, console)
          : triage::Diagnosis{.finding = bisect::bisect_toolchains(arguments.toolchains,
                                                                   pinned_input(arguments, console),
                                                                   config.test, console)};
  one.tests = subjects;
  console.clear();
  print(arguments.json ? triage::to_json(one.finding) : triage::summary(one));
  return exit_result;
}

} // namespace culprit::cli
