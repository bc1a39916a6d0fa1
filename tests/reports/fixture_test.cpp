#include "reports/facts.hpp"
#include "reports/fixture.hpp"
#include "support/catch.hpp"

#include "culprit/core/pattern.hpp"

#include <cstdlib>

namespace culprit::testing {

TEST_CASE("each fixture gives the facts on its top") {
  // After a change that is meant, this rewrites the facts, and `git diff` shows what changed.
  bool rewrite = std::getenv("CULPRIT_REWRITE_FIXTURES") != nullptr;
  std::vector<Fixture> fixtures = all_fixtures();
  REQUIRE(fixtures.size() >= 60);
  for (Fixture &each : fixtures) {
    std::string found = describe(reports::read_report(each.text));
    if (rewrite && found != each.expected) {
      each.expected = found;
      each.save();
    }
    INFO(each.name);
    CHECK(found == each.expected);
  }
}

TEST_CASE("a file reads as its text does") {
  Fixture crash = fixture("buildbot/comment-crash");
  TempDir dir;
  write_file(dir / "report", crash.text);
  CHECK(describe(reports::read_report_file(dir / "report")) == crash.expected);
}

TEST_CASE("only names from xunit and the premerge comment are lossy") {
  auto is_lossy = [](const std::string &text) {
    return reports::read_report(text).failures.at(0).lossy_name;
  };
  std::string premerge = fixture("premerge/folder-with-a-dot").text;
  CHECK(is_lossy(premerge));
  CHECK(is_lossy(fixture("lit/results-xunit").text));
  CHECK_FALSE(is_lossy(fixture("lit/internal-crash").text));

  reports::Report both =
      reports::read_report(premerge + "FAIL: LLVM :: CodeGen/X86/avx10.2/next.ll (1 of 1)\n");
  REQUIRE(both.failures.size() == 1);
  CHECK(both.failures[0].test == "CodeGen/X86/avx10.2/next.ll");
  CHECK_FALSE(both.failures[0].lossy_name);
}

TEST_CASE("a test's second appearance adds what its first one lacks") {
  reports::Report report = reports::read_report(fixture("buildbot/comment-misses-the-error").text +
                                                fixture("lit/internal-crash").text);
  REQUIRE(report.failures.size() == 1);
  CHECK(report.failures[0].failure.function == "flush_line");
}

TEST_CASE("a crash keeps its facts when the start of the log is lost") {
  Fixture crash = fixture("lit/external-crash");
  std::string rest = crash.text.substr(crash.text.find("LLVM ERROR"));
  CHECK(describe(reports::read_report(rest)) == crash.expected);
}

TEST_CASE("a report may be indented as a Markdown block") {
  Fixture crash = fixture("buildbot/comment-crash");
  CHECK(describe(reports::read_report(replace_all(crash.text, "\n", "\n    "))) == crash.expected);
}

TEST_CASE("a log from GitHub Actions has its job and step on every line") {
  Fixture crash = fixture("lit/internal-crash");
  std::string prefix = "Build and test\tRun ninja\t2025-03-04T05:06:07.1234567Z ";
  CHECK(describe(reports::read_report(prefix + replace_all(crash.text, "\n", "\n" + prefix))) ==
        crash.expected);
}

TEST_CASE("a last line needs no line break") {
  for (const char *name :
       {"tools/link-llvm-error", "lit/result-lines-only", "buildbot/comment-crash"})
    CHECK(describe(reports::read_report(trim(fixture(name).text))) == fixture(name).expected);
}

TEST_CASE("a compiler's error that may be cut gives its kind and no message") {
  Failure failure =
      reports::read_report("FAILED: a.o\na.cpp:1:2: error: use of").failures.at(0).failure;
  CHECK(failure.kind == Kind::build);
  CHECK(failure.message.empty());
}

TEST_CASE("a test whose name is lost is known by the file that it reads") {
  static const Pattern name("<summary>.*");
  Fixture comment = fixture("premerge/likely-already-failing");
  CHECK(describe(reports::read_report(rewritten(comment.text, name, ""))) == comment.expected);
}

TEST_CASE("a fact is valid UTF-8 whatever the report is") {
  CHECK(reports::read_report("LLVM ERROR: caf\xe9 au lait\n").failures.at(0).failure.message ==
        "caf\xef\xbf\xbd au lait");
}

TEST_CASE("an empty text has no failure") { CHECK(reports::read_report("").failures.empty()); }

} // namespace culprit::testing
