"""Every suite is run by the tree's own lit, in a build of only what its test needs."""

import subprocess

import pytest

from support.daemon import CULPRIT
from support.monorepo import CLANG, CMAKE_LISTS, LINKS, LLC, LLD, ONLY_ONCE, UNIT, Monorepo
from support.project import BUG, FLUSH_TEST

FLUSH = "llvm/test/CodeGen/X86/flush.ll"


def test_an_lld_test_builds_lld_and_no_clang(tmp_path):
    repo = Monorepo(tmp_path, {"lld/test/ELF/gc.s": LINKS})
    culprit = repo.plant({LLD: "extra=--no-gc-sections\n"})
    answer = repo.triage(repo.builders_log("lld/test/ELF/gc.s", "-DLLVM_ENABLE_PROJECTS=clang;lld"))
    assert (answer["verdict"], answer["advice"], answer["culprit"]) == \
        ("regression", "revert", culprit)
    assert answer["shown_by"].startswith("build/bin/llvm-lit -v lld/test/ELF/gc.s\n# RUN: ld.lld")
    assert answer["shown_by"] in answer["comment"]
    assert repo.has_built("lld") and not repo.has_built("clang") and not repo.has_built("llc")


def test_a_crash_behind_clangs_front_end_gets_ir(tmp_path):
    test = "clang/test/CodeGen/flush.c"
    # The tools share no code here, so the commit that stands for a back end's bug changes both.
    repo = Monorepo(tmp_path, {
        LLC: "exit 0\n",
        test: "// RUN: %clang_cc1 -triple i386 -target-feature +sse2 -S -o - %s\n"
              "int twice(int a) { return a + a; }\n"
              'void flush(void *p) __asm("llvm.x86.sse2.clflush");\n'
              "void f(char *p) { flush(p + twice(2)); }\n"})
    culprit = repo.plant({CLANG: "extra='-target-feature -sse2'\n", LLC: ""})
    answer = repo.triage(repo.builders_log(test, "-DLLVM_ENABLE_PROJECTS=clang"))
    assert answer["culprit"] == culprit
    assert answer["command"][0] == "llc"
    with open(answer["reproducer"]) as reproducer:
        text = reproducer.read()
    assert "llvm.x86.sse2.clflush" in text and "twice" not in text


def test_diagnostics_that_a_test_expects_do_not_keep_its_ir_from_being_made(tmp_path):
    (tmp_path / "a.c").write_text("// expected-remark@* {{stack bytes}}\n"
                                  'void flush(void *p) __asm("llvm.x86.sse2.clflush");\n'
                                  "void f(char *p) { flush(p); }\n")
    (tmp_path / "a.sh").write_text(
        "clang -cc1 -triple i386 -target-feature -sse2 -verify -emit-obj -x c a.c\n")
    subprocess.run([CULPRIT, "reduce", "a.c", "-o", "small.ll"], cwd=tmp_path, check=True)
    assert "call void @llvm.x86.sse2.clflush" in (tmp_path / "small.ll").read_text()


@pytest.mark.parametrize("run_line, source, broken", [
    # The host has this tool too, on which the test would pass at every commit.
    ("llvm-as < %s | %hidden | FileCheck %s", "llvm/lib/Support/llvm-dis.sh", "exit 0\n"),
    ("grep sound %shlibdir/Plugin.so", "llvm/lib/Plugin/plugin.txt", "\n"),
    ("grep sound < %shlibdir/Plugin.so", "llvm/lib/Plugin/plugin.txt", "\n"),
    ("%if readobj-works %{ true %} %else %{ false %} && llc < %s\n; REQUIRES: readobj-works",
     LLC, "exit 1\n"),
    ("sh -c 'clang --version' | grep version", CLANG, "exit 0\n")])
def test_what_a_test_needs_is_noticed_and_built(tmp_path, run_line, source, broken):
    repo = Monorepo(tmp_path, {
        "llvm/test/a.ll": f"; RUN: {run_line}\n; CHECK: define\ndefine void @f() {{ ret void }}\n"})
    culprit = repo.plant({source: broken})
    answer = repo.culprit("bisect", "--quick", "--lit-test", "llvm/test/a.ll",
                          PYTHONDONTWRITEBYTECODE="1")
    assert (answer["verdict"], answer["culprit"]) == ("regression", culprit)
    assert "the test also needs" in answer["log"]
    assert any(repo.state.glob("trees/*/pycache/**/*.pyc"))
    assert not any(repo.state.glob("trees/*/build-*/culprit-stand-ins"))


def test_a_local_configuration_picks_the_back_end_and_a_disabled_stretch_is_no_pass(tmp_path):
    test, local = "llvm/test/Odd/a.ll", "llvm/test/Odd/lit.local.cfg"
    needs = 'config.unsupported = "AArch64" not in config.root.targets\n'
    repo = Monorepo(tmp_path, {test: FLUSH_TEST, local: needs})
    culprit = repo.plant({LLC: BUG})
    repo.plant({local: "config.unsupported = True\n"})
    repo.plant({local: needs})
    assert repo.culprit("bisect", "--lit-test", "LLVM :: Odd/a.ll")["culprit"] == culprit


def test_a_local_configuration_that_asks_about_the_host_adds_no_back_end(tmp_path):
    asks = 'is_slow = "aarch64" in getattr(config, "host_triple", "")\n'
    repo = Monorepo(tmp_path, {FLUSH: FLUSH_TEST, "llvm/test/CodeGen/lit.local.cfg": asks})
    culprit = repo.plant({LLC: BUG})
    assert repo.culprit("bisect", "--quick", "--lit-test", FLUSH)["culprit"] == culprit
    caches = [file.read_text() for file in repo.state.glob("trees/*/build-*/CMakeCache.txt")]
    assert caches and all("LLVM_TARGETS_TO_BUILD:STRING=X86\n" in cache for cache in caches)


def test_a_unit_test_is_run_by_the_name_of_its_case(tmp_path):
    repo = Monorepo(tmp_path, UNIT)
    culprit = repo.plant({"llvm/lib/Support/Math.cpp": "int twice(int a) { return a * 3; }\n"})
    answer = repo.triage("""\
******************** TEST 'LLVM-Unit :: Support/./SupportTests/17/40' FAILED ********************
Script:
--
/b/build/unittests/Support/./SupportTests --gtest_filter=Math.Twice
--
********************
""")
    assert (answer["culprit"], answer["advice"]) == (culprit, "revert")
    assert answer["tests"] == ["Support/./SupportTests/Math/Twice"]
    assert answer["shown_by"] == "build/unittests/Support/SupportTests --gtest_filter=Math.Twice"
    absent = repo.culprit("bisect", "--lit-test", "llvm/unittests/Support/SupportTests/Math.Absent")
    assert absent["verdict"] == "inconclusive" and "no such case" in absent["reason"]


def test_a_runtimes_test_runs_under_the_site_that_the_report_names(tmp_path):
    repo = Monorepo(tmp_path, {
        "compiler-rt/test/asan/TestCases/a.c":
            "// RUN: grep sound %site/../runtime.txt || echo %suite | not grep dynamic\n"})
    culprit = repo.plant({"compiler-rt/lib/asan/runtime.txt": "\n"})
    answer = repo.triage("FAIL: AddressSanitizer-x86_64-linux-dynamic :: TestCases/a.c (1 of 1)\n")
    assert (answer["verdict"], answer["culprit"]) == ("regression", culprit)


def test_the_builders_option_that_matters_is_found_and_its_launcher_is_never_run(tmp_path):
    repo = Monorepo(tmp_path, {FLUSH: FLUSH_TEST})
    culprit = repo.plant({LLC: f"[ $checks = 0 ] || {BUG}"})
    report = repo.builders_log(
        FLUSH, "-DCMAKE_BUILD_TYPE=Release", "-DLLVM_ENABLE_EXPENSIVE_CHECKS:BOOL=On",
        "-DLLVM_ENABLE_RTTI=1", "-DCMAKE_CXX_COMPILER_LAUNCHER=/b/launcher",
        "-DCMAKE_CXX_FLAGS=-fplugin=/b/plugin.so", "-DLLVM_DEFAULT_TARGET_TRIPLE=/b/triple")
    answer = repo.triage(report)
    assert (answer["verdict"], answer["culprit"]) == ("regression", culprit)
    assert answer["reproducer"]
    notes = " ".join(answer["notes"])
    assert "only with the builder's LLVM_ENABLE_EXPENSIVE_CHECKS=ON." in notes
    assert "configuration: CMAKE_CXX_FLAGS, LLVM_DEFAULT_TARGET_TRIPLE." in notes
    caches = [cache.read_text() for cache in repo.state.glob("trees/*/build-*/CMakeCache.txt")]
    assert caches and not any("=/b/" in cache or "-fplugin" in cache for cache in caches)

    (tmp_path / "own.toml").write_text(
        "[build]\ncmake_args = ['-DLLVM_ENABLE_EXPENSIVE_CHECKS=OFF']")
    assert repo.culprit("triage", tmp_path / "report.txt", "--config",
                        tmp_path / "own.toml")["verdict"] == "not-reproduced"


def test_a_tree_that_does_not_configure_gives_the_whole_error_and_the_log(tmp_path):
    repo = Monorepo(tmp_path, {FLUSH: FLUSH_TEST})
    repo.commit({"llvm/CMakeLists.txt": 'message(FATAL_ERROR "The first line.\nThe second.")\n'})
    reason = repo.culprit("bisect", "--lit-test", FLUSH)["reason"]
    assert "(message): The first line. The second." in reason
    with open(reason.partition("the log is ")[2].rstrip(").")) as log:
        assert "The second." in log.read()


def test_suspects_ranks_for_a_suite_of_another_project(tmp_path):
    repo = Monorepo(tmp_path, {"lld/test/ELF/gc.s": LINKS})
    commits = [repo.commit({path: "int a;\nint b;\n"}) for path in (
        "lld/ELF/Writer.cpp", "lld/COFF/Writer.cpp", "llvm/lib/Object/Archive.cpp",
        "clang/lib/Sema/Sema.cpp")]
    (tmp_path / "report.txt").write_text("FAIL: lld :: ELF/gc.s (1 of 1)\n")
    ranking = repo.culprit("suspects", "--report", tmp_path / "report.txt")["suspects"]
    assert [suspect["commit"] for suspect in ranking] == commits


def test_a_revert_that_breaks_another_tools_build_is_not_advised(tmp_path):
    repo = Monorepo(tmp_path, {FLUSH: FLUSH_TEST})
    culprit = repo.plant({LLC: BUG, "llvm/lib/api.txt": "New.\n"})
    repo.commit({
        "llvm/CMakeLists.txt":
            CMAKE_LISTS + "add_custom_target(api COMMAND cat ${top}/llvm/lib/api.txt)\n"
                          "add_dependencies(opt api)\n",
        "llvm/test/opt.ll": "; RUN: opt -S < %s\n"})
    answer = repo.culprit("bisect", "--quick", "--lit-test", FLUSH)
    assert (answer["culprit"], answer["advice"]) == (culprit, "fix-forward")
    assert "would no longer build" in answer["reverts"][0]["obstacle"]


@pytest.mark.parametrize("output", ["CMakeFiles/install.util", "check-all", "tools/llc/install"])
def test_a_report_cannot_have_a_step_run_that_makes_no_file(tmp_path, output):
    repo = Monorepo(tmp_path, {})
    repo.plant({LLC: BUG})
    answer = repo.triage(f"FAILED: {output}\ncd build && cmake -P a.cmake\n"
                         "a.cpp:1:1: error: no\nninja: build stopped: subcommand failed.\n")
    assert (answer["verdict"], answer["builds"]) == ("inconclusive", 0)
    assert "not a file" in answer["reason"]


def test_a_test_that_fails_over_its_own_files_is_run_in_a_lit_of_its_own_each_time(tmp_path):
    repo = Monorepo(tmp_path, {FLUSH: ONLY_ONCE + FLUSH_TEST})
    culprit = repo.plant({LLC: BUG})
    answer = repo.culprit("bisect", "--quick", "--lit-test", FLUSH)
    assert (answer["verdict"], answer["culprit"]) == ("regression", culprit)
    assert not any(probe["other"] for probe in answer["probes"])


@pytest.mark.parametrize("condition", ["UNSUPPORTED: ", "XFAIL: ", "REQUIRES: !"])
def test_a_feature_is_not_lost_because_the_tool_that_reports_it_is_not_built(tmp_path, condition):
    repo = Monorepo(tmp_path, {FLUSH: FLUSH_TEST})
    repo.plant({LLC: BUG, FLUSH: f"; {condition}readobj-works\n{FLUSH_TEST}"})
    answer = repo.culprit("bisect", "--lit-test", FLUSH)
    assert answer["culprit"] is None and not any(probe["failures"] for probe in answer["probes"])


@pytest.mark.parametrize("setting", ["cmake_args = ['-DLLVM_ENABLE_PROJECTS=clang']",
                                     "exclude = ['lld']"])
def test_the_hosts_tool_does_not_stand_in_for_one_that_the_settings_leave_out(tmp_path, setting):
    repo = Monorepo(tmp_path, {"llvm/test/a.s": LINKS})
    repo.plant({LLD: "extra=--no-gc-sections\n"})
    (tmp_path / "own.toml").write_text(f"[build]\n{setting}")
    answer = repo.culprit("bisect", "--lit-test", "a.s", "--config", tmp_path / "own.toml")
    assert answer["verdict"] == "inconclusive" and "it runs ld.lld" in answer["reason"]


def test_a_cache_script_wins_and_a_change_to_it_makes_new_builds(tmp_path):
    repo = Monorepo(tmp_path, {FLUSH: FLUSH_TEST})
    culprit = repo.plant({LLC: f"[ $checks = 0 ] || {BUG}"})
    (tmp_path / "own.toml").write_text(f"build.cmake_args = ['-C', '{tmp_path}/own.cmake']")
    for checks, expected in [("OFF", None), ("ON", culprit)]:
        (tmp_path / "own.cmake").write_text(
            'set(CMAKE_BUILD_TYPE "Debug" CACHE STRING "")\n'
            'if(WIN32)\n  set(LLVM_ENABLE_ASSERTIONS OFF CACHE BOOL "")\nendif()\n'
            f'set(LLVM_ENABLE_EXPENSIVE_CHECKS {checks} CACHE BOOL "")\n')
        assert repo.culprit("bisect", "--quick", "--lit-test", FLUSH, "--config",
                            tmp_path / "own.toml")["culprit"] == expected
    caches = [file.read_text() for file in repo.state.glob("trees/*/build-*/CMakeCache.txt")]
    assert caches and all("CMAKE_BUILD_TYPE:STRING=Debug" in cache for cache in caches)
    assert all("LLVM_ENABLE_ASSERTIONS:UNINITIALIZED=ON" in cache for cache in caches)


@pytest.mark.parametrize("test, paths", [
    ("Builtins-x86_64-linux :: divtf3_test.c",
     ["compiler-rt/lib/builtins/divtf3.c", "compiler-rt/lib/asan/asan_rtl.cpp"]),
    ("libc :: src/math/sin_test.cpp", ["libc/src/math/sin.cpp", "libc/src/stdio/puts.cpp"])])
def test_suspects_ranks_for_a_suite_that_cannot_run_here(tmp_path, test, paths):
    repo = Monorepo(tmp_path, {})
    commits = [repo.commit({path: "int a;\nint b;\n"})
               for path in (*paths, "llvm/lib/CodeGen/MachineSink.cpp", "lld/ELF/Writer.cpp")]
    (tmp_path / "report.txt").write_text(f"FAIL: {test} (1 of 1)\n")
    ranking = repo.culprit("suspects", "--report", tmp_path / "report.txt")["suspects"]
    assert [suspect["commit"] for suspect in ranking] == commits
