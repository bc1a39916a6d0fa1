// A verdict is about one test or one error, whatever it is called and whatever fails beside it.
#include "e2e/verdict.hpp"

using namespace culprit;
using namespace culprit::testing;

namespace {

std::string test_for(const std::string &triple) {
  return replace_all(Project::test_text(), "i386", triple);
}

std::string bug_for(const std::string &triple) {
  return fmt::format("[ \"$1\" != -mtriple={} ] || {}", triple, Project::bug);
}

/// A project of one C file, which has these lines after some that do not change.
Files c_project(const std::string &name, const std::string &first, const std::string &second = "") {
  std::string filler;
  for (int line = 0; line < 10; ++line)
    filler += fmt::format("int unchanged_{};\n", line);
  return {
      {"CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nset(CMAKE_C_COMPILER_FORCED ON)\n"
                         "project(llc C)\nadd_library(part OBJECT lib/" +
                             name + ")\n"},
      {"lib/" + name, first + "\n" + filler + second + "\n"}};
}

} // namespace

TEST_CASE("tests with one message have culprits of their own, and any number may share one") {
  Files tests{{"test/other.ll", test_for("i686")}};
  for (int number = 10; number < 22; ++number)
    tests[fmt::format("test/{}.ll", number)] = test_for("i386");
  Project project(tests);
  std::string first = project.commit({{"lib/a.sh", bug_for("i386")}});
  std::string second = project.commit({{"lib/b.sh", bug_for("i686")}});
  Invocation run = project.triage(project.lit_report());
  expect(run, "regression", "revert", first);
  CHECK(run.list("/tests").size() == 12);
  CHECK(run["/others/0/culprit"] == second);
  CHECK(run.list("/others/0/tests") == Strings{"other.ll"});
}

TEST_CASE("a pull request is not cleared by a test that fails on its base") {
  Project project({{"test/a.ll", test_for("i386")}, {"test/b.ll", test_for("i686")}});
  project.good = project.commit({{"lib/a.sh", bug_for("i386")}});
  std::string head = project.commit({{"lib/b.sh", bug_for("i686")}});
  Invocation run = project.triage(project.lit_report(), {"--premerge"});
  expect(run, "own-change", "fix-forward", head);
  CHECK(run["/others/0/verdict"] == "preexisting");
  CHECK_THAT(lower(run["/comment"]), !has_text("not your change"));
}

TEST_CASE("a test that passes here on no commit clears nobody") {
  Project project({{"test/a.ll", test_for("no-such-back-end")}});
  project.good = project.pad(2);
  project.pad(2);
  Invocation run = project.triage("FAIL: LLVM :: a.ll (1 of 1)\n");
  expect(run, "inconclusive", "investigate");
  CHECK_THAT(run["/reason"], has_text("clears nobody"));
}

TEST_CASE("the commit that moves a failing test is innocent") {
  Project project({{"test/old.ll", Project::test_text()}});
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  project.commit({{"test/old.ll", std::nullopt}, {Project::test_path, Project::test_text()}});
  expect(project.bisect(GENERATE(Strings{}, Strings{"--quick"})), "regression", "revert", culprit);
}

TEST_CASE("a change to a test's inputs or its lit.local.cfg is a change to the test") {
  const std::string local = "test/CodeGen/lit.local.cfg";
  SECTION("an input that was never committed") {
    Project project(Files{});
    std::string culprit = project.commit({{Project::test_path, "; RUN: llc < %S/Inputs/a.ll\n"}});
    Invocation run = project.triage(project.lit_report());
    expect(run, "bad-test", "fix-test", culprit);
    CHECK(run["/evidence"] == "null"); // no parent has passed
  }
  SECTION("a folder that is switched on") {
    Project project({{Project::test_path, Project::test_text("; CHECK: never_there\n")},
                     {local, "config.unsupported = True # for now\n"}});
    project.pad(1);
    std::string culprit = project.commit({{local, "config.suffixes = ['.ll', '.mir']\n"}});
    expect(project.bisect(), "bad-test", "fix-test", culprit);
  }
  SECTION("one that only lit can read") {
    Project project({{Project::test_path, Project::test_text()},
                     {local, "config.substitutions.append(('llc', 'llc -O0'))\n"}});
    project.commit({{"lib/a.sh", Project::bug}});
    Invocation run = project.bisect();
    expect(run, "inconclusive", "investigate");
    CHECK_THAT(run["/reason"], has_text("only lit can read " + local));
  }
}

TEST_CASE("a compile error keeps its identity when its file moves, and is not any error there") {
  Project project(c_project("old.c", ""));
  std::string culprit = project.commit(c_project("old.c", "int a = undeclared;"));
  Files moved = c_project("new.c", "int a = undeclared;");
  moved["lib/old.c"] = std::nullopt;
  project.commit(moved);
  auto report = [](const std::string &error) {
    return "FAILED: CMakeFiles/part.dir/lib/new.c.o\ncc -c new.c\n/b/lib/new.c:" + error + "\n";
  };
  expect(project.triage(report("1:9: error: use of undeclared identifier 'undeclared'")),
         "regression", "revert", culprit);
  expect(project.triage(report("12:1: error: use of undeclared identifier 'sysctl'")),
         "inconclusive", "investigate");
}
