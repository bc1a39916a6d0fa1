#!/usr/bin/env python3
"""Sends 10,000 reports of 20 breakages to `culprit serve`, and times its API while it builds.

The exit status is 1 if a target is missed. docs/benchmarks.md describes the method.
"""

import argparse
import contextlib
import http.client
import itertools
import multiprocessing
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Optional

sys.path.insert(0, str(Path(__file__).parents[1] / "daemon"))
import support.daemon  # noqa: E402
from support.project import BUG, FLUSH_PATH, FLUSH_TEST, LIT, Project  # noqa: E402

BREAKAGES = 20
BUILDERS = 50
SENDERS = 4
MOST_P99 = 100  # ms
MOST_MEMORY = 200  # MB
READS = ["/api/v1/cases", "/api/v1/cases/{}", "/api/v1/status", "/"]
WRITE = "POST /api/v1/reports"

Times = dict[str, list[float]]

# While the flag exists, each build of llc also compiles some slow C++ on every core.
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(llc NONE)
file(GLOB parts ${{CMAKE_SOURCE_DIR}}/lib/[a-e].sh ${{CMAKE_SOURCE_DIR}}/lib/bug*.sh)
set(parts ${{CMAKE_SOURCE_DIR}}/lib/start.sh ${{parts}} ${{CMAKE_SOURCE_DIR}}/lib/end.sh)
foreach(core RANGE 1 {cores})
  add_custom_command(OUTPUT ${{core}}.o DEPENDS ${{parts}} COMMAND touch ${{core}}.o
    COMMAND test ! -e {flag} || g++ -O2 -c ${{CMAKE_SOURCE_DIR}}/slow.cpp -o ${{core}}.o)
  list(APPEND objects ${{core}}.o)
endforeach()
add_custom_command(OUTPUT bin/llc DEPENDS ${{parts}} ${{objects}}
  COMMAND cat ${{parts}} > llc.sh COMMAND install -D llc.sh bin/llc)
add_custom_target(llc ALL DEPENDS ${{CMAKE_BINARY_DIR}}/bin/llc)
"""
SLOW_SOURCE = """\
#include <regex>
bool matches(const char *text) { return std::regex_match(text, std::regex(text)); }
"""


def make_history(folder: Path, flag: Path) -> tuple[Project, list[str], list[str]]:
    """Returns the project, its commits and the culprits. Each culprit breaks a test of its own."""
    files: dict[str, Optional[str]] = {
        "CMakeLists.txt": CMAKE_LISTS.format(cores=len(os.sched_getaffinity(0)), flag=flag),
        "slow.cpp": SLOW_SOURCE}
    for n in range(BREAKAGES):
        files[f"lib/bug{n}.sh"] = ""
        files[f"test/flush{n}.ll"] = FLUSH_TEST.replace("i386", f"i386-vendor{n}-linux")
    project = Project(folder, files)
    project.commit({FLUSH_PATH: None})
    project.pad(8)
    culprits = []
    for n in range(BREAKAGES):
        culprits.append(project.commit(
            {f"lib/bug{n}.sh": f'case "$*" in *-vendor{n}-*) {BUG};; esac\n'}))
        project.pad(3)
    project.pad(8)
    return project, project.git("rev-list", "--reverse", "HEAD").split(), culprits


def make_reports(project: Project, commits: list[str], culprits: list[str],
                 count: int) -> list[tuple[str, str]]:
    """The target and the body of each: lit's output for one test, with a range around its bug."""
    project.lit_report()
    logs = [subprocess.run([LIT, "-v", project.folder / f"lit/build/test/flush{n}.ll"],
                           capture_output=True, text=True).stdout for n in range(BREAKAGES)]
    chance = random.Random(1)
    reports = []
    for i in range(count):
        at = commits.index(culprits[i % BREAKAGES])
        query = {"builder": f"builder-{chance.randrange(BUILDERS)}",
                 "good": commits[at - chance.randint(1, 8)],
                 "bad": commits[at + chance.randint(0, 8)]}
        reports.append(("/api/v1/reports?" + urllib.parse.urlencode(query), logs[i % BREAKAGES]))
    chance.shuffle(reports)
    return reports


def baseline_server(file: Path) -> ThreadingHTTPServer:
    """Answers a GET with fixed bytes, and a POST once its body is on the disk."""
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 20000\r\n\r\n" + b"x" * 20000)

        def do_POST(self) -> None:
            with file.open("ab", buffering=0) as log:
                log.write(self.rfile.read(int(self.headers["Content-Length"])))
                os.fsync(log.fileno())
            self.wfile.write(b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def timed(link: http.client.HTTPConnection, target: str,
          body: Optional[str] = None) -> tuple[int, float]:
    """The status, and the milliseconds until the whole reply is there."""
    start = time.perf_counter()
    link.request("POST" if body else "GET", target, body and body.encode(),
                 {"Authorization": f"Bearer {support.daemon.TOKEN}"})
    reply = link.getresponse()
    reply.read()
    return reply.status, 1000 * (time.perf_counter() - start)


def send(host: str, reports: list[tuple[str, str]]) -> Times:
    times: Times = defaultdict(list)
    link = http.client.HTTPConnection(host)
    for target, body in reports:
        while (result := timed(link, target, body))[0] == 429:
            times["refused"].append(result[1])
            time.sleep(0.5)
        assert result[0] == 202, result
        times[WRITE].append(result[1])
    return times


def watch(host: str, baseline: str, body: str, flag: Path) -> Times:
    """Reads from the daemon and the baseline in turn, for as long as the flag exists."""
    times: Times = defaultdict(list)
    link, plain = http.client.HTTPConnection(host), http.client.HTTPConnection(baseline)
    for turn, path in enumerate(itertools.cycle(READS)):
        if not flag.exists():
            break
        status, took = timed(link, path.format(turn // len(READS) % BREAKAGES + 1))
        assert status in (200, 404), status
        if status == 200:
            times["GET " + path.format("ID")].append(took)
        times["baseline GET"].append(timed(plain, "/")[1])
        if path == READS[0]:
            times["baseline POST"].append(timed(plain, "/", body)[1])
        time.sleep(0.01)
    return times


def is_compiling(folder: Path) -> bool:
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if ((process / "comm").read_text() == "cc1plus\n"
                    and (process / "cwd").readlink().is_relative_to(folder)):
                return True
    return False


def load(daemon: support.daemon.Daemon, reports: list[tuple[str, str]], flag: Path) -> Times:
    """Lasts until every report has been read."""
    host = daemon.url.removeprefix("http://")
    server = baseline_server(daemon.folder / "baseline")
    baseline = multiprocessing.Process(target=server.serve_forever, daemon=True)
    baseline.start()
    times: Times = defaultdict(list)
    flag.touch()
    with ProcessPoolExecutor(1) as watcher, ThreadPoolExecutor(SENDERS) as senders:
        watching = watcher.submit(watch, host, f"127.0.0.1:{server.server_port}", reports[0][1],
                                  flag)
        try:
            sending = [senders.submit(send, host, reports[i::SENDERS]) for i in range(SENDERS)]
            while not all(one.done() for one in sending) or daemon.get("status")["reports"].get(
                    "waiting"):
                times["compiling"].append(is_compiling(daemon.state_dir))
                times["load"].append(os.getloadavg()[0])
                time.sleep(0.25)
        finally:
            flag.unlink()
        for one in [*sending, watching]:
            for name, values in one.result().items():
                times[name] += values
    baseline.terminate()
    return times


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def measure(folder: Path, count: int) -> bool:
    flag = folder / "loaded"
    project, commits, culprits = make_history(folder / "project", flag)
    reports = make_reports(project, commits, culprits, count)
    daemon = support.daemon.Daemon(folder / "daemon", project.path, {"daemon.poll_seconds": None})
    try:
        start = time.monotonic()
        times = load(daemon.start(), reports, flag)
        took = time.monotonic() - start
        for number in range(1, len(daemon.cases()) + 1):
            daemon.wait_for_case(number)
        cases, states = daemon.cases(), daemon.get("status")["reports"]
        status = Path(f"/proc/{daemon.pid}/status").read_text()
    finally:
        daemon.stop()
    memory = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
    found = len({case["culprit"] for case in cases} & set(culprits))
    compiling, loads, refused = times.pop("compiling"), times.pop("load"), times.pop("refused", [])
    print("| request | count | median ms | p99 ms | most ms |\n|---|--:|--:|--:|--:|")
    for name, values in sorted(times.items()):
        print(f"| {name} | {len(values)} | {percentile(values, 0.5):.1f} "
              f"| {percentile(values, 0.99):.1f} | {max(values):.0f} |")
    print(f"\n{states.get('read', 0)} of {count} reports were read in {took:.0f} s; the queue was "
          f"full {len(refused)} times\n{len(cases)} cases, which name {found} of the {BREAKAGES} "
          f"culprits\npeak memory of the daemon: {memory:.0f} MB\nits build was compiling "
          f"{sum(compiling) / len(compiling):.0%} of the time; the load average was "
          f"{min(loads):.1f} to {max(loads):.1f} on {len(os.sched_getaffinity(0))} cores")
    slowest = max(percentile(times[name], 0.99) for name in times if "baseline" not in name)
    return (states == {"read": count} and len(cases) == found == BREAKAGES and slowest < MOST_P99
            and memory < MOST_MEMORY and sum(compiling) > len(compiling) / 2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("culprit", type=Path)
    parser.add_argument("--reports", type=int, default=10_000)
    arguments = parser.parse_args()
    support.daemon.CULPRIT = arguments.culprit.resolve()
    # Beside the program, as /tmp may be in memory, where an fsync costs nothing.
    with tempfile.TemporaryDirectory(dir=support.daemon.CULPRIT.parent) as folder:
        met = measure(Path(folder), arguments.reports)
    print("every target is met" if met else "A TARGET IS MISSED")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
