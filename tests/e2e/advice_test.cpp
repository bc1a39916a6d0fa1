// What happens after the culprit, and the revert that on-call is given, on real repositories.
#include "e2e/verdict.hpp"

using namespace culprit;
using namespace culprit::testing;

namespace {

/// The bug again, in a line that differs.
std::string bug_version(int number) { return fmt::format(": {} && {}", number, Project::bug); }

/// A test that passes only while llc has the given variable set.
std::string test_of(const std::string &variable) {
  return fmt::format("; RUN: llc --{0} | FileCheck %s\n; CHECK: has {0}\n", variable);
}
std::string feature(const std::string &variable) {
  return fmt::format("[ \"$1\" != --{0} ] || exec echo has {0}\n", variable);
}

} // namespace

TEST_CASE("later commits that stand in a revert's way go with it, as one series for git am") {
  Project project(
      {{Project::test_path, Project::test_text()}, {"docs/crlf.txt", "one\r\ntwo\r\n"}});
  std::string culprit = project.commit({{"lib/a.sh", Project::bug},
                                        {"lib/b.sh", "if true; then\n"},
                                        {"lib/d.sh", ":\nfi\n"},
                                        {"docs/crlf.txt", "one\r\na=b\r\n"},
                                        {"docs/image.bin", std::string("\0\1\2", 3)}});
  std::string by_text = project.commit({{"lib/a.sh", bug_version(1)}});
  project.pad(2);
  // Without the culprit's `if`, this does not build.
  std::string by_symbol = project.commit({{"lib/c.sh", ":\nelse\n"}});
  Invocation run = project.triage(project.lit_report());
  expect(run, "regression", "revert", culprit);
  CHECK(run["/reverts/0/green"] == "false");
  CHECK(run.list("/reverts/1/together_with") == Strings{by_symbol, by_text});
  CHECK_THAT(run["/comment"], has_text(by_text.substr(0, 12)) && has_text("by `Test`"));
  project.git({"am", run["/revert_patch"]});
  CHECK(project.git({"diff", project.good, "--", ":!lib/e.sh", ":!docs/notes.txt"}).empty());
}

TEST_CASE("past five commits, the advice is to fix forward") {
  Project project;
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  for (int number = 0; number < 5; ++number)
    project.commit({{"lib/a.sh", bug_version(number)}});
  Invocation run = project.bisect({"--quick"});
  expect(run, "regression", "fix-forward", culprit);
  CHECK_THAT(run["/notes"], has_text("More than 5 commits"));
}

TEST_CASE("a revert is tried with the tests of later commits, and with the test's neighbours") {
  Project project({{Project::test_path, Project::test_text()},
                   {"test/CodeGen/X86/old.ll", test_of("old")},
                   {"lib/b.sh", feature("old")}});
  SECTION("a later test goes with it") {
    std::string culprit = project.commit({{"lib/a.sh", feature("new") + Project::bug}});
    std::string later = project.commit({{"test/Other/new.ll", test_of("new")}});
    Invocation run = project.bisect();
    expect(run, "regression", "revert", culprit);
    CHECK(run.list("/reverts/0/newly_failing") == Strings{"test/Other/new.ll"});
    CHECK(run.list("/reverts/1/together_with") == Strings{later});
  }
  SECTION("an old test that has come to need the culprit rules the revert out") {
    std::string culprit = project.commit({{"lib/a.sh", feature("old") + Project::bug}});
    project.commit({{"lib/b.sh", ""}});
    Invocation run = project.bisect();
    expect(run, "regression", "fix-forward", culprit);
    CHECK(run.list("/reverts/0/newly_failing") == Strings{"test/CodeGen/X86/old.ll"});
  }
}

TEST_CASE("every later commit that breaks the test too is named") {
  Project project;
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  std::string second = project.commit({{"lib/b.sh", Project::bug}});
  SECTION("in the range") {
    std::string third = project.commit({{"lib/c.sh", Project::bug}});
    Invocation run = project.bisect();
    expect(run, "regression", "fix-forward", culprit);
    CHECK(run.list("/also_breaking") == Strings{second, third});
  }
  SECTION("on top of an older breakage, which then does not clear it") {
    project.good = culprit;
    Invocation run = project.triage(project.lit_report());
    expect(run, "preexisting", "none", culprit);
    CHECK(run.list("/also_breaking") == Strings{second});
    CHECK_THAT(run["/comment"], !has_text("not your change"));
  }
}

TEST_CASE("of two commits that each break the test, both are named") {
  Project project;
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  project.pad(2);
  std::string second = project.commit({{"lib/b.sh", Project::bug}});
  Invocation run = project.bisect();
  expect(run, "regression", "fix-forward", culprit);
  CHECK(run["/broken_again_by"] == second);
}

TEST_CASE("the breakage that is live is named, and not one that was fixed") {
  Project project;
  project.commit({{"lib/a.sh", Project::bug}});
  if (GENERATE(false, true))
    project.good = project.head();
  project.pad(6);
  project.commit({{"lib/a.sh", ": fixed\n"}});
  std::string again = project.commit({{"lib/b.sh", Project::bug}});
  project.commit({{"lib/b.sh", bug_version(1)}});
  expect(project.bisect(), "regression", "revert", again);
}

TEST_CASE("a reland after bad is named, and the reverted commit is not to be reverted again") {
  Project project;
  std::string first = project.commit({{"lib/a.sh", Project::bug}});
  project.git({"revert", "--no-edit", first});
  std::string revert = project.head();
  std::string reland = project.commit({{"lib/a.sh", Project::bug}});
  Invocation run = project.bisect({}, first);
  expect(run, "fixed", "none", first, revert);
  CHECK(run["/broken_again_by"] == reland);
}

TEST_CASE("the tip is judged with its own copy of the test") {
  Project project;
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  std::string text = Project::test_text();
  std::string ending = project.commit(GENERATE_COPY(
      Files{{Project::test_path, std::nullopt}}, Files{{Project::test_path, text + "; XFAIL: *\n"}},
      Files{{"test/CodeGen/lit.local.cfg", "config.unsupported = True\n"}},
      Files{{Project::test_path, std::nullopt},
            {"test/moved.ll", "; RUN: llc --version\n; END.\n" + text}}));
  expect(project.bisect({}, culprit), "fixed", "none", culprit, ending);
}

TEST_CASE("a tip that gives no answer takes nothing from the culprit, and supports no advice") {
  Project project;
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  std::string answering = project.pad(1);
  bool is_machine = GENERATE(false, true);
  project.commit(is_machine
                     ? Files{{"CMakeLists.txt", "message(FATAL_ERROR \"Disk quota exceeded\")"}}
                     : Files{{"lib/b.sh", Project::syntax_error}});
  Invocation run = project.bisect({}, culprit);
  expect(run, "regression", "investigate", culprit);
  CHECK_THAT(run["/notes"],
             has_text(is_machine ? "a machine failed"
                                 : answering.substr(0, 12) + ", and the revert ends it"));
}

TEST_CASE("an XPASS asks for the XFAIL to go") {
  Project project(
      {{Project::test_path, Project::test_text() + "; XFAIL: *\n"}, {"lib/a.sh", Project::bug}});
  std::string fix = project.commit({{"lib/a.sh", ""}});
  Invocation run = project.triage(project.lit_report());
  expect(run, "regression", "fix-test", fix);
  CHECK(run["/revert_patch"] == "null");
  CHECK_THAT(run["/comment"], has_text("Remove the XFAIL") && !has_text(" broke "));
}

TEST_CASE("--quick sees a changed default of a CMake option") {
  Project project;
  std::string lists = read_file(project.path() / "CMakeLists.txt");
  auto with_default = [&](const std::string &value) {
    return replace_all(lists, "set(parts ${lib}/start.sh",
                       "option(ODD \"\" " + value +
                           ")\nset(parts ${lib}/start.sh ${lib}/${ODD}.sh");
  };
  project.good = project.commit(
      {{"CMakeLists.txt", with_default("OFF")}, {"lib/OFF.sh", ""}, {"lib/ON.sh", Project::bug}});
  std::string culprit = project.commit({{"CMakeLists.txt", with_default("ON")}});
  project.pad(1);
  Invocation run = project.bisect({"--quick"});
  expect(run, "regression", "revert", culprit);
  CHECK(run["/evidence"] == "revert");
}
