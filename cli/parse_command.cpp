#include "cli/commands.hpp"

#include "culprit/core/error.hpp"
#include "triage/json.hpp"
#include "triage/subjects.hpp"

namespace culprit::cli {
namespace {

std::string describe(const reports::Report &report) {
  std::string text;
  auto add = [&](std::string_view label, std::string_view value) {
    if (!value.empty())
      text += fmt::format("{}{}\n", label, value);
  };
  add("builder:      ", report.builder);
  add("pull request: ", report.pull_request ? std::to_string(*report.pull_request) : "");
  add("build:        ", report.build_url);
  for (const reports::ReportedFailure &reported : report.failures) {
    add(text.empty() ? "" : "\n", triage::name_of(reported));
    add("  kind:     ", name_of(reported.failure.kind));
    add("  tool:     ", reported.failure.tool);
    add("  message:  ", reported.failure.message);
    add("  pass:     ", reported.failure.pass);
    add("  function: ", reported.failure.function);
  }
  return text;
}

} // namespace

int parse_command(const Arguments &arguments, const Config & /*config*/, Console & /*console*/) {
  reports::Report report = reports::read_report_file(arguments.report);
  print(arguments.json ? triage::to_json(report) : describe(report));
  if (report.failures.empty())
    throw NoResult("there is no failure in {}",
                   arguments.report == "-" ? "the text" : arguments.report);
  return exit_result;
}

} // namespace culprit::cli
