// lit reports a GoogleTest failure by its shard, such as `Support/./SupportTests/5/6`. The numbers
// depend on the builder's core count, so only the case names identify what failed.
#include "reports/findings.hpp"

#include "culprit/core/commands.hpp"
#include "culprit/core/pattern.hpp"

namespace culprit::reports {
namespace {

/// Returns the prefix of the name up to and including the program and its slash; empty if it is not
/// a unit test's name.
std::string program_of(std::string_view test) {
  static const Pattern program(R"(^((?:.*/)?[._]/[^/]+/))");
  std::string found;
  matches(test, program, &found);
  return found;
}

} // namespace

bool is_shard(std::string_view test) {
  static const Pattern numbers(R"(^\d+/\d+$)");
  size_t start = program_of(test).size();
  return start > 0 && matches(test.substr(start), numbers);
}

std::string stable_name(const ReportedFailure &reported) {
  return reported.unit_case.empty() ? reported.test
                                    : program_of(reported.test) + reported.unit_case;
}

void merge_shards_with_cases(std::vector<ReportedFailure> &failures) {
  auto key = [](const ReportedFailure &found, const std::string &name) {
    return found.suite + " :: " + name;
  };
  std::set<std::string> explained; // the shards and the cases that a shard's output names
  for (const ReportedFailure &found : failures)
    if (!found.unit_case.empty())
      explained.insert({key(found, found.test), key(found, stable_name(found))});
  std::erase_if(failures, [&](const ReportedFailure &found) {
    return found.unit_case.empty() && explained.contains(key(found, found.test));
  });

  // If a shard's output is cut off, take its failed case from lit's summary.
  std::multimap<std::string, ReportedFailure *> unexplained;
  for (ReportedFailure &found : failures)
    if (found.unit_case.empty() && is_shard(found.test) && !is_crash(found.failure) &&
        found.failure.kind != Kind::timeout)
      unexplained.emplace(key(found, program_of(found.test)), &found);
  std::set<std::string> taken;
  for (const ReportedFailure &found : failures) {
    std::string program = unexplained.empty() ? "" : program_of(found.test);
    auto shard = unexplained.find(key(found, program));
    if (shard == unexplained.end() || is_shard(found.test))
      continue;
    shard->second->unit_case = found.test.substr(program.size());
    taken.insert(key(found, found.test));
    unexplained.erase(shard);
  }
  std::erase_if(failures, [&](const ReportedFailure &found) {
    return taken.contains(key(found, found.test));
  });
}

} // namespace culprit::reports
