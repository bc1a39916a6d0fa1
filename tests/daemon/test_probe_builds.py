"""The probe configuration, on a project that Clang really compiles."""

import os
import shutil
import subprocess

import pytest

from support.monorepo import Monorepo

UNITS = [f"llvm/lib/Support/unit{number:02}.cpp" for number in range(12)]
HEADERS = '#include "llvm/ADT/StringRef.h"\n#include "llvm/Config/Targets.h"\n'
# No source includes this, but the precompiled header does.
FORCED = "llvm/include/llvm/ADT/DenseMap.h"
FILES = {
    "llvm/CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CXX_COMPILER_FORCED TRUE)
project(LLVM CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
string(MAKE_C_IDENTIFIER "HAS_${LLVM_TARGETS_TO_BUILD}" macro)
file(CONFIGURE OUTPUT llvm/Config/Targets.h CONTENT "#define ${macro}\\n")
file(GLOB units lib/Support/*.cpp)
add_executable(llc ${units})
target_include_directories(llc PRIVATE include ${CMAKE_BINARY_DIR})
""",
    "llvm/include/llvm/ADT/StringRef.h": "#pragma once\nstruct StringRef {};\n",
    FORCED: "#pragma once\nconstexpr int clash = 1;\n#define IS_FORCED\n",
    **{unit: f"{HEADERS}int f{number}() {{ return 0; }}\n" for number, unit in enumerate(UNITS)},
    "llvm/lib/Support/x.cpp": HEADERS + "int clash() { return 0; }\n",
    "llvm/lib/Support/y.cpp":
        HEADERS + '#ifdef IS_FORCED\nconst char *mark = "was forced";\n#endif\n',
    "llvm/lib/Support/z.cpp": HEADERS + "int f11();\nint main() { return f11(); }\n"}
BREAKS = {UNITS[-1]: HEADERS + "int f11() { return 1; }\n"}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    for name in ("CC", "CXX", "CCACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "own.toml").write_text("build.jobs = 1\n")
    return Monorepo(tmp_path, FILES)


def bisect(repo, triple="x86_64", **environment):
    (repo.folder / "in.ll").write_text(f"; RUN: llc -mtriple={triple} %s\n")
    return repo.culprit("bisect", "--input", repo.folder / "in.ll", "--config",
                        repo.folder / "own.toml", **environment)


def compilations(repo):
    counts = subprocess.run(["ccache", "-d", repo.state / "ccache", "--print-stats"], check=True,
                            capture_output=True, text=True).stdout
    return int(dict(line.split("\t") for line in counts.splitlines())["cache_miss"])


def programs(repo):
    return list(repo.state.glob("trees/*/build-*/bin/llc"))


def test_objects_are_shared_by_back_ends_and_depend_only_on_the_headers_that_they_include(repo):
    repo.commit({FORCED: FILES[FORCED] + "struct DenseMap {};\n"})
    culprit = repo.commit(BREAKS)
    answer = bisect(repo)
    assert answer["culprit"] == culprit  # though x.cpp does not compile under the forced header
    assert all(b"was forced" in program.read_bytes() for program in programs(repo))
    compiled = compilations(repo)
    # With the other version of the culprit's files, and CMake's own.
    assert compiled <= len(UNITS) + 3 + 2
    folder = programs(repo)[0].parents[1]
    headers = subprocess.run(["ninja", "-C", folder, "-t", "deps"], capture_output=True, text=True)
    assert "StringRef.h" in headers.stdout and "DenseMap.h" not in headers.stdout

    assert bisect(repo, "aarch64")["culprit"] == culprit
    assert compilations(repo) == compiled


def test_a_missing_include_is_reproduced_though_the_precompiled_header_would_hide_it(repo):
    culprit = repo.commit({UNITS[-1]: HEADERS + "int f11() { return clash; }\n"})
    repo.commit({"llvm/docs/Notes.rst": ""})
    assert bisect(repo)["culprit"] == culprit  # which leaves that object in ccache
    answer = repo.triage(f"FAILED: CMakeFiles/llc.dir/{UNITS[-1][5:]}.o\nc++ -c unit11.cpp\n"
                         f"/b/{UNITS[-1]}:3:20: error: 'clash' was not declared in this scope\n")
    assert (answer["verdict"], answer["culprit"]) == ("regression", culprit)


def test_a_kept_build_is_made_again_if_it_is_damaged_or_its_compiler_is_replaced(repo):
    culprit = repo.commit(
        {UNITS[-1]: "int f11() {\n#ifdef NEWER\nreturn 1;\n#endif\nreturn 0; }\n"})
    compiler = repo.folder / "c++"

    def install(flags):
        compiler.write_text(f'#!/bin/sh\nexec {shutil.which("c++")} {flags} "$@"\n')
        compiler.chmod(0o755)
    install("")
    assert bisect(repo, CXX=str(compiler))["verdict"] == "not-reproduced"
    install("-DNEWER")
    assert bisect(repo, CXX=str(compiler))["culprit"] == culprit
    for program in programs(repo):
        os.truncate(program, 1000)
    answer = bisect(repo, CXX=str(compiler))
    assert (answer["culprit"], answer["advice"]) == (culprit, "revert")
    assert "a kept build is damaged" in answer["log"]


def test_a_failure_that_needs_optimization_is_found_with_a_builders_flags(repo):
    culprit = repo.commit(
        {UNITS[-1]: "int f11() {\n#ifdef __OPTIMIZE__\nreturn 1;\n#endif\nreturn 0; }\n"})
    answer = bisect(repo)
    assert answer["culprit"] == culprit
    assert "It does not show with: Clang" in " ".join(answer["notes"])


@pytest.mark.parametrize("option, verdict", [("-DLLVM_ENABLE_ASSERTIONS=ON", "regression"),
                                             ("-DLLVM_ENABLE_LLD=ON", "not-reproduced")])
def test_a_link_error_is_tried_with_the_builders_linker(repo, option, verdict):
    lists = FILES["llvm/CMakeLists.txt"] + """\
if(LLVM_USE_LINKER)
  add_link_options(-fuse-ld=${LLVM_USE_LINKER})
endif()
add_library(User lib/user.cpp)
add_library(Used lib/used.cpp)
add_executable(opt lib/opt.cpp)
"""
    repo.good = repo.commit({
        "llvm/CMakeLists.txt": lists + "target_link_libraries(opt User Used)\n",
        "llvm/lib/opt.cpp": "int user();\nint main() { return user(); }\n",
        "llvm/lib/user.cpp": "int used();\nint user() { return used(); }\n",
        "llvm/lib/used.cpp": "int used() { return 0; }\n"})
    repo.commit({"llvm/CMakeLists.txt": lists + "target_link_libraries(opt Used User)\n"})
    answer = repo.triage(f"cmake -G Ninja ../llvm -DCMAKE_CXX_COMPILER=clang++ {option}\n"
                         "FAILED: bin/opt\nclang++ -o bin/opt\n"
                         "user.cpp:(.text+0x5): undefined reference to `used()'\n")
    assert answer["verdict"] == verdict


def test_a_file_that_is_compiled_only_with_the_tests_is_followed(repo):
    repo.good = repo.commit({
        "llvm/CMakeLists.txt": FILES["llvm/CMakeLists.txt"] +
        "if(LLVM_INCLUDE_TESTS)\n  add_library(Testing lib/Testing/a.cpp)\nendif()\n",
        "llvm/lib/Testing/a.cpp": ""})
    culprit = repo.commit({"llvm/lib/Testing/a.cpp": "int a = b;\n"})
    answer = repo.triage("FAILED: CMakeFiles/Testing.dir/lib/Testing/a.cpp.o\nc++ -c a.cpp\n"
                         "/b/llvm/lib/Testing/a.cpp:1:9: error: use of undeclared identifier 'b'\n")
    assert answer["culprit"] == culprit


def test_a_compile_error_is_followed_though_the_tests_are_left_out_of_the_checkout(repo):
    repo.good = repo.commit({
        "llvm/CMakeLists.txt": FILES["llvm/CMakeLists.txt"] +
        "if(LLVM_INCLUDE_TESTS)\n  add_subdirectory(test)\nendif()\n",
        "llvm/test/CMakeLists.txt": ""})
    culprit = repo.commit({UNITS[0]: "int a = b;\n"})
    (repo.folder / "own.toml").write_text("build.exclude = ['llvm/test']\n")
    assert repo.culprit("bisect", "--build-output", f"CMakeFiles/llc.dir/{UNITS[0][5:]}.o",
                        "--config", repo.folder / "own.toml")["culprit"] == culprit
