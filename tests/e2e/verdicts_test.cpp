// Every verdict, on a real repository and the real llc.
#include "e2e/verdict.hpp"

using namespace culprit;
using namespace culprit::testing;

namespace {

/// A part of llc that has the bug on every second run.
std::string every_second_run(const Project &project) {
  return fmt::format("if [ -e {0} ]; then rm {0}; {1}else : > {0}; fi\n",
                     project.scratch("turn").string(), Project::bug);
}

constexpr const char *intel_syntax = "extra=\"$extra -x86-asm-syntax=intel\"\n";

} // namespace

TEST_CASE("regression: the culprit fails, its parent passes, and the revert is tried at the tip") {
  Project project;
  project.pad(5);
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  std::string bad = project.pad(4);
  project.pad(2);
  bool quick = GENERATE(false, true);
  Invocation run = project.bisect(quick ? Strings{"--quick"} : Strings{}, bad);
  expect(run, "regression", "revert", culprit);
  CHECK(run["/evidence"] == (quick ? "revert" : "parent"));
}

TEST_CASE("regression: a merge is blamed as a whole, and a reland rather than its first landing") {
  Project project;
  std::string first = project.commit({{"lib/a.sh", Project::bug}});
  project.pad(3);
  project.git({"revert", "--no-edit", first});
  project.git({"checkout", "--quiet", "-b", "side"});
  project.commit({{"lib/a.sh", Project::bug}});
  project.git({"checkout", "--quiet", "main"});
  project.pad(1);
  project.git({"merge", "--quiet", "--no-edit", "side"});
  expect(project.bisect(), "regression", "revert", project.head());
}

TEST_CASE("regression: a commit that rightly updates the checks is not blamed") {
  Project project({{Project::test_path, Project::test_text("; CHECK: clflush (%e\n")}});
  project.pad(2);
  project.commit({{"lib/b.sh", intel_syntax},
                  {Project::test_path, Project::test_text("; CHECK: clflush byte ptr\n")}});
  project.pad(2);
  std::string culprit = project.commit({{"lib/a.sh", "extra=\"$extra -filetype=null\"\n"}});
  project.pad(1);
  expect(project.bisect(), "regression", "revert", culprit);
}

TEST_CASE("regression: a commit that changes both the compiler and the test") {
  Project project;
  project.pad(2);
  std::string culprit =
      project.commit({{"lib/b.sh", intel_syntax},
                      {Project::test_path, Project::test_text("; CHECK: clflush qword\n")}});
  expect(project.bisect(), "regression", "revert", culprit);
}

TEST_CASE("regression: a revert settles what unbuildable commits hide") {
  Project project;
  project.commit({{"lib/b.sh", Project::syntax_error}});
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  project.commit({{"lib/b.sh", ""}});
  Invocation run = project.bisect();
  expect(run, "regression", "revert", culprit);
  CHECK(run["/evidence"] == "revert");
}

TEST_CASE("regression: raising a flake rate counts") {
  Project project;
  project.pad(1);
  std::string culprit = project.commit({{"lib/a.sh", every_second_run(project)}});
  Invocation run = project.bisect();
  expect(run, "regression", "revert", culprit);
  CHECK_THAT(run["/notes"], has_text("fails 120 of 240 runs"));
}

TEST_CASE("regression: a failure to build is bisected too") {
  Project project;
  project.pad(3);
  std::string culprit = project.commit({{"lib/a.sh", Project::syntax_error}});
  project.pad(2);
  expect(Invocation(Strings{"bisect", "--build-output", "bin/llc"} + project.range()), "regression",
         "revert", culprit);
}

TEST_CASE("fixed: the tip passes, by a revert or by a fix") {
  Project project;
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  std::string bad = project.pad(3);
  if (GENERATE(true, false))
    project.git({"revert", "--no-edit", culprit});
  else
    project.commit({{"lib/b.sh", "extra=\n"}});
  std::string fix = project.head();
  project.pad(3);
  expect(project.bisect({}, bad), "fixed", "none", culprit, fix);
}

TEST_CASE("collision: a new test meets an earlier change, in the range or before it") {
  Project project(Files{});
  project.pad(2);
  std::string related = project.commit({{"lib/a.sh", Project::bug}});
  if (GENERATE(false, true))
    project.good = project.pad(3);
  std::string culprit = project.commit({{Project::test_path, Project::test_text()}});
  project.pad(1);
  Invocation run = project.bisect(GENERATE(Strings{}, Strings{"--quick"}));
  expect(run, "collision", "fix-test", culprit, related);
  CHECK_THAT(run["/notes"], has_text("probably has a bug"));
  CHECK(run["/reverts/0/green"] == "true");
  CHECK(run["/reverts/1/green"] == "true");
}

TEST_CASE("bad-test: no compiler passes the test") {
  Project project(GENERATE(Files{}, Files{{Project::test_path, Project::test_text()}}));
  project.pad(3);
  std::string culprit =
      project.commit({{Project::test_path, Project::test_text("; CHECK: never_there\n")}});
  project.pad(1);
  Invocation run = project.bisect(GENERATE(Strings{}, Strings{"--quick"}));
  expect(run, "bad-test", "fix-test", culprit);
  CHECK(run["/reverts/0/green"] == "true");
}

TEST_CASE("preexisting: good fails too") {
  Project project;
  project.pad(2);
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  project.good = project.pad(4);
  project.pad(3);
  expect(project.bisect(), "preexisting", "none", culprit);
  write_file(project.scratch("short.toml"), "[search]\nlook_back = 2\n");
  expect(project.bisect({"--config", project.scratch("short.toml")}), "preexisting", "none");
}

TEST_CASE("own-change: the pull request fails, merged onto a base that passes or lacks the test") {
  bool new_test = GENERATE(false, true);
  Project project(new_test ? Files{} : Files{{Project::test_path, Project::test_text()}});
  project.git({"checkout", "--quiet", "-b", "pull-request"});
  project.commit({{"docs/more.txt", "text"}});
  std::string culprit = project.commit(
      new_test ? Files{{Project::test_path, Project::test_text("; CHECK: never_there\n")}}
               : Files{{"lib/a.sh", Project::bug}});
  project.commit({{"docs/more.txt", "other text"}});
  std::string log = project.lit_report();
  log = log.substr(log.find("Exit Code"),
                   log.find("\n***", log.find("Exit Code")) - log.find("Exit Code"));
  project.git({"checkout", "--quiet", "main"});
  project.good = project.pad(2);
  project.git({"checkout", "--quiet", "pull-request"});
  Invocation run = project.triage(
      "<!--PREMERGE ADVISOR COMMENT: Windows-->\n## Failed Tests\n### LLVM\n<details>\n"
      "<summary>LLVM.CodeGen/X86/flush.ll</summary>\n\n```\n" +
      log + "\n```\n</details>\n");
  expect(run, "own-change", new_test ? "fix-test" : "fix-forward", culprit);
  CHECK_THAT(run["/comment"], has_text("replayed on Linux"));
}

TEST_CASE("stale-build: only the builder's incremental step fails") {
  Project project;
  project.commit({{"lib/ids.td", "ids=2\n"}});
  expect(project.bisect(), "stale-build", "clean-builder");
}

TEST_CASE("our own stale tree convicts nobody") {
  Project project;
  project.pad(1);
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  project.commit({{"lib/a.sh", std::string("true && ") + Project::bug}});
  project.commit({{"lib/ids.td", "ids=2\n"}});
  project.pad(2);
  expect(project.bisect(GENERATE(Strings{}, Strings{"--quick"})), "regression", "revert", culprit);
}

TEST_CASE("not-reproduced: bad passes here") {
  Project project;
  project.commit({{"lib/a.sh", Project::bug}});
  std::string report = project.lit_report();
  project.commit({{"lib/a.sh", ""}});
  Invocation run = project.triage(report);
  expect(run, "not-reproduced", "investigate");
  CHECK_THAT(run["/comment"], has_text("What may differ"));
}

TEST_CASE("flaky: one binary passes and fails, at both ends") {
  Project project;
  project.good = project.commit({{"lib/a.sh", every_second_run(project)}});
  project.pad(2);
  Invocation run = project.bisect();
  expect(run, "flaky", "none");
  CHECK_THAT(run["/reason"], has_text("fails 120 of 240 runs"));
}

TEST_CASE("infrastructure: the builder's disk is full, or ours") {
  Project project;
  project.commit({{"CMakeLists.txt", "message(FATAL_ERROR \"No space left on device\")\n"}});
  expect(project.triage("FAILED: lib/a.o\nc++ -c a.cpp\na.cpp:1:1: fatal error: error writing to "
                        "a.s: No space left on device\n"),
         "infrastructure", "none");
  expect(project.bisect(), "infrastructure", "none");
}

TEST_CASE("inconclusive: unbuildable commits hide the culprit, and no revert settles it") {
  Project project;
  Strings hidden{project.commit({{"lib/a.sh", Project::syntax_error}}),
                 project.commit({{"lib/a.sh", std::string(Project::syntax_error) + Project::bug}}),
                 project.commit({{"lib/a.sh", Project::bug}})};
  Invocation run = project.bisect();
  expect(run, "inconclusive", "investigate");
  CHECK(run.list("/candidates") == hidden);
}

TEST_CASE("inconclusive: revert and parent disagree, and both commits are named") {
  Project project;
  project.pad(6);
  // The first names what fails, so its revert is tried first.
  Strings both{
      project.commit(
          {{"lib/a.sh", "latent=1\n"}, {"lib/Target/X86/X86Flush.td", "int_x86_sse2_clflush\n"}}),
      project.commit({{"lib/b.sh", std::string("[ -z \"$latent\" ] || ") + Project::bug}})};
  project.pad(6);
  Invocation run = project.bisect();
  expect(run, "inconclusive", "investigate");
  CHECK(run.list("/candidates") == both);
}

TEST_CASE("inconclusive: the test fails differently here, or cannot be replayed") {
  Project project;
  project.commit({{"lib/a.sh", Project::bug}});
  std::string report = project.lit_report();
  auto [files, cause] = GENERATE(table<Files, std::string>(
      {{{{"lib/a.sh", "extra=-filetype=null\n"}}, "fails differently"},
       {{{Project::test_path, "; RUN: llc < %s | grep x\n"}}, "`grep`"}}));
  project.commit(files);
  Invocation run = project.triage(report);
  expect(run, "inconclusive", "investigate");
  CHECK_THAT(run["/reason"], has_text(cause));
}
