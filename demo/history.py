"""Makes the demo's repository: a small real llc, and a history invented around one planted bug."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

TEST = "CodeGen/X86/sse2-intrinsics-fast-isel.ll"
RUN_LINE = (
    "llc < %s -show-mc-encoding -fast-isel -mtriple=i386-unknown-unknown -mattr=+sse2"
    " | FileCheck %s --check-prefixes=CHECK,X86,SSE,X86-SSE"
)
# Name, type, IR operation and the instruction that it becomes.
OPERATIONS = [
    *((f"{op}_epi{bits}", f"<{128 // bits} x i{bits}>", op, f"p{op}{suffix}")
      for op in ("add", "sub") for bits, suffix in ((8, "b"), (16, "w"), (32, "d"), (64, "q"))),
    *((f"{op}_{kind}", vector, f"f{op}", f"{op}{kind}")
      for op in ("add", "sub", "mul", "div")
      for kind, vector in (("pd", "<2 x double>"), ("ps", "<4 x float>"))),
    *((f"{op}_si128", "<2 x i64>", op, f"{op}ps") for op in ("and", "or", "xor")),
    ("mullo_epi16", "<8 x i16>", "mul", "pmullw"),
    ("mullo_epi32", "<4 x i32>", "mul", "pmuludq"),
    ("sllv_epi64", "<2 x i64>", "shl", "psllq"),
    ("srlv_epi64", "<2 x i64>", "lshr", "psrlq"),
]
ALIASES = {
    "AArch64": [(f"a{n}", f"cortex-a{n}") for n in (35, 53, 55, 57, 72, 73, 75, 76, 77, 78)],
    "RISCV": [(core, f"sifive-{core}")
              for core in ("e20", "e21", "e24", "e31", "e34", "u54", "u74")],
    "X86": [("hsw", "haswell"), ("bdw", "broadwell"), ("skl", "skylake"), ("snb", "sandybridge"),
            ("ivb", "ivybridge"), ("zen", "znver1"), ("zen2", "znver2"), ("zen3", "znver3")],
}
BUG = """\
  // Accept a version after the name, as in "+m2".
  while (Feature.size() > 2 && Feature.back() >= '0' && Feature.back() <= '9')
    Feature.pop_back();
"""
BUG_SUBJECT = "[Driver] Accept versioned feature names in -mattr"

FLAKY_TEST = "CodeGen/AArch64/cpu-any-core.ll"
# The choice depends on an address, which differs from run to run.
RACE = """\
  if (Name == "any-core")
    return reinterpret_cast<unsigned long>(&Name) / 4096 % 3 ? "cortex-a76" : "cortex-a53";
"""
ATOMIC_ADD = """\
; RUN: llc -mtriple=aarch64 -mcpu=any-core < %s | FileCheck %s

; CHECK: ldaddal
define i32 @add(ptr %p) {
  %old = atomicrmw add ptr %p, i32 1 seq_cst
  ret i32 %old
}
"""

Step = tuple[str, Callable[[], None]]


@dataclass(frozen=True)
class History:
    good: str
    planted: str
    bad: str


def git(repo: Path, *arguments: str) -> str:
    identity = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER")
                for field, value in (("NAME", "Culprit demo"), ("EMAIL", "demo@localhost"))}
    env = {**os.environ, **identity, "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(["git", "-C", repo, *arguments], env=env, text=True).strip()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def inserting(path: Path, before: str, text: str) -> Callable[[], None]:
    return lambda: write(path, path.read_text().replace(before, text + before, 1))


def appending(path: Path, text: str) -> Callable[[], None]:
    return lambda: write(path, (path.read_text() if path.exists() else "") + text)


def vector_function(name: str, vector: str, operation: str, instruction: str) -> str:
    return f"""
define {vector} @test_mm_{name}({vector} %a, {vector} %b) nounwind {{
; CHECK-LABEL: test_mm_{name}:
; SSE:         {instruction}
; X86:         retl
  %r = {operation} {vector} %a, %b
  ret {vector} %r
}}
"""


def sse2_test() -> str:
    clflush = """
define void @test_mm_clflush(ptr %p, i32 %line) nounwind {
; CHECK-LABEL: test_mm_clflush:
; X86-SSE:     clflush
  %offset = shl i32 %line, 6
  %address = getelementptr i8, ptr %p, i32 %offset
  call void @llvm.x86.sse2.clflush(ptr %address)
  ret void
}
declare void @llvm.x86.sse2.clflush(ptr) nounwind
"""
    functions = [vector_function(*operation) for operation in OPERATIONS]
    functions.insert(len(functions) // 2, clflush)
    return f"; SSE2 operations under FastISel.\n; RUN: {RUN_LINE}\n" + "".join(functions)


def everyday_steps(llvm: Path) -> Iterator[Step]:
    """Each alias, then its test or its line in the manual."""
    rows = sorted((i, target, *pair) for target, pairs in ALIASES.items()
                  for i, pair in enumerate(pairs))
    triples = {"AArch64": "aarch64", "RISCV": "riscv32", "X86": "x86_64"}
    for i, target, alias, name in rows:
        yield (f"[{target}] Accept -mcpu={alias} for {name}",
               inserting(llvm / f"lib/Target/{target}/Aliases.cpp", "  return nullptr;",
                         f'  if (Name == "{alias}")\n    return "{name}";\n'))
        yield (f"[docs] List the alias {alias}",
               appending(llvm / "docs/Processors.md", f"- `{alias}` is `{name}`.\n"))
        if i % 2 == 0 and target != "RISCV":
            yield (f"[{target}] Test -mcpu={alias}. NFC",
                   appending(llvm / f"test/CodeGen/{target}/cpu-{alias}.ll",
                             f"; RUN: llc -mtriple={triples[target]} -mcpu={alias} < %s"
                             " | FileCheck %s\n\n; CHECK: ret\n"
                             "define void @f() {\n  ret void\n}\n"))


def commit_all(repo: Path, steps: list[Step]) -> list[str]:
    hashes = []
    for subject, change in steps:
        change()
        git(repo, "add", "--all")
        git(repo, "commit", "--quiet", "--message", subject)
        hashes.append(git(repo, "rev-parse", "HEAD"))
    return hashes


def create(repo: Path) -> History:
    shutil.copytree(Path(__file__).parent / "project", repo)
    llvm = repo / "llvm"
    for target in ALIASES:
        write(llvm / f"lib/Target/{target}/Aliases.cpp",
              f'#include "Driver.h"\n\nconst char *{target.lower()}Alias(const std::string &Name) '
              "{\n  return nullptr;\n}\n")
    write(llvm / "test" / TEST, sse2_test())
    git(repo, "init", "--quiet", "--initial-branch=main")

    steps: list[Step] = [("Add a small llc and its tests", lambda: None), *everyday_steps(llvm)]
    steps.insert(37, (BUG_SUBJECT, inserting(llvm / "lib/Driver/Features.cpp",
                                             "  return Feature;", BUG)))
    hashes = commit_all(repo, steps)
    return History(hashes[0], hashes[37], hashes[-1])


def go_on(repo: Path) -> History:
    """Adds unit tests and a flaky test, and then a commit that breaks a unit test."""
    llvm = repo / "llvm"
    features = llvm / "lib/Driver/Features.cpp"

    def add_unit_tests() -> None:
        shutil.copytree(Path(__file__).parent / "unittests", llvm / "unittests")
        appending(llvm / "CMakeLists.txt", "add_subdirectory(unittests/Driver)\n")()

    def add_race() -> None:
        inserting(llvm / "lib/Target/AArch64/Aliases.cpp", "  return nullptr;", RACE)()
        write(llvm / "test" / FLAKY_TEST, ATOMIC_ADD)

    hashes = commit_all(repo, [
        ("[Driver] Add unit tests", add_unit_tests),
        ("[AArch64] Accept -mcpu=any-core", add_race),
        ("[docs] Describe any-core",
         appending(llvm / "docs/Processors.md", "- `any-core` is any core of the cluster.\n")),
        ("[Driver] Simplify the loop over features. NFC",
         lambda: write(features,
                       features.read_text().replace("    if (!Feature.empty())\n  ", ""))),
        ("[docs] Describe -mattr",
         appending(llvm / "docs/Features.md", "Commas part features.\n"))])
    return History(hashes[1], hashes[3], hashes[4])
