"""What probing on a fleet is tested with: a C project, Redis, and the builders of config/."""

import socket
import textwrap
from pathlib import Path

from .project import FLUSH_PATH, LIT, LLVM_BIN, Project
from .service import Service, free_port

CONFIG = Path(__file__).parents[3] / "config/buildbot"
TEST = "CodeGen/X86/flush.ll"
TEST_TEXT = "; RUN: llc < %s | FileCheck %s\n; CHECK: clflush\n"
MESSAGE = "Cannot select: intrinsic %llvm.x86.sse2.clflush"
CRASH = f'fputs("LLVM ERROR: {MESSAGE}\\n", stderr); abort();'
REPORT = f"""\
FAIL: LLVM :: {TEST} (1 of 1)
******************** TEST 'LLVM :: {TEST}' FAILED ********************
Exit Code: 2

Command Output (stderr):
--
LLVM ERROR: {MESSAGE}
Stack dump:
0.\tProgram arguments: llc

--

********************
"""
USER, PASSWORD = "culprit", "password-of-the-fleet"
# A busy machine must not look like a dead cache.
PATIENT = "|connect-timeout=60000|operation-timeout=60000"

FILES = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER_FORCED TRUE)
project(llc C)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
configure_file(llvm-lit.in bin/llvm-lit @ONLY)
add_custom_target(gate COMMAND sh ${PROJECT_SOURCE_DIR}/gate.sh)
# This rule reads table.txt without saying so.
add_custom_command(OUTPUT table.h COMMAND cp ${PROJECT_SOURCE_DIR}/table.txt table.h)
add_executable(llc main.c a.c b.c c.c d.c table.h)
add_dependencies(llc gate)
target_include_directories(llc PRIVATE ${PROJECT_BINARY_DIR})
""",
    "gate.sh": """\
# While $GATE/shut exists, a build waits for $GATE/next, or for a file named after its worker.
[ -n "$GATE" ] || exit 0
while [ -e "$GATE/shut" ] && ! rm "$GATE/next" && ! rm "$GATE/$WORKER"; do
  touch "$GATE/$WORKER.waits"
  sleep 0.1
done 2>/dev/null
""",
    "llvm-lit.in": f"""\
import os, sys
os.execv("{LIT}", ["{LIT}", "-Dbuild=@PROJECT_BINARY_DIR@", *sys.argv[1:]])
""",
    "test/lit.cfg": f"""\
import os, lit.formats
config.name = "LLVM"
config.suffixes = [".ll"]
config.test_format = lit.formats.ShTest()
config.environment["WORKER"] = os.environ.get("WORKER", "")
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = lit_config.params["build"] + "/test"
config.environment["PATH"] = lit_config.params["build"] + "/bin:{LLVM_BIN}"
""",
    "table.txt": "#define TABLE 1\n",
    "main.c": """\
#include <stdio.h>
#include <stdlib.h>
void a(void), b(void), c(void), d(void);
void fail(void) { CRASH }
int main(void) { a(); b(); c(); d(); return puts("clflush") < 0; }
""".replace("CRASH", CRASH),
    FLUSH_PATH: TEST_TEXT,
}


def part(name: str, body: str = "", ending: str = "") -> dict[str, str]:
    """A source file. Changes to its body and to its ending do not conflict."""
    return {f"{name}.c": '#include <stdio.h>\n#include <stdlib.h>\n#include "table.h"\n'
                         f"void fail(void);\nvoid {name}(void) {{\n{body}\n}}\n"
                         f"/* 1 */\n/* 2 */\n{ending}\n"}


class CProject(Project):
    """Its llc is compiled, so that ccache has work, and prints what the test checks for."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, {**FILES, **part("a"), **part("b"), **part("c"), **part("d")})

    def pad(self, count: int = 1, body: str = "") -> str:
        for _ in range(count):
            self.commit(part("d", body, f"int change_{self._changes};"))
        return self.head


class Redis(Service):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "redis.log")
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}{PATIENT}"

    def start(self) -> None:
        def listens() -> bool:
            with socket.socket() as link:
                return link.connect_ex(("127.0.0.1", self._port)) == 0
        self.spawn(["redis-server", "--bind", "127.0.0.1", "--port", self._port, "--save", ""],
                   cwd=self.log_file.parent)
        self.wait_until(listens, "it listened")


def probing(repository: Path, cache: str, gate: Path) -> str:
    """A part of master.cfg. Only the user USER may force `probe-locked`, through `locked`."""
    return textwrap.dedent(f"""
        import sys
        sys.dont_write_bytecode = True
        sys.path.append({str(CONFIG)!r})
        from culprit_probe import probe_builder, probe_scheduler

        def add(name, workers, repository={str(repository)!r}):
            # Every worker has a ccache folder of its own, as on a machine of its own.
            c['builders'].append(probe_builder(
                name, workers, repository, python=sys.executable, remote_cache={cache!r},
                branch='*', cmake_args=['-DCMAKE_C_FLAGS=-DOTHER_HARDWARE'],
                env={{'CCACHE_DIR': util.Interpolate('%(prop:builddir)s/../ccache'),
                     'GATE': {str(gate)!r}, 'WORKER': util.Property('workername')}}))
        add('probe', WORKERS)
        add('probe-alone', WORKERS[:1])
        add('probe-astray', WORKERS, {str(repository / "nowhere")!r})
        add('probe-locked', WORKERS)
        c['schedulers'] += [probe_scheduler(['probe', 'probe-alone', 'probe-astray']),
                            probe_scheduler(['probe-locked'], 'locked')]
        c['www']['auth'] = util.UserPasswordAuth({{{USER!r}: {PASSWORD!r}}})
        c['www']['authz'] = util.Authz(
            allowRules=[util.ForceBuildEndpointMatcher(builder='probe-locked', role='prober')],
            roleMatchers=[util.RolesFromUsername(roles=['prober'], usernames=[{USER!r}])])
        """)
