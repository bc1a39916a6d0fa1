"""The probe builder runs other suites than LLVM's, and notices what a test needs."""

import pytest

from support.monorepo import FILES, LINKS, LLC, LLD, ONLY_ONCE, UNIT


@pytest.mark.parametrize("files, test, change", [
    ({"lld/test/ELF/gc.s": LINKS}, "lld/test/ELF/gc.s", {LLD: "extra=--no-gc-sections\n"}),
    ({"llvm/test/a.ll": "; RUN: llvm-as < %s | %hidden | grep define\ndeclare void @define()\n"},
     "llvm/test/a.ll", {"llvm/lib/Support/llvm-dis.sh": "exit 0\n"}),
    ({"llvm/test/a.ll": ONLY_ONCE + "; RUN: %if readobj-works %{ llc --version %}\n"},
     "llvm/test/a.ll", {LLC: "exit 1\n"}),
    (UNIT, "LLVM-Unit :: Support/./SupportTests/Math/Twice",
     {"llvm/lib/Support/Math.cpp": "int twice(int a) { return a * 3; }\n"}),
    ({"compiler-rt/test/asan/a.c": "// RUN: grep sound %site/../runtime.txt\n"},
     "AddressSanitizer-x86_64-linux-dynamic :: a.c", {"compiler-rt/lib/asan/runtime.txt": "\n"})],
    ids=["lld", "hidden-tool", "own-files-and-feature", "unit", "runtime"])
def test_the_culprit_is_found(rig, files, test, change):
    rig.good = rig.project.commit({**FILES, **files})
    culprit = rig.project.commit(change)
    finding = rig.run("bisect", "--lit-test", test, "--probe-builder", "probe-alone")
    assert (finding["verdict"], finding["advice"], finding["culprit"]) == \
        ("regression", "revert", culprit)
