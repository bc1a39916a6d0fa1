#include "store/search.hpp"

#include "culprit/core/pattern.hpp"
#include "store/tables.hpp"

namespace culprit::store {
namespace {

/// Builds conditions on a case's id. Every value goes into a numbered parameter.
class Conditions {
public:
  std::string value(Cell cell) {
    parameters.push_back(std::move(cell));
    return fmt::format("?{}", parameters.size());
  }

  std::string has_text(std::string_view table, std::string_view column, const std::string &text) {
    return in(table, fmt::format("instr(lower({}), lower({}))", column, value(text)));
  }

  std::string has_test(const std::string &text) {
    return fmt::format("(instr(lower(title), lower({})) OR {})", value(text),
                       has_text("failures", "name", text));
  }

  /// An answer has the message of its failure. Reading JSON is slower, and is left to the cases
  /// that have no such answer.
  std::string has_message(const std::string &text) {
    auto in_json = [word = value(text)](std::string_view table, std::string_view path) {
      return in(table, fmt::format("case_id NOT IN (SELECT case_id FROM answers WHERE message != "
                                   "'') AND instr(lower(json_extract(json, '{}')), lower({}))",
                                   path, word));
    };
    return fmt::format("({} OR {} OR {})", has_text("answers", "message", text),
                       in_json("failures", "$.failure.message"),
                       in_json("findings", "$[0].reproducer.result.signature"));
  }

  std::string has_author(const std::string &text) {
    return fmt::format("({} OR {})", has_text("answers", "author", text),
                       has_suspect(fmt::format("instr(lower(author), lower({}))", value(text))));
  }

  std::string has_commit(const std::string &start) {
    auto begins = [first = value(lower(start))](std::string_view column) {
      return fmt::format("({0} >= {1} AND {0} < {1} || 'g')", column, first);
    };
    return fmt::format("({} OR {} OR {} OR {})", begins("culprit"), begins("bad"),
                       in("answers", begins("culprit")),
                       in("range_commits", begins("hash") + " AND position > 0"));
  }

  std::string has_pull_request(long number) {
    std::string is_it = "pull_request = " + value(number);
    return fmt::format("({} OR {} OR {} OR {} OR {} OR {})", is_it, in("answers", is_it),
                       in("sections", is_it), in("reverts", is_it),
                       in("sightings", "blamed_" + is_it),
                       has_suspect("subject LIKE " + value(fmt::format("%(#{})", number))));
  }

  std::string has_verdict(const std::string &verdict) {
    return in("answers", "verdict = " + value(verdict));
  }

  std::string has_word(const std::string &word) {
    static const Pattern hash("^[0-9a-fA-F]{7,64}$");
    static const Pattern number(R"(^#?(\d{1,9})$)");
    long pull_request = 0;
    // `#12` is one pull request, and not the start of `#123`.
    if (matches(word, number, &pull_request) && pull_request != 0 && word.starts_with('#'))
      return has_pull_request(pull_request);
    Strings ways{has_test(word), has_text("sightings", "builder", word), has_message(word),
                 has_author(word), has_text("answers", "subject || ' ' || verdict", word)};
    if (matches(word, hash))
      ways.push_back(has_commit(word));
    if (pull_request != 0)
      ways.push_back(has_pull_request(pull_request));
    return "(" + join(ways, " OR ") + ")";
  }

  Cells parameters;

private:
  /// Any commit of its range may yet be the culprit of an open case that has not confirmed one.
  static std::string has_suspect(const std::string &condition) {
    return in("range_commits",
              "case_id IN (SELECT id FROM cases WHERE closed = 0 AND (culprit = '' "
              "OR verdict = '')) AND position > 0 AND " +
                  condition);
  }

  static std::string in(std::string_view table, const std::string &condition) {
    return fmt::format("id IN (SELECT case_id FROM {} WHERE {})", table, condition);
  }
};

} // namespace

std::vector<Case> search_cases(Database &database, const CaseFilter &filter, size_t most) {
  Conditions make;
  Strings all{"1"};
  // The plus sign keeps SQLite from sorting all closed cases, which that column's index would need.
  if (filter.state != CaseFilter::State::all)
    all.emplace_back(filter.state == CaseFilter::State::open ? "closed = 0" : "+closed > 0");
  if (filter.before != 0)
    all.push_back("id < " + make.value(filter.before));
  if (!filter.test.empty())
    all.push_back(make.has_test(filter.test));
  if (!filter.commit.empty())
    all.push_back(make.has_commit(filter.commit));
  if (!filter.author.empty())
    all.push_back(make.has_author(filter.author));
  if (filter.pull_request != 0)
    all.push_back(make.has_pull_request(filter.pull_request));
  if (!filter.builder.empty())
    all.push_back(make.has_text("sightings", "builder", filter.builder));
  if (!filter.verdict.empty())
    all.push_back(make.has_verdict(filter.verdict));
  for (const std::string &word : words_of(filter.words))
    all.push_back(make.has_word(word));
  std::string limit = make.value(static_cast<Key>(most));
  return select<Case>(database,
                      fmt::format("WHERE {} ORDER BY id DESC LIMIT {}", join(all, " AND "), limit),
                      make.parameters);
}

std::vector<FlakyTest> flaky_tests(Database &database, size_t most) {
  std::vector<FlakyTest> tests;
  for (const Cells &row : database.read(
           "SELECT ifnull(value, test), count(*), max(cases.id), max(opened) FROM answers "
           "JOIN cases ON cases.id = answers.case_id LEFT JOIN findings USING (case_id) "
           "LEFT JOIN json_each(findings.json, '$[' || position || '].tests') "
           "WHERE answers.verdict = 'flaky' GROUP BY 1 ORDER BY 2 DESC, 3 DESC LIMIT ?",
           {static_cast<Key>(most)}))
    tests.push_back({std::get<std::string>(row[0]), std::get<Key>(row[1]), std::get<Key>(row[2]),
                     std::get<Time>(row[3])});
  return tests;
}

} // namespace culprit::store
