// Where sanitizers write their reports to files, a test shows only that its tool died. Nothing in
// a report names the test, so the two are matched by the tool, and only where there is no doubt.
#include "reports/findings.hpp"

#include "culprit/core/pattern.hpp"
#include "culprit/core/signature.hpp"

namespace culprit::reports {
namespace {

constexpr int signal_abort = 6;

/// Whether the test failed without saying why.
bool is_silent(const ReportedFailure &found) {
  const Failure &failure = found.failure;
  if (found.test.empty())
    return false;
  if (failure.kind == Kind::mismatch)
    return failure.message.ends_with("' is empty.");
  return failure.message.empty() &&
         (failure.kind == Kind::crash || failure.kind == Kind::unknown) &&
         (failure.signal == 0 || failure.signal == signal_abort);
}

/// A sanitizer names the file that was executed, and a test names a link to it: `clang-22` for
/// `clang++`, and `lld` for `ld.lld`.
std::string program_behind(const std::string &tool) {
  static const Pattern clang(R"(^clang(?:\+\+|-cl|-cpp)?(?:-\d+)?$)");
  static const Pattern lld(R"(^(?:ld\.lld|ld64\.lld|lld-link|wasm-ld)$)");
  static const Pattern version(R"(-\d+$)");
  if (matches(tool, clang))
    return "clang";
  return matches(tool, lld) ? "lld" : rewritten(tool, version, "");
}

/// The reports that may be the test's. A test that does not show its tool may have died of any
/// report, but only if it crashed or no other test failed.
std::vector<size_t> candidates(const Failure &test, bool is_only_test, const Strings &programs) {
  std::string program = test.kind == Kind::mismatch ? "" : program_behind(test.tool);
  std::vector<size_t> found;
  for (size_t i = 0; i < programs.size(); ++i)
    if (program.empty() || programs[i].empty() ? test.kind == Kind::crash || is_only_test
                                               : program == programs[i])
      found.push_back(i);
  return found;
}

void explain(Failure &test, const Failure &report) {
  Failure shown = std::exchange(test, report);
  if (!shown.tool.empty() && shown.kind != Kind::mismatch)
    test.tool = shown.tool;
  test.pass = shown.pass;
  test.function = shown.function;
}

} // namespace

std::vector<Failure> explain_silent_tests(std::vector<ReportedFailure> &failures,
                                          std::vector<Failure> reports) {
  // A report may also have been read as part of a failure's own output.
  std::erase_if(reports, [&](const Failure &report) {
    auto known = std::ranges::find_if(failures, [&](const ReportedFailure &found) {
      return found.failure.message == report.message;
    });
    if (known != failures.end() && known->failure.tool.empty())
      known->failure.tool = report.tool;
    return known != failures.end();
  });
  auto tests =
      std::ranges::count_if(failures, [](const auto &found) { return !found.test.empty(); });
  if (reports.empty() || tests == 0)
    return {};

  Strings programs(reports.size());
  std::ranges::transform(reports, programs.begin(), program_behind, &Failure::tool);
  std::vector<Signature> signatures(reports.begin(), reports.end());
  std::vector<bool> is_placed(reports.size());
  for (ReportedFailure &found : failures) {
    if (!is_silent(found))
      continue;
    std::vector<size_t> own = candidates(found.failure, tests == 1, programs);
    auto agrees = [&](size_t i) { return signatures[i].matches(signatures[own.front()]); };
    if (own.empty() || !std::ranges::all_of(own, agrees))
      continue;
    explain(found.failure, reports[own.front()]);
    for (size_t i : own)
      is_placed[i] = true;
  }

  std::vector<Failure> others;
  for (size_t i = 0; i < reports.size(); ++i) {
    if (is_placed[i])
      continue;
    others.push_back(reports[i]);
    for (size_t later = i + 1; later < reports.size(); ++later)
      if (signatures[i].matches(signatures[later]))
        is_placed[later] = true;
  }
  return others;
}

} // namespace culprit::reports
