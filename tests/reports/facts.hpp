// A report's facts as text, which is how a fixture states what it expects.
#pragma once

#include "reports/report.hpp"

#include <fmt/core.h>

namespace culprit::testing {

/// Each fact that is known, by name.
using Facts = std::vector<std::pair<std::string, std::string>>;

inline Facts known(Facts facts) {
  std::erase_if(facts, [](const auto &fact) { return fact.second.empty(); });
  return facts;
}

inline Facts facts_of(const reports::Report &report) {
  return known({{"builder", report.builder},
                {"worker", report.worker},
                {"build", report.build_url},
                {"pull request", report.pull_request ? std::to_string(*report.pull_request) : ""},
                {"premerge", report.premerge ? "yes" : ""},
                {"windows", report.windows ? "yes" : ""}});
}

inline Facts facts_of(const reports::ReportedFailure &found) {
  const Failure &failure = found.failure;
  return known({{"kind", std::string(failure.kind == Kind::unknown ? "" : name_of(failure.kind))},
                {"suite", found.suite},
                {"test", found.test},
                {"unit case", found.unit_case},
                {"output", found.output},
                {"tool", failure.tool},
                {"message", failure.message},
                {"pass", failure.pass},
                {"function", failure.function},
                {"directive", failure.directive}});
}

inline std::string describe(const reports::Report &report) {
  std::string text;
  for (const auto &[name, value] : facts_of(report))
    text += fmt::format("{}: {}\n", name, value);
  for (const reports::ReportedFailure &found : report.failures) {
    text += "failure\n";
    for (const auto &[name, value] : facts_of(found))
      text += fmt::format("  {}: {}\n", name, value);
  }
  return report.failures.empty() ? text + "no failure\n" : text;
}

} // namespace culprit::testing
