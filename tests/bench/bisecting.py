"""Finds real regressions of llc with Culprit and with `git bisect run`, and compares CPU time.

TABLE has a header line, and then for each regression, with tabs between them: the number of
commits, good, bad, the culprit, and the commit that has fixed it. The failure is a crash of llc on
one of the tests that the fix has added or changed. Both sides start with only good built, have
equal copies of one ccache, and build with the same flags.
"""

import argparse
import json
import os
import re
import resource
import shlex
import shutil
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Arguments = list[str | Path]
CONFIRMED = "on clean builds,"
COST = r"cost of (.*): measured (\S+) s of CPU, predicted (\S+) s"
# The CMake options that Culprit sets.
OPTIONS = (r"LLVM_(?:ENABLE_(?:ASSERTIONS|WARNINGS)|TARGETS_TO_BUILD|APPEND_VC_REV|USE_LINKER|"
           r"INCLUDE_\w+)|CMAKE_(?:BUILD_TYPE|PROJECT_INCLUDE|DISABLE_PRECOMPILE_HEADERS|"
           r"(?:C|CXX)_(?:COMPILER|COMPILER_LAUNCHER|FLAGS_RELEASE))")


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def cpu_seconds_of(pid: int) -> float:
    """Of a running process, and of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def run(command: Arguments, **more: Any) -> str:
    ended = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **more)
    return str(ended.stdout)


def copy_tree(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    run(["cp", "-a", source, target])


def crash_of(llc: Path, command: list[str]) -> str | None:
    """What llc prints, if it crashes."""
    ended = subprocess.run([llc, *command], capture_output=True, text=True, errors="replace")
    return ended.stderr if ended.returncode < 0 else None


def step(peer: Path) -> int:
    """One step of `git bisect run`. It keeps the crash that it sees, as the report."""
    shutil.rmtree(peer / "precompiled", ignore_errors=True)
    (peer / "precompiled").mkdir()
    if subprocess.run(["ninja", "-C", peer / "build", "llc"], capture_output=True).returncode:
        return 125
    for command in json.loads((peer / "commands.json").read_text()):
        if (report := crash_of(peer / "build/bin/llc", command)) is not None:
            (peer / "report.txt").write_text(report)
            (peer / "commands.json").write_text(json.dumps([command]))
            return 1
    return 0


@dataclass
class Row:
    commits: str
    good: str
    bad: str
    culprit: str
    fix: str


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.work: Path = options.work.resolve()
        self.repo: Path = options.repo.resolve()
        self.peer = self.work / "peer"
        self.config = options.config.read_text() if options.config else ""
        self.build = tomllib.loads(self.config).get("build", {})
        self.work.mkdir(parents=True, exist_ok=True)
        self.ccache = Path(os.environ.setdefault("CCACHE_DIR", str(self.work / "ccache")))

    def culprit(self, row: Row, command: str, *more: str | Path) -> Arguments:
        # The tip is bad, as it is when a builder has just turned red.
        (self.work / "culprit.toml").write_text(f"{self.config}\n[search]\ntip = '{row.bad}'\n")
        return [self.options.culprit, command, "--json", "--repo", self.repo, "--config",
                self.work / "culprit.toml", "--state-dir", self.work / "state", *more]

    def tools(self, row: Row, commit: str) -> Path:
        command = self.culprit(row, "build", "--commit", commit, "--target", self.options.target)
        return Path(json.loads(run(command))["bin"])

    def remove_builds(self) -> None:
        """The times that files have taken to compile stay, as ccache does."""
        for folder in [*self.work.glob("state/trees/*/build-*"), self.work / "state/store",
                       *self.work.glob("state/trees/*/journals")]:
            shutil.rmtree(folder, ignore_errors=True)

    def start_anew(self) -> None:
        self.remove_builds()
        shutil.rmtree(self.peer, ignore_errors=True)
        self.peer.mkdir()

    def own_ccache(self) -> dict[str, str]:
        """A new copy of the ccache, so that no run gains from what an earlier one has compiled."""
        copy_tree(self.ccache, self.peer / "ccache")
        return {"CCACHE_DIR": str(self.peer / "ccache")}

    def commands(self, row: Row, good_llc: Path) -> list[list[str]]:
        """The arguments of each llc in the fix's tests that does not crash at good."""
        found = []
        for path in run(["git", "-C", self.repo, "diff-tree", "-r", "--no-commit-id", "--name-only",
                         "--diff-filter=AM", row.fix, "--", "*.ll"]).split():
            text = run(["git", "-C", self.repo, "show", f"{row.fix}:{path}"])
            (file := self.work / Path(path).name).write_text(text)
            for line in re.findall(r"(?m)^; RUN: llc ([^|\\\n]*)", text):
                found.append([*shlex.split(re.sub(r"(< *)?%s", "", line)), str(file)])
        return [command for command in found if crash_of(good_llc, command) is None]

    def git_bisect(self, row: Row, built: Path) -> float:
        source, cache = self.peer / "src", (built / "CMakeCache.txt").read_text()
        run(["git", "clone", "-q", "--shared", "--no-checkout", self.repo, source])
        run(["git", "sparse-checkout", "set", "--no-cone", "/*",
             *(f"!/{path}" for path in self.build.get("exclude", []))], cwd=source)
        run(["git", "checkout", "-q", "--detach", row.good], cwd=source)
        environment = os.environ | self.own_ccache() | {
            "PATH": f"{built.parent / 'probe'}:{os.environ['PATH']}",
            "CCACHE_BASEDIR": str(self.peer),
            "CCACHE_NOHASHDIR": "1", "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime",
            "CCACHE_PREFIX": "culprit-compile", "CCACHE_PREFIX_CPP": "culprit-preprocess",
            "CULPRIT_PCH_DIR": str(self.peer / "precompiled"),
            "CULPRIT_BUILD_DIR": str(self.peer / "build")}
        (self.peer / "precompiled").mkdir()
        options = re.findall(rf"(?m)^({OPTIONS}):\w+=(.*)", cache)
        run(["cmake", "-G", "Ninja", "-B", self.peer / "build", "-S",
             source / "llvm" if (source / "llvm").is_dir() else source,
             *(f"-D{name}={value}" for name, value in options),
             *self.build.get("cmake_args", [])], env=environment, stderr=subprocess.DEVNULL)
        one_step: Arguments = [sys.executable, "-B", Path(__file__).resolve(), "--step", self.peer]
        run(one_step, env=environment)
        run(["git", "bisect", "start", row.bad, row.good], cwd=source)
        start = cpu_seconds()
        run(["git", "bisect", "run", *one_step], cwd=source, env=environment,
            stderr=subprocess.DEVNULL)
        seconds = cpu_seconds() - start
        found = run(["git", "rev-parse", "bisect/bad"], cwd=source)
        if not found.startswith(row.culprit) or not (self.peer / "report.txt").exists():
            raise LookupError("no test of its fix shows a crash that begins with it")
        return seconds

    def search(self, row: Row, command: list[str], *flags: str,
               **variables: str) -> Iterator[tuple[float, str]]:
        """Each line that `culprit bisect` prints, and last its JSON, with the CPU time so far."""
        start = cpu_seconds()
        with subprocess.Popen(
                self.culprit(row, "bisect", "--explain", "--good", row.good, "--bad", row.bad,
                             "--report", self.peer / "report.txt", "--input", command[-1], *flags,
                             "--", "llc", *command[:-1], "@@"),
                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                env=os.environ | variables) as process:
            assert process.stderr and process.stdout
            try:
                for line in process.stderr:
                    seconds = cpu_seconds_of(process.pid)
                    print(f"{seconds:8.0f} s  {line}", end="", file=sys.stderr, flush=True)
                    yield seconds, line
                answer = process.stdout.read()
            finally:
                process.terminate()
        yield cpu_seconds() - start, answer

    def from_good(self, row: Row) -> None:
        self.start_anew()
        tools = self.tools(row, row.good)
        (self.peer / "commands.json").write_text(json.dumps(self.commands(row, tools / "llc")))
        peer = self.git_bisect(row, tools.parent)
        print(f"{row.culprit} among {row.commits}: git bisect takes {peer:.0f} s", flush=True)
        command = json.loads((self.peer / "commands.json").read_text())[0]
        times = {file: file.read_bytes() for file in self.work.glob("state/trees/*/times-*")}
        quick = list(self.search(row, command, "--quick", **self.own_ccache()))
        # The second search must not predict from what the first has measured.
        for file, content in times.items():
            file.write_bytes(content)
        self.remove_builds()
        self.tools(row, row.good)
        lines = []
        for seconds, line in self.search(row, command, **self.own_ccache()):
            lines.append((seconds, line))
            if CONFIRMED in line and self.options.culprit_only:
                break
        parent, confirmation = next(one for one in lines if CONFIRMED in one[1])
        for text in (json.loads(quick[-1][1])["culprit"] or "", confirmation):
            if row.culprit[:12] not in text:
                sys.exit(f"the answer for {row.culprit} is wrong: {text}")
        figures = {"the early answer": quick[-1][0], "culprit and parent": parent}
        if not self.options.culprit_only:
            figures["with bad and the revert"] = lines[-1][0]
        for what, seconds in figures.items():
            print(f"  {what}: {seconds:.0f} s, which is {seconds / peer:.2f} of that")
        # A probe that both searches make counts once.
        costs = {found[1]: (float(found[2]), float(found[3])) for _, line in quick + lines
                 if (found := re.search(COST, line))}.values()
        close = sum(measured / 2 <= predicted <= measured * 2 for measured, predicted in costs)
        print(f"  {close} of {len(costs)} probes cost within a factor of two of their prediction",
              flush=True)

    def from_store(self, row: Row) -> None:
        self.start_anew()
        environment = os.environ | self.own_ccache()

        def warm(last: str) -> Any:
            return json.loads(run(self.culprit(row, "warm", "--good", row.good, "--bad", last,
                                               "--target", self.options.target), env=environment))

        one, start = warm(row.good), cpu_seconds()
        whole, warming = warm(row.bad), cpu_seconds() - start
        print(f"{row.culprit} among {row.commits}: warm makes {whole['builds']} more builds "
              f"in {warming:.0f} s of CPU; the store has {whole['store_bytes'] / 2**20:.1f} MiB, "
              f"and {one['store_bytes'] / 2**20:.1f} MiB with good alone", flush=True)
        costs = []
        for commit in run(["git", "-C", self.repo, "rev-list", f"{row.good}..{row.bad}"]).split():
            start, clock = cpu_seconds(), time.monotonic()
            unpacked = self.tools(row, commit).parent
            costs.append((cpu_seconds() - start, time.monotonic() - clock))
            shutil.rmtree(unpacked)
        print(f"culprit build takes at most {max(costs)[0]:.1f} s of CPU, and "
              f"{max(clock for _, clock in costs):.1f} s by the clock", flush=True)
        commands = self.commands(row, self.tools(row, row.good) / "llc")
        bad = self.tools(row, row.bad) / "llc"
        crashes = [(command, text) for command in commands if (text := crash_of(bad, command))]
        if not crashes:
            raise LookupError("no test of its fix crashes at bad")
        (self.peer / "report.txt").write_text(crashes[0][1])
        for folder in self.work.glob("state/trees/*/build-*"):
            shutil.rmtree(folder)
        (empty := self.peer / "empty-ccache").mkdir()
        for seconds, line in self.search(row, crashes[0][0], CCACHE_DIR=str(empty)):
            if CONFIRMED in line and row.culprit[:12] in line:
                compiled = sum(1 for _ in empty.rglob("*R"))
                print(f"the culprit is confirmed after {seconds:.0f} s of CPU, with {compiled} "
                      "files compiled", flush=True)
                return
        sys.exit(f"{row.culprit} is not confirmed")


def main() -> None:
    if sys.argv[1:2] == ["--step"]:
        sys.exit(step(Path(sys.argv[2])))
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("culprit", "repo", "table", "work"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--config", type=Path, help="for what the tree needs to build at all")
    parser.add_argument("--target", default="X86")
    parser.add_argument("--stored", action="store_true",
                        help="store the range first, and search with an empty ccache")
    parser.add_argument("--culprit-only", action="store_true",
                        help="stop when the culprit is confirmed, before bad is built")
    bench = Bench(parser.parse_args())
    for line in bench.options.table.read_text().splitlines()[1:]:
        row = Row(*line.split("\t")[:5])
        try:
            (bench.from_store if bench.options.stored else bench.from_good)(row)
        except LookupError as why:
            print(f"{row.culprit} is left out: {why}", flush=True)


if __name__ == "__main__":
    main()
