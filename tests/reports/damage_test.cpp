// Every fixture through every kind of damage. `--rng-seed N` tries other random choices.
#include "reports/damage.hpp"
#include "reports/facts.hpp"
#include "reports/fixture.hpp"
#include "support/catch.hpp"

#include "culprit/core/pattern.hpp"

namespace culprit::testing {
namespace {

/// Two names for one test are no change of fact.
reports::ReportedFailure comparable(reports::ReportedFailure found) {
  static const Pattern shard_or_case(R"((/\./\w+)/.*)");
  found.test = replace_all(rewritten(found.test, shard_or_case, R"(\1)"), ".", "_");
  return found;
}

bool is_part_of(const Facts &part, const Facts &whole) {
  return std::ranges::all_of(part, [&](const auto &fact) { return has(whole, fact); });
}

bool only_loses_facts(const reports::Report &cut, const reports::Report &whole) {
  auto is_in_whole = [&](const reports::ReportedFailure &found) {
    return std::ranges::any_of(whole.failures, [&](const reports::ReportedFailure &original) {
      return is_part_of(facts_of(comparable(found)), facts_of(comparable(original)));
    });
  };
  return is_part_of(facts_of(cut), facts_of(whole)) &&
         cut.failures.size() <= whole.failures.size() &&
         std::ranges::all_of(cut.failures, is_in_whole);
}

/// The start of every line, and if `within_lines` a random place in each.
std::vector<size_t> cuts_of(const std::string &text, bool within_lines, Random &random) {
  std::vector<size_t> cuts;
  size_t begin = 0;
  for (std::string_view line : split(text, '\n')) {
    cuts.push_back(begin);
    if (within_lines && !line.empty())
      cuts.push_back(begin + 1 + random() % line.size());
    begin += line.size() + 1;
  }
  return cuts;
}

/// The end of `XFAIL: x` or of `; CHECK: error: x` is a line that reports a failure.
bool passes_for_a_whole_line(std::string_view text) {
  static const Pattern start(R"(^(?:FAIL: |[^\n]*(?:FAILED: |LLVM ERROR: |error: )))");
  return matches(text, start);
}

} // namespace

TEST_CASE("damage in transit, alone and in pairs, changes no fact") {
  Random random(Catch::rngSeed());
  for (const Fixture &each : all_fixtures())
    for (const Damage &first : all_damage()) {
      std::string once = first.apply(each.text, random);
      INFO(each.name << " after " << first.name);
      CHECK(describe(reports::read_report(once)) == each.expected);
      for (const Damage &second : all_damage()) {
        if (&second == &first || second.level < first.level)
          continue;
        INFO("and " << second.name);
        CHECK(describe(reports::read_report(second.apply(once, random))) == each.expected);
      }
    }
}

TEST_CASE("a cut log may lose facts, but changes none") {
  Random random(Catch::rngSeed());
  for (const Fixture &each : all_fixtures()) {
    reports::Report whole = reports::read_report(each.text);
    // Nothing shows that a tool's bare output is cut within a line, so there the half line counts.
    bool is_bare = each.name.starts_with("tools/") || each.name.ends_with("-before-building");
    for (size_t at : cuts_of(each.text, !is_bare, random))
      for (const std::string &part : {each.text.substr(0, at), each.text.substr(at)}) {
        if (at > 0 && each.text[at - 1] != '\n' && passes_for_a_whole_line(part))
          continue;
        reports::Report cut = reports::read_report(part);
        INFO(each.name << ", cut at byte " << at << " to " << part.size() << " bytes, gives\n"
                       << describe(cut));
        CHECK(only_loses_facts(cut, whole));
      }
  }
}

} // namespace culprit::testing
