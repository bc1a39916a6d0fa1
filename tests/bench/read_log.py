#!/usr/bin/env python3
"""Measures how fast `culprit parse` reads a large log, and in how much memory.

Each log is one kind of filler, with a crash at its end that the run has to find. The exit status
is 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MEGABYTE = 10**6
LEAST_SPEED = 100  # MB/s
MOST_MEMORY = 100  # MB
MOST_GROWTH = 12  # of the time, for ten times the size

BANNER = f"{'*' * 20} TEST 'LLVM :: CodeGen/X86/last.ll' FAILED {'*' * 20}\nExit Code: 1\n"
MESSAGE = "Cannot select: intrinsic %llvm.x86.sse2.clflush"
CRASH = f"""# RUN: at line 2
/b/bin/llc < /b/llvm/test/CodeGen/X86/last.ll
# executed command: /b/bin/llc
# .---command stderr------------
# | LLVM ERROR: {MESSAGE}
# `-----------------------------
# error: command failed with exit status: -6
--
{'*' * 20}
"""


def step_log(n: int) -> str:
    return (f"[{n}/900000] Building CXX object lib/Target/CMakeFiles/Target.dir/File{n}.cpp.o\n"
            f"PASS: LLVM :: CodeGen/X86/test-{n}.ll ({n} of 900000)\n")


def decorated(n: int) -> str:
    return "".join(f"> 2025-03-04T05:06:07.{n:07}Z \x1b[32m{line}\x1b[0m\r\n"
                   for line in step_log(n).splitlines())


def warnings(n: int) -> str:
    return (f"In file included from /b/llvm/lib/Target/File{n}.cpp:14:\n"
            f"/b/llvm/include/llvm/Header.h:{n}:7: warning: unused variable 'Width' [-Wunused]\n"
            f"  {n} |   int Width = Node->getValueType(0).getSizeInBits();\n"
            "      |       ^~~~~\n"
            "1 warning generated.\n")


def debug_output(n: int) -> str:
    return (f"# | Combining: t{n}: i32 = add nsw t{n + 1}, Constant:i32<{n % 97}>\n"
            f"# |   %{n}:gr32 = ADD32rr %{n + 1}:gr32(tied-def 0), %2:gr32, implicit-def $eflags\n")


def errors(n: int) -> str:
    return f"error: couldn't allocate input reg for constraint '{{s[{n}:{n}]}}'\n"


@dataclass(frozen=True)
class Shape:
    name: str
    filler: Callable[[int], str]
    head: str = ""
    tail: str = BANNER + CRASH


SHAPES = [
    Shape("step log", step_log),
    Shape("quoted, timed, coloured", decorated),
    Shape("compiler warnings", warnings),
    Shape("one test's output", debug_output, BANNER, CRASH),
    Shape("one test's errors", errors, BANNER, CRASH),
]


def write_log(path: Path, shape: Shape, megabytes: int) -> None:
    block = "".join(shape.filler(n) for n in range(1, 3000)).encode()
    with path.open("wb") as log:
        log.write(shape.head.encode())
        while log.tell() < megabytes * MEGABYTE:
            log.write(block)
        log.write(shape.tail.encode())


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def parse_once(culprit: Path, log: Path) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen([culprit, "parse", log, "--json"], stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if child.returncode != 0 or [f["message"] for f in json.loads(output)["failures"]] != [MESSAGE]:
        sys.exit(f"culprit parse did not find the crash: exit {child.returncode}, {output!r}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MEGABYTE)


def measure(culprit: Path, shape: Shape, megabytes: int, runs: int) -> Cost:
    """The median times and the highest memory of some runs."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.txt")
        write_log(log, shape, megabytes)
        costs = [parse_once(culprit, log) for _ in range(runs)]
    return Cost(statistics.median(cost.seconds for cost in costs),
                statistics.median(cost.cpu_seconds for cost in costs),
                max(cost.megabytes for cost in costs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("culprit", type=Path, help="the culprit program")
    parser.add_argument("--megabytes", type=int, default=200, help="the size of each log")
    parser.add_argument("--runs", type=int, default=5, help="how often to read each log")
    args = parser.parse_args()
    if not args.culprit.is_file():
        parser.error(f"{args.culprit} is not a file; build Culprit and name build/culprit")
    if args.megabytes < 10 or args.runs < 1:
        parser.error("--megabytes must be at least 10, and --runs at least 1")

    print(f"{'log':<24} {'MB/s':>6} {'MB/CPU s':>9} {'peak MB':>8} {'time for 10x':>13}")
    met = True
    for shape in SHAPES:
        small = measure(args.culprit.resolve(), shape, args.megabytes // 10, args.runs)
        large = measure(args.culprit.resolve(), shape, args.megabytes, args.runs)
        speed = args.megabytes / large.seconds
        growth = large.seconds / small.seconds
        print(f"{shape.name:<24} {speed:>6.0f} {args.megabytes / large.cpu_seconds:>9.0f} "
              f"{large.megabytes:>8.0f} {growth:>12.1f}x", flush=True)
        met &= speed >= LEAST_SPEED and large.megabytes < MOST_MEMORY and growth <= MOST_GROWTH
    print(f"targets {'met' if met else 'missed'}: {LEAST_SPEED} MB/s, under {MOST_MEMORY} MB, "
          f"at most {MOST_GROWTH}x")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
