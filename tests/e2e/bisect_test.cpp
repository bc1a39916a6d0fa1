// What bisect and triage do around the verdict: builds, state, errors and what they write.
#include "support/project.hpp"

#include <csignal>

using namespace culprit;
using namespace culprit::testing;

TEST_CASE("triage writes a revert that git applies, and leaves the repository alone") {
  Project project;
  project.commit({{"lib/a.sh", Project::bug}, {"docs/new.txt", "new\n"}},
                 "Tell @someone ``` about\t<b>it</b>");
  project.pad(2);
  std::string report = project.lit_report();
  write_file(project.path() / "lib/b.sh", "work in progress (");
  auto snapshot = [&] {
    return output_of({"sh", "-c", "find . -type f | sort | xargs cksum"}, project.path());
  };
  std::string before = snapshot();
  Invocation run = project.triage(report);
  CHECK(snapshot() == before);
  CHECK_THAT(run["/comment"], has_text("```` \"Tell @someone ``` about <b>it</b>"));

  project.git({"checkout", "--quiet", "."});
  project.git({"am", run["/revert_patch"]});
  CHECK(read_file(project.path() / "lib/a.sh").empty());
  CHECK_FALSE(fs::exists(project.path() / "docs/new.txt"));
  CHECK_THAT(project.git({"log", "-1"}), has_text("call void @llvm.x86.sse2.clflush"));
}

TEST_CASE("each kind of failure gets its own reproducer, and all share their builds") {
  std::string mismatch =
      "; RUN: llc -mtriple=i386 -mattr=+sse2 < %s | FileCheck %s\n; CHECK: addsd\n"
      "define double @f(double %a) {\n  %b = fadd double %a, %a\n  ret double %b\n}\n";
  Project project({{"test/a.ll", Project::test_text() + "; RUN: grep x %s\n"},
                   {"test/b.ll", Project::test_text()},
                   {"test/c.ll", mismatch}});
  project.pad(3);
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  project.pad(3);
  Invocation run = project.triage(project.lit_report());
  CHECK(run.list("/tests") == Strings{"b.ll"});
  CHECK(run["/others/0/culprit"] == culprit);
  CHECK(std::stoi(run["/others/0/builds"]) <= 1);    // bad, whose folder the search has moved on
  CHECK(run["/others/1/verdict"] == "inconclusive"); // a.ll cannot be run, so it shares nothing
  CHECK_THAT(run["/comment"], has_text("- addsd"));
}

TEST_CASE("a file given with --input stays pinned, and a commit that cannot change the tool is not "
          "built") {
  Project project(Files{});
  for (int i = 0; i < 6; ++i)
    project.commit({{"other/tool.cpp", std::to_string(i)}});
  std::string culprit = project.commit({{"lib/a.sh", Project::bug}});
  for (int i = 0; i < 6; ++i)
    project.commit({{"docs/page.txt", std::to_string(i)}});
  write_file(project.scratch("in.ll"), clflush_ir);
  Invocation run(Strings{"bisect", "--quick", "--explain", "--input", project.scratch("in.ll")} +
                 project.range() +
                 Strings{"--", llvm_tool("llc"), "-mtriple=i386", "-mattr=+sse2", "@@"});
  CHECK(run["/culprit"] == culprit);
  CHECK_THAT(run.errors, has_text("1 of 13 commits can change the result"));
  CHECK(std::stoi(run["/builds"]) <= 4);
}

TEST_CASE("a checkout rewrites only what changed, and leaves out what is excluded") {
  Project project({{Project::test_path, Project::test_text()}, {"big/data", "x"}});
  project.commit({{"lib/a.sh", Project::bug}});
  write_file(project.scratch("c.toml"),
             "[build]\nexclude = ['big/']\ncmake_args = ['-DMARK=given']\n");
  REQUIRE(project.bisect({"--config", project.scratch("c.toml")}).status == 0);
  fs::path workspace = fs::directory_iterator(project.scratch("state/trees"))->path();
  CHECK_FALSE(fs::exists(workspace / "src/big"));
  CHECK_FALSE(output_of({"grep", "-rl", "MARK:.*=given", workspace}).empty());
  CHECK(fs::last_write_time(workspace / "src/lib/end.sh") <
        fs::last_write_time(workspace / "src/lib/a.sh"));
}

TEST_CASE("an interrupted search leaves no child, and resumes without repeating a probe") {
  Project project;
  std::string gate = project.scratch("gate");
  // The build of the good compiler stops at the gate, after bad has been probed.
  std::string lists = read_file(project.path() / "CMakeLists.txt");
  project.good = project.commit(
      {{"CMakeLists.txt",
        replace_all(lists, "COMMAND sh -n", "COMMAND sh ${lib}/gate.sh COMMAND sh -n")},
       {"lib/gate.sh",
        fmt::format("grep -q BAD llc.sh || [ -e {0} ] || {{ echo $$ > {0}; sleep 600; }}\n",
                    gate)}});
  std::string culprit =
      project.commit({{"lib/a.sh", fmt::format("{}echo BAD >> {}\n", Project::bug,
                                               project.scratch("runs").string())}});
  Ending ending =
      interrupt_culprit(Strings{"bisect", "--lit-test", "CodeGen/X86/flush.ll"} + project.range(),
                        [&] { return fs::exists(gate) && read_file(gate).ends_with('\n'); });
  CHECK(ending == Ending{Ending::How::signalled, SIGINT});
  CHECK_FALSE(is_running(std::stoi(read_file(gate))));
  std::string runs_of_bad = read_file(project.scratch("runs"));
  CHECK(project.bisect()["/culprit"] == culprit);
  CHECK(read_file(project.scratch("runs")) == runs_of_bad);
}

TEST_CASE("--toolchains names the first release that fails") {
  TempDir folder;
  write_file(folder / "in.ll", constraint_ir);
  Strings folders;
  for (int release : {15, 16, 19, 22})
    folders.push_back(fs::path(release_tool(release, "llc")).parent_path());
  auto bisect = [&](const std::string &flag) {
    return Invocation({"bisect", "--toolchains", join(folders, ","), "--input", folder / "in.ll",
                       "--", "llc", "-mtriple=amdgcn-amd-amdhsa", flag, "@@"});
  };
  Invocation run = bisect("-mcpu=gfx900");
  CHECK(run["/verdict"] == "regression");
  CHECK(run["/culprit"] == folders.back());
  folders.pop_back();
  CHECK(bisect("-mcpu=gfx900")["/verdict"] == "not-reproduced");
}

TEST_CASE("--toolchains blames no release for a failure that comes and goes on each") {
  TempDir folder;
  write_file(folder / "in.ll", clflush_ir);
  for (const char *release : {"old", "new"})
    write_script(folder / release / "llc",
                 R"(echo >> "$0.runs"; [ $(($(wc -l < "$0.runs") % 3)) != 0 ] || kill -ABRT $$)");
  Invocation run({"bisect", "--toolchains", join({folder / "old", folder / "new"}, ","), "--input",
                  folder / "in.ll", "--", "llc", "@@"});
  CHECK(run["/verdict"] == "flaky");
  CHECK(run["/culprit"] == "null");
}

TEST_CASE("suspects ranks by the target and the failure, and builds nothing") {
  Project project({{Project::test_path, Project::test_text()}, {"lib/a.sh", Project::bug}});
  std::string plain = project.commit({{"lib/Target/X86/X86Foo.cpp", "int a;\n"}});
  std::string named =
      project.commit({{"lib/Target/X86/X86Bar.td", "def : Pat<int_x86_sse2_clflush>;\n"}});
  std::string other = project.commit({{"lib/Target/ARM/ARMFoo.cpp", "int a;\nint b;\n"}});
  write_file(project.scratch("report.txt"), project.lit_report());
  Invocation run(Strings{"suspects", "--report", project.scratch("report.txt")} + project.range());
  CHECK(Strings{run["/suspects/0/commit"], run["/suspects/1/commit"], run["/suspects/2/commit"]} ==
        Strings{named, plain, other});
  CHECK_THAT(run["/suspects/0/reasons"], has_text("x86_sse2_clflush"));
  CHECK(Invocation(Strings{"suspects", "--target", "ARM"} +
                   project.range())["/suspects/0/commit"] == other);
  CHECK_FALSE(fs::exists(project.scratch("state")));
}

TEST_CASE("bad input gets status 2, the cause and the remedy") {
  Project project;
  project.pad(3);
  auto refuses = [](const Invocation &run, const std::string &cause, const std::string &remedy) {
    CHECK(run.status == 2);
    CHECK_THAT(run.errors, has_text(cause) && has_text(remedy));
  };
  auto in_clone = [&](const std::string &option) {
    project.git({"config", "uploadpack.allowFilter", "true"});
    project.git({"clone", "--quiet", option, "file://" + project.path().string(),
                 project.scratch("clone")});
    return Invocation({"bisect", "--lit-test", "CodeGen/X86/flush.ll", "--repo",
                       project.scratch("clone"), "--good", "HEAD~1", "--bad", "HEAD", "--state-dir",
                       project.scratch("state")});
  };
  auto configured = [&](const std::string &text) {
    write_file(project.scratch("c.toml"), text);
    return project.bisect({"--config", project.scratch("c.toml")});
  };
  SECTION("revisions") {
    refuses(project.bisect({}, "no-such"), "unknown revision 'no-such'", "git fetch");
    std::string first = std::exchange(project.good, project.head());
    refuses(project.bisect({}, first), "not an ancestor", "swap");
  }
  SECTION("a shallow clone") { refuses(in_clone("--depth=2"), "shallow clone", "--unshallow"); }
  SECTION("a partial clone") {
    // libgit2 1.5 leaks once when it opens a repository that may have extensions.
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
    Invocation run = in_clone("--filter=blob:none");
    unsetenv("LSAN_OPTIONS");
    refuses(run, "partial clone", "without --filter");
  }
  SECTION("a missing tool") {
    refuses(Invocation(Strings{"bisect", "--input", project.path() / Project::test_path} +
                       project.range() + Strings{"--", "no-such-tool", "@@"}),
            "'no-such-tool' is missing", "install it");
  }
  SECTION("the configuration") {
    refuses(configured("[build]\ncmake_arg = []\n"), "c.toml:2: unknown key 'build.cmake_arg'",
            "build.cmake_args");
    refuses(configured("[test]\ntimeout = 'long'\n"), "'test.timeout'", "must be a number");
    refuses(configured("[build\n"), "c.toml:1", "not valid TOML");
  }
  SECTION("a test behind a link") {
    fs::remove(project.path() / Project::test_path);
    fs::create_symlink("/dev/null", project.path() / Project::test_path);
    project.commit({});
    refuses(project.bisect(), "goes through the link", "name the file itself");
  }
}
