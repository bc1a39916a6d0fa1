#include "culprit/bisect/finding.hpp"

#include <fmt/core.h>

#include <array>

namespace culprit::bisect {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"regression", "fixed",          "collision",   "bad-test",
                             "own-change", "preexisting",    "stale-build", "not-reproduced",
                             "flaky",      "infrastructure", "inconclusive"};
  return names.at(static_cast<size_t>(verdict));
}

std::string_view name_of(Advice advice) {
  constexpr std::array names{"none",     "revert",        "fix-forward",
                             "fix-test", "clean-builder", "investigate"};
  return names.at(static_cast<size_t>(advice));
}

std::string_view name_of(Evidence evidence) {
  constexpr std::array names{"", "revert", "parent", "apply", "history"};
  return names.at(static_cast<size_t>(evidence));
}

std::string Probe::describe() const {
  // A toolchain's folder stands where a commit would.
  bool is_hash = commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  std::string text = is_hash ? short_id(commit) : commit;
  if (!onto.empty())
    text += " merged onto " + short_id(onto);
  auto add = [&](std::string_view word, const std::vector<Id> &commits) {
    Strings names;
    std::ranges::transform(commits, std::back_inserter(names), short_id);
    if (!names.empty())
      text += fmt::format(" {} {}", word,
                          names.size() > 3 ? counted(names.size(), "commit") : join(names, ", "));
  };
  add("without", reverts);
  add("with", applies);
  if (!test_from.empty())
    text += " with the test of " + short_id(test_from);
  if (!after.empty())
    text += " built on top of " + short_id(after);
  return text;
}

std::string ProbeRecord::describe() const {
  unsigned runs = failures + passes;
  if (runs == 0)
    return other;
  std::string text = failures > 0 ? fmt::format("fails {} of {}", failures, counted(runs, "run"))
                                  : fmt::format("passes {} of {}", passes, counted(runs, "run"));
  return other.empty() ? text : text + "; also " + other;
}

} // namespace culprit::bisect
