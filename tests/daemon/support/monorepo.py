"""A real git repository laid out like llvm-project, whose tests run under the real lit.

Each tool is a script around the installed one. It reads more arguments from one source file, so a
commit can make it misbehave. The unit tests are real GoogleTest programs.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from .daemon import CULPRIT
from .project import LIT, LLVM_BIN, Files, Project

CMAKE_LISTS = f"""\
cmake_minimum_required(VERSION 3.20)
project(LLVM NONE)
set(LLVM_ALL_TARGETS AArch64 X86)
set(LLVM_TARGETS_TO_BUILD ${{LLVM_ALL_TARGETS}} CACHE STRING "")
set(top ${{CMAKE_SOURCE_DIR}}/..)
set(bin ${{CMAKE_BINARY_DIR}}/bin)
set(checks 0)
if(LLVM_ENABLE_EXPENSIVE_CHECKS)
  set(checks 1)
endif()
file(CONFIGURE OUTPUT start.sh CONTENT "#!/bin/bash\\nchecks=${{checks}} extra=\\n")
# tool(NAME SOURCE [LINK]): as with ld.lld, a link is made with the tool and is no target.
function(tool name source)
  file(CONFIGURE OUTPUT ${{name}}.end CONTENT "exec -a $0 {LLVM_BIN}/${{name}} \\"$@\\" $extra\\n")
  list(TRANSFORM ARGN PREPEND "COMMAND;ln;-sf;${{name}};${{bin}}/")
  add_custom_command(OUTPUT ${{bin}}/${{name}} DEPENDS ${{top}}/${{source}} start.sh
    COMMAND cat start.sh ${{top}}/${{source}} ${{name}}.end > ${{name}}.sh
    COMMAND bash -n ${{name}}.sh COMMAND install -D ${{name}}.sh ${{bin}}/${{name}} ${{ARGN}})
  add_custom_target(${{name}} ALL DEPENDS ${{bin}}/${{name}})
endfunction()
function(suite name source site)
  file(CONFIGURE OUTPUT ${{site}}/lit.site.cfg.py CONTENT "
config.name, config.bin, config.targets = '${{name}}', '${{bin}}', '${{LLVM_TARGETS_TO_BUILD}}'
config.test_source_root = '${{top}}/${{source}}'
config.test_exec_root = '${{CMAKE_BINARY_DIR}}/${{site}}'
lit_config.load_config(config, '${{top}}/llvm/test/lit.cfg.py')")
  set(sites "${{sites}}'${{top}}/${{source}}': '${{CMAKE_BINARY_DIR}}/${{site}}'," PARENT_SCOPE)
endfunction()

foreach(name FileCheck not llvm-as llvm-dis llvm-readobj llvm-mc)
  tool(${{name}} llvm/lib/Support/${{name}}.sh)
endforeach()
tool(llc llvm/lib/Target/X86/llc.sh)
tool(opt llvm/lib/Transforms/opt.sh)
add_custom_command(OUTPUT lib/Plugin.so DEPENDS lib/Plugin/plugin.txt
  COMMAND install -D ${{CMAKE_SOURCE_DIR}}/lib/Plugin/plugin.txt lib/Plugin.so)
add_custom_target(Plugin DEPENDS lib/Plugin.so)
suite(LLVM llvm/test test)
if(clang IN_LIST LLVM_ENABLE_PROJECTS)
  tool(clang clang/lib/CodeGen/clang.sh)
  suite(Clang clang/test tools/clang/test)
endif()
if(lld IN_LIST LLVM_ENABLE_PROJECTS)
  tool(lld lld/ELF/lld.sh ld.lld)
  suite(lld lld/test tools/lld/test)
endif()
if(compiler-rt IN_LIST LLVM_ENABLE_RUNTIMES)
  set(asan runtimes/runtimes-bins/compiler-rt/test/asan)
  add_custom_target(runtimes DEPENDS clang
    COMMAND install -D ${{top}}/compiler-rt/lib/asan/runtime.txt ${{asan}}/runtime.txt)
  suite(AddressSanitizer-x86_64-linux compiler-rt/test/asan ${{asan}}/X86_64LinuxConfig)
  suite(AddressSanitizer-x86_64-linux-dynamic compiler-rt/test/asan ${{asan}}/X86_64LinuxDynamic)
endif()
option(LLVM_INCLUDE_TESTS "" ON)
if(LLVM_INCLUDE_TESTS AND EXISTS ${{CMAKE_SOURCE_DIR}}/unittests)
  set(CMAKE_CXX_COMPILER_FORCED TRUE)
  enable_language(CXX)
  add_subdirectory(unittests/Support)
endif()
configure_file(utils/llvm-lit/llvm-lit.in bin/llvm-lit @ONLY)
"""

LLVM_LIT = f"""\
#!/usr/bin/env python
import os, runpy, sys
sys.path.insert(0, {str(LIT.resolve().parent)!r})
runpy.run_path({str(LIT)!r})["main"]({{"config_map": {{
    os.path.realpath(source + "/lit.cfg.py"): site + "/lit.site.cfg.py"
    for source, site in {{@sites@}}.items()}}}})
"""

# Like LLVM's, it asks a tool for a feature if that tool is there, and leaves the rest to the PATH.
LIT_CONFIG = """\
import os, subprocess, lit.formats
config.suffixes = [".ll", ".c", ".s", ".test"]
config.test_format = lit.formats.ShTest()
config.environment["PATH"] = config.bin + os.pathsep + config.environment["PATH"]
config.environment["LLVM_DISABLE_SYMBOLIZATION"] = "1"
config.substitutions += [("%clang_cc1", config.bin + "/clang -cc1"), ("%hidden", "llvm-dis"),
                         ("%shlibdir", os.path.dirname(config.bin) + "/lib"),
                         ("%site", config.test_exec_root), ("%suite", config.name)]
config.available_features.update(
    t.lower() + "-registered-target" for t in config.targets.split(";"))
readobj = config.bin + "/llvm-readobj"
if os.path.exists(readobj) and subprocess.run([readobj, "--version"], stdout=-1).returncode == 0:
    config.available_features.add("readobj-works")
"""

LLC = "llvm/lib/Target/X86/llc.sh"
CLANG = "clang/lib/CodeGen/clang.sh"
LLD = "lld/ELF/lld.sh"

FILES: Files = {
    "llvm/CMakeLists.txt": CMAKE_LISTS,
    "llvm/utils/llvm-lit/llvm-lit.in": LLVM_LIT,
    "llvm/test/lit.cfg.py": LIT_CONFIG,
    "clang/test/lit.cfg.py": "",
    "lld/test/lit.cfg.py": "",
    "llvm/lib/Plugin/plugin.txt": "sound\n",
    "llvm/lib/Target/AArch64/notes.txt": "",
    "compiler-rt/lib/asan/runtime.txt": "sound\n",
    **dict.fromkeys([LLC, CLANG, LLD, "llvm/lib/Transforms/opt.sh"], ""),
    **{f"llvm/lib/Support/{name}.sh": ""
       for name in ("FileCheck", "not", "llvm-as", "llvm-dis", "llvm-readobj", "llvm-mc")}}

LINKS = """\
# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: llvm-mc -filetype=obj -triple=x86_64 %s -o a.o
# RUN: ld.lld --gc-sections --print-gc-sections a.o | FileCheck %s
# CHECK: removing unused section a.o:(.text.spare)
.globl _start
_start: ret
.section .text.spare,"ax"
ret
"""
# A RUN line that fails if `%t` is as an earlier run has left it.
ONLY_ONCE = "; RUN: not ls %t && touch %t\n"
UNIT = {
    "llvm/unittests/Support/CMakeLists.txt":
        "add_executable(SupportTests MathTest.cpp ../../lib/Support/Math.cpp)\n"
        "target_link_libraries(SupportTests gtest_main gtest pthread)\n",
    "llvm/unittests/Support/MathTest.cpp":
        '#include "gtest/gtest.h"\nint twice(int);\nTEST(Math, Twice) { EXPECT_EQ(4, twice(2)); }\n'
        "TEST(Math, NeverPasses) { FAIL(); }\n",
    "llvm/lib/Support/Math.cpp": "int twice(int a) { return a + a; }\n"}


class Monorepo(Project):
    def __init__(self, folder: Path, more: Files) -> None:
        super().__init__(folder, {**FILES, **more})
        self.state = folder / "state"

    def plant(self, files: Files) -> str:
        """Commits these files between two harmless commits."""
        self.commit({"llvm/lib/Transforms/opt.sh": f"# {self._changes}\n"})
        culprit = self.commit(files)
        self.commit({"llvm/docs/Notes.rst": f"{self._changes}\n"})
        return culprit

    def culprit(self, *arguments: object, **environment: str) -> Any:
        """The JSON of a command over the range from `good` to HEAD, with its log as `log`."""
        done = subprocess.run(
            [CULPRIT, *map(str, arguments), "--json", "--repo", self.path, "--state-dir",
             self.state, "--good", self.good, "--bad", "HEAD"],
            capture_output=True, text=True, env={**os.environ, **environment})
        print(done.stderr)
        assert done.returncode == 0
        return {**json.loads(done.stdout), "log": done.stderr}

    def triage(self, report: str) -> Any:
        (self.folder / "report.txt").write_text(report)
        return self.culprit("triage", self.folder / "report.txt")

    def has_built(self, program: str) -> bool:
        return any(self.state.glob(f"trees/*/build-*/bin/{program}"))

    def builders_log(self, test: str, *options: str) -> str:
        """The commands and the output of a builder that runs one test at HEAD."""
        build = self.folder / "builder"
        configure = ["cmake", "-G", "Ninja", "-S", str(self.path / "llvm"), "-B", str(build),
                     *options]
        subprocess.run(configure, check=True, capture_output=True)
        subprocess.run(["ninja", "-C", build], check=True, capture_output=True)
        lit = subprocess.run(["python3", "-B", build / "bin/llvm-lit", "-v", self.path / test],
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return " ".join(f"'{word}'" if ";" in word else word for word in configure) + "\n" + \
            lit.stdout
