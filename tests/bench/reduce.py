"""Runs Culprit and llvm-reduce side by side on the corpus, and prints the table of the docs."""

import argparse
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
import tomllib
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
    expect: str

    def script(self) -> str:
        """Exits with 0 if the file $1 fails as the case does."""
        run = shlex.join(self.command).replace("@@", '"$1"')
        if self.expect == "TIMEOUT":
            return f"(ulimit -St {HANG_SECONDS}; exec {run}) 2>/dev/null; [ $? = 152 ]"
        if self.expect.startswith("SIGSEGV:"):
            running = shlex.quote(f"Running pass '{self.expect.removeprefix('SIGSEGV:')}'")
            return f'out=$({run} 2>&1); [ $? = 139 ] && [[ $out = *{running}* ]]'
        return f'out=$({run} 2>&1); [[ $out = *{shlex.quote(self.expect)}* ]]'


@dataclass(frozen=True)
class Run:
    cpu: float
    clock: float
    megabytes: float
    finished: bool
    text: str

    @property
    def instructions(self) -> int:
        inside = re.findall(r"^define .*?^}", self.text, re.M | re.S)
        return sum(len(re.findall(r"^  [^ \]#;]", body, re.M)) for body in inside)


def make(source: Path, work: Path) -> Case:
    settings = tomllib.loads((source / "case.toml").read_text())
    folder = work / source.name
    if not (folder / "made").exists():
        for files in (CORPUS / "programs", source):
            shutil.copytree(files, folder, dirs_exist_ok=True)
        subprocess.run(["bash", "-eo", "pipefail", "-c", settings["make"]], cwd=folder, check=True)
        (folder / "made").touch()
    return Case(source.name, folder / "input.ll", shlex.split(settings["command"]),
                settings["expect"])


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
    output = case.input.with_name("culprit.ll")
    limit = ["--timeout", str(HANG_SECONDS)] if case.expect == "TIMEOUT" else []
    return measure([culprit, "reduce", str(case.input), "-o", str(output), "-j", str(jobs), *limit,
                    "--", *case.command], case, output, 600)


def peer(case: Case, reuse: bool) -> Run:
    record = case.input.with_name("peer.json")
    if not (reuse and record.exists()):
        script, output = case.input.with_name("test.sh"), case.input.with_name("peer.ll")
        script.write_text(f"#!/bin/bash\n{case.script()}\n")
        script.chmod(0o755)
        run = measure(["llvm-reduce", "-j", "1", f"--test={script}", str(case.input), "-o",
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


def tenfold(case: Case) -> Case:
    """The module with nine renamed copies behind it, so that the tool fails as early as before."""
    folder = case.input.parent.with_name(case.name + "-tenfold")
    if not (folder / "input.ll").exists():
        folder.mkdir(exist_ok=True)
        healthy = case.input.read_text().replace("llvm.x86.sse42.crc32", "plain.crc32")
        symbol = re.compile(r'((?:^|[ (])[@$])(?!llvm\.)(?=[A-Za-z_."])("?)', re.M)
        for i in range(9):
            (folder / f"{i}.ll").write_text(symbol.sub(rf"\1\2copy{i}.", healthy))
        subprocess.run(["llvm-link", "-S", case.input, *(f"{i}.ll" for i in range(9)), "-o",
                        "input.ll"], cwd=folder, check=True)
    return Case(folder.name, folder / "input.ll", case.command, case.expect)


def scale(culprit: str, case: Case, reuse: bool) -> None:
    print("\n| input | MB | Culprit: CPU s | peak MB | llvm-reduce: CPU s | peak MB |"
          "\n|---|--:|--:|--:|--:|--:|")
    for each in (case, tenfold(case)):
        one, theirs = ours(culprit, each, 1), peer(each, reuse)
        print(f"| {each.name} | {each.input.stat().st_size / 1e6:.0f} | {one.cpu:.1f} "
              f"| {one.megabytes:.0f} | {theirs.cpu:.1f}{'' if theirs.finished else ' (cut off)'} "
              f"| {theirs.megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("culprit", type=Path)
    parser.add_argument("cases", nargs="*", help="names of cases (default: all)")
    parser.add_argument("--reuse-peer", action="store_true",
                        help="take llvm-reduce's figures from the last run, while tuning")
    arguments = parser.parse_args()
    tools = subprocess.check_output([shutil.which("llvm-config-22") or "llvm-config", "--bindir"],
                                    text=True).strip()
    os.environ.update(PATH=tools + os.pathsep + os.environ["PATH"], LLVM_DISABLE_SYMBOLIZATION="1")
    culprit = arguments.culprit.resolve()
    cases = [make(source, culprit.parent / "corpus") for source in sorted(CORPUS.glob("cases/*"))
             if not arguments.cases or source.name in arguments.cases]
    compare(str(culprit), cases, arguments.reuse_peer)
    if not arguments.cases:
        scale(str(culprit), max(cases, key=lambda case: case.input.stat().st_size),
              arguments.reuse_peer)


if __name__ == "__main__":
    main()
