#include "buildbot/fleet_log.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/transcript.hpp"
#include "reports/report.hpp"

#include <map>

namespace culprit::buildbot {
namespace {

using bisect::Delivery;
using bisect::TestRun;

/// One of the worker's own lines, and what follows it up to the next.
struct Section {
  std::string_view line;
  std::string_view text;
};

/// The first has no line.
std::vector<Section> sections_of(std::string_view log) {
  constexpr std::string_view marker = "\nculprit-probe: ";
  std::vector<Section> sections;
  for (std::string_view line;;) {
    size_t next = log.find(marker);
    sections.push_back({line, log.substr(0, next)});
    if (next == std::string_view::npos)
      return sections;
    log.remove_prefix(next + marker.size());
    size_t end = std::min(log.find('\n'), log.size());
    line = trim(log.substr(0, end));
    log.remove_prefix(end);
  }
}

std::vector<reports::ReportedFailure> failures_in(std::string_view text) {
  try {
    return reports::read_report(text).failures;
  } catch (const Error &) { // over a reader's limit, which leaves the failure unknown
    return {};
  }
}

/// `status` is the exit status of a GoogleTest program, which is negative for a signal.
TestRun unit_run_of(const std::string &program, int status, std::string_view output) {
  using enum TestRun::Code;
  Ending ending{status < 0 ? Ending::How::signalled : Ending::How::exited, std::abs(status)};
  RunResult result = lit::interpret_gtest(program, ending, output);
  if (const auto *failed = std::get_if<Failed>(&result))
    return {fail, failed->failure};
  return {std::holds_alternative<Passed>(result) ? pass : unsupported};
}

TestRun run_of(std::string_view code, std::string_view output) {
  using enum TestRun::Code;
  if (code == "PASS")
    return {pass};
  if (code == "XFAIL")
    return {xfail};
  if (code == "UNSUPPORTED" || code == "SKIPPED" || code == "EXCLUDED")
    return {unsupported};
  if (code == "TIMEOUT")
    return {fail, {.kind = Kind::timeout}};
  if (code == "FLAKYPASS") // the test allows itself retries, so its builders count this as green
    return {pass};
  static const Pattern unit(R"(^GTEST (\S+) (-?\d{1,9})$)");
  int status = 0;
  if (std::string program; matches(code, unit, &program, &status))
    return unit_run_of(program, status, output);
  std::vector<reports::ReportedFailure> failures = failures_in(output);
  return {fail, failures.empty() ? Failure() : failures.front().failure,
          lit::read_transcript(output).run_line};
}

std::string without_markers(std::string_view log) {
  std::string text;
  for (const Section &section : sections_of(log))
    if (!trim(section.text).empty())
      text.append(trim(section.text)).push_back('\n');
  return text;
}

} // namespace

bisect::OrderState read_probe(const ProbeLogs &logs) {
  using enum Delivery::End;
  static const std::map<std::string_view, Delivery::End> ends{{"other-tree", other_tree},
                                                              {"unbuildable", unbuildable},
                                                              {"no-test", no_test},
                                                              {"done", done}};
  static const Pattern cache(R"(^cache (\d+) hits (\d+) misses (\d+) faults$)");
  Delivery delivery{.build_log = without_markers(logs.build),
                    .test_log = without_markers(logs.test)};
  bool has_ended = false;
  for (const std::string *log : {&logs.checkout, &logs.build, &logs.test})
    for (auto [line, text] : sections_of(*log)) {
      if (consume(line, "run ")) {
        delivery.runs.push_back(run_of(line, text));
      } else if (consume(line, "built ")) {
        for (std::string_view target : split(line, ' '))
          delivery.built.emplace_back(target);
      } else if (consume(line, "end ") && ends.contains(line) && !has_ended) {
        // The first counts: a test that ran after a failed build has tested some older tool.
        delivery.end = ends.at(line);
        has_ended = true;
      } else {
        matches(line, cache, &delivery.cache.hits, &delivery.cache.misses, &delivery.cache.faults);
      }
    }
  if (!has_ended)
    return bisect::Lost{"its log does not say how it ended"};
  if (delivery.end == unbuildable)
    for (const reports::ReportedFailure &found : failures_in(delivery.build_log))
      if (found.failure.kind == Kind::infrastructure)
        return bisect::Lost{"the worker broke the build: " + found.failure.message};
  return delivery;
}

} // namespace culprit::buildbot
