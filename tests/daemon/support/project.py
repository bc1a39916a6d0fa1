"""A real git repository whose CMake project builds an llc in a moment.

That llc is a script, put together from lib/a.sh to lib/e.sh, which hands its arguments and $extra
to the installed llc.
"""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Optional

from .service import output_of

LLVM_BIN = Path(os.environ.get("CULPRIT_LLVM_BIN", "/usr/lib/llvm-22/bin"))
LIT = Path(os.environ.get("CULPRIT_LIT", LLVM_BIN / "lit"))

Files = Mapping[str, Optional[str]]

CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(llc NONE)
foreach(name start a b c d e end)
  list(APPEND parts ${CMAKE_SOURCE_DIR}/lib/${name}.sh)
endforeach()
add_custom_command(OUTPUT bin/llc DEPENDS ${parts}
  COMMAND cat ${parts} > llc.sh COMMAND sh -n llc.sh COMMAND install -D llc.sh bin/llc)
add_custom_target(llc ALL DEPENDS ${CMAKE_BINARY_DIR}/bin/llc)
"""

CHECK_SCRIPT = f"""\
#!/bin/sh
# Builds the checkout that is the current folder, in $1, and runs lit on its tests.
set -e
mkdir -p "$1"
build=$(cd "$1" && pwd)
[ -f "$build/build.ninja" ] || cmake -G Ninja -S . -B "$build"
ninja -C "$build"
rm -rf "$build/test"
cp -R test "$build/test"
cat > "$build/test/lit.cfg" <<END
import lit.formats
config.name = 'LLVM'
config.suffixes = ['.ll']
config.test_format = lit.formats.ShTest()
config.environment['PATH'] = '$build/bin:{LLVM_BIN}:{os.defpath}'
END
exec {LIT} -v -j1 --order=lexical "$build/test"
"""

FLUSH_PATH = "test/CodeGen/X86/flush.ll"
FLUSH_TEST = """\
; RUN: llc -mtriple=i386 -mattr=+sse2 < %s | FileCheck %s
; CHECK: clflush
define i32 @sum(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

define void @flush(ptr %base, i32 %line) {
  %offset = call i32 @sum(i32 %line, i32 64)
  %address = getelementptr i8, ptr %base, i32 %offset
  call void @llvm.x86.sse2.clflush(ptr %address)
  ret void
}

declare void @llvm.x86.sse2.clflush(ptr)
"""
# A part of llc that makes the real back end die on FLUSH_TEST, with FLUSH_MESSAGE.
BUG = 'extra="$extra -mattr=-sse2"\n'
FLUSH_MESSAGE = "Cannot select: intrinsic %llvm.x86.sse2.clflush"

COUNT_PATH = "test/CodeGen/X86/count.ll"
COUNT_TEST = """\
; RUN: llc -mtriple=x86_64 -mattr=+popcnt < %s | FileCheck %s
; CHECK: popcntl
define i32 @count(i32 %bits) {
  %count = call i32 @llvm.ctpop.i32(i32 %bits)
  ret i32 %count
}

declare i32 @llvm.ctpop.i32(i32)
"""
# One that makes FileCheck fail on COUNT_TEST, and leaves FLUSH_TEST alone.
COUNT_BUG = 'extra="$extra -mattr=-popcnt"\n'

# Starting the real llc takes most of a search's time. This one has only the two bugs.
IMITATION = {
    FLUSH_PATH: FLUSH_TEST.replace(" | FileCheck %s\n; CHECK: clflush", ""),
    "lib/end.sh": f"""\
input=-
for word; do case $word in *.ll) input=$word; esac; done
case "$extra $(cat $input)" in
*-sse2*'call void @llvm.x86.sse2.clflush'*) echo 'LLVM ERROR: {FLUSH_MESSAGE}' >&2; exit 1;;
*-popcnt*) echo 'imull';;
*) echo 'popcntl'
esac
"""}


class Project:
    def __init__(self, folder: Path, more: Optional[Files] = None) -> None:
        """The first commit, `good`, has FLUSH_TEST and `more`."""
        self.folder = folder
        self.path = folder / "repo"
        self.path.mkdir(parents=True)
        self.check_script = folder / "check.sh"
        self.check_script.write_text(CHECK_SCRIPT)
        self.check_script.chmod(0o755)
        self._changes = 0
        self.git("init", "--quiet", "--initial-branch=main")
        self.good = self.commit({
            "CMakeLists.txt": CMAKE_LISTS,
            "lib/start.sh": "#!/bin/sh\nextra=\n",
            **{f"lib/{part}.sh": "" for part in "abcde"},
            "lib/end.sh": f'exec {LLVM_BIN}/llc "$@" $extra\n',
            FLUSH_PATH: FLUSH_TEST,
            **(more or {})}, "Start")

    def git(self, *arguments: object) -> str:
        return output_of("git", "-c", "user.name=Test", "-c", "user.email=test@localhost", "-c",
                         "commit.gpgsign=false", *arguments, cwd=self.path)

    @property
    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def commit(self, files: Files, subject: str = "") -> str:
        """Writes the files, removes those without a text, and commits."""
        for name, text in files.items():
            if text is None:
                (self.path / name).unlink()
            else:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (self.path / name).write_text(text)
        self._changes += 1
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", subject or f"Change {self._changes}")
        return self.head

    def pad(self, count: int = 1) -> str:
        """Commits that change llc, or the docs, and nothing that it does. Returns the last."""
        for i in range(count):
            self.commit({"docs/notes.txt" if i % 2 else "lib/e.sh": f"note={self._changes}\n"})
        return self.head

    def revert(self, commit: str) -> str:
        self.git("revert", "--no-edit", commit)
        return self.head

    def pull_request(self, number: int, files: Files, base: str = "main") -> str:
        """Commits on top of `base` as refs/pull/NUMBER/head, and leaves main as it is."""
        self.git("checkout", "--quiet", "--detach", base)
        head = self.commit(files)
        self.git("update-ref", f"refs/pull/{number}/head", head)
        self.git("checkout", "--quiet", "main")
        return head

    def lit_report(self, revision: str = "HEAD") -> str:
        """What the build and the real lit print for a commit."""
        checkout = self.folder / "lit"
        shutil.rmtree(checkout, ignore_errors=True)
        self.git("clone", "--quiet", "--shared", "--no-checkout", ".", checkout)
        self.git("-C", checkout, "checkout", "--quiet", self.git("rev-parse", revision))
        return subprocess.run([self.check_script, "build"], cwd=checkout, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True).stdout
