"""What the benchmarks of the reducer share: running Culprit and llvm-reduce side by side."""

import json
import os
import re
import select
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

CORPUS = Path(__file__).resolve().parent / "corpus"
HANG_SECONDS = 2
PEER_CAP_SECONDS = 150
REPEATS = 3  # of Culprit, whose runs are short enough for noise to matter


@dataclass(frozen=True)
class Case:
    name: str
    input: Path
    command: list[str]
    expect: str  # SIGNAL:PASS, TIMEOUT, or text on standard error, with NUL for any other text
    peer: tuple[str, ...] = ("llvm-reduce",)

    def script(self) -> str:
        """Exits with 0 if the file $1 fails as the case does."""
        run = shlex.join(self.command).replace("@@", '"$1"')
        if self.expect == "TIMEOUT":
            return f"(ulimit -St {HANG_SECONDS}; exec {run}) 2>/dev/null; [ $? = 152 ]"
        if self.expect.startswith("SIG"):
            name, _, in_pass = self.expect.partition(":")
            status = 128 + signal.Signals[name]
            running = shlex.quote(f"Running pass '{in_pass}'" if in_pass else "Stack dump")
            return f'out=$({run} 2>&1); [ $? = {status} ] && [[ $out = *{running}* ]]'
        parts = "*".join(map(shlex.quote, self.expect.split("\0")))
        return f'out=$({run} 2>&1); [[ $out = *{parts}* ]]'


@dataclass(frozen=True)
class Run:
    cpu: float
    clock: float
    megabytes: float
    finished: bool
    text: str

    @property
    def instructions(self) -> int:
        if bodies := re.findall(r"^body:.*?\n(.*?)(?=^\S|\Z)", self.text, re.M | re.S):
            return len(re.findall(r"^ +(?!bb\.|successors:|liveins:|[;}])\S", "".join(bodies),
                                  re.M))
        inside = re.findall(r"^define .*?^}", self.text, re.M | re.S)
        return sum(len(re.findall(r"^  [^ \]#;]", body, re.M)) for body in inside)


def use_installed_llvm() -> None:
    tools = subprocess.check_output([shutil.which("llvm-config-22") or "llvm-config", "--bindir"],
                                    text=True).strip()
    os.environ.update(PATH=tools + os.pathsep + os.environ["PATH"], LLVM_DISABLE_SYMBOLIZATION="1")


def cpu_seconds(pid: int) -> float:
    """Of the process and of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def measure(argv: list[str], case: Case, output: Path, cap: float) -> Run:
    """The times count every child. The result has to fail as the case does."""
    output.unlink(missing_ok=True)
    start = time.monotonic()
    child = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    ended = os.pidfd_open(child.pid)
    while not select.select([ended], [], [], 0.5)[0]:
        if cpu_seconds(child.pid) > cap:
            os.kill(child.pid, signal.SIGKILL)
    os.close(ended)
    _, status, usage = os.wait4(child.pid, 0)
    clock = time.monotonic() - start
    result = output if output.exists() else case.input
    if subprocess.run(["bash", "-c", case.script(), "-", result], capture_output=True).returncode:
        sys.exit(f"{case.name}: the result of {argv[0]} does not fail as expected")
    return Run(usage.ru_utime + usage.ru_stime, clock, usage.ru_maxrss / 1024, status == 0,
               result.read_text())


def ours(culprit: str, case: Case, jobs: int) -> Run:
    output = case.input.with_stem("culprit")
    limit = ["--timeout", str(HANG_SECONDS)] if case.expect == "TIMEOUT" else []
    return measure([culprit, "reduce", str(case.input), "-o", str(output), "-j", str(jobs), *limit,
                    "--", *case.command], case, output, 600)


def peer(case: Case, reuse: bool) -> Run:
    record = case.input.with_name("peer.json")
    if not (reuse and record.exists()):
        script, output = case.input.with_name("test.sh"), case.input.with_stem("peer")
        script.write_text(f"#!/bin/bash\n{case.script()}\n")
        script.chmod(0o755)
        run = measure([*case.peer, "-j", "1", f"--test={script}", str(case.input), "-o",
                       str(output)], case, output, PEER_CAP_SECONDS)
        record.write_text(json.dumps(vars(run)))
    return Run(**json.loads(record.read_text()))


def median(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.clock)[len(runs) // 2]


def compare(culprit: str, cases: list[Case], reuse: bool) -> None:
    print("| case | CPU s: llvm-reduce | Culprit | ratio | clock s: -j 1 | -j 2 "
          "| instructions | bytes |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    ratios, our_bytes, their_bytes = [], 0, 0
    for case in cases:
        theirs = peer(case, reuse)
        pairs = [(ours(culprit, case, 1), ours(culprit, case, 2)) for _ in range(REPEATS)]
        one, two = median([pair[0] for pair in pairs]), median([pair[1] for pair in pairs])
        if one.text != two.text or not one.finished:
            sys.exit(f"{case.name}: Culprit did not finish, or -j 2 gave another result")
        ratios.append(theirs.cpu / one.cpu)
        if theirs.finished:
            our_bytes, their_bytes = our_bytes + len(one.text), their_bytes + len(theirs.text)
        print(f"| {case.name} | {theirs.cpu:.1f}{'' if theirs.finished else ' (cut off)'} "
              f"| {one.cpu:.2f} | {ratios[-1]:.1f} | {one.clock:.2f} | {two.clock:.2f} "
              f"| {one.instructions} / {theirs.instructions} "
              f"| {len(one.text)} / {len(theirs.text)} |", flush=True)
    print(f"\nCPU ratio: geometric mean {statistics.geometric_mean(ratios):.1f}, least "
          f"{min(ratios):.1f}. Bytes where llvm-reduce finished: {our_bytes} / {their_bytes}.")
