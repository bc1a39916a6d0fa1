"""One of Culprit's probes, on a worker: `culprit_worker.py checkout|build|test`.

The master sends this file and order.json with every build. It needs Python 3.8, git, CMake and
Ninja, and uses ccache if that is there. Culprit reads the lines that `tell` prints.
"""

from __future__ import annotations

import collections
import json
import os
import re
import shlex
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, NoReturn, Optional, Tuple

HASH = "[0-9a-f]{40}"
TARGET = r"\w[\w./+@=-]*"
NAMES = r"|[a-z][a-z-]*( [a-z][a-z-]*)*"
SITE = r"|(?!(.|\n)*\.\.)runtimes/[\w/-]+\n[\w .+-]*\n\w[^\x00\n\\:]*"
FILES = r"[^\x00]*"  # only git's index sees these, and it refuses a path that leaves the tree
# What may be forced: each property's label and form.
FIELDS = {
    "commit": ("Commit, as a full hash", HASH),
    "test": ("Lit test, from the repository's root",
             r"|(?!(.*/)?\.\.(/|$))\w[^\x00\n\\:]*"),
    "runs": ("Runs of the test", "|[1-9][0-9]{0,3}"),
    "clean": ("Build clean (yes, or empty)", "|yes"),
    "targets": ("Targets to build", f"|{TARGET}( {TARGET})*"),
    "first_targets": ("Or these, and whatever the test turns out to need",
                      f"|{TARGET}( {TARGET})*"),
    "projects": ("Projects to enable", NAMES),
    "runtimes": ("Runtimes to enable", NAMES),
    "filter": ("Case of a unit test, whose program is given as the test", r"[\w./?*+-]*"),
    "site": ("A runtime's test: its suite's build folder, name and path, a line each", SITE),
    "reverts": ("Commits to revert, newest first", f"|{HASH}( {HASH})*"),
    "undone": ("Revert only in these files", FILES),
    "whole": ("Revert in all files (yes, or empty)", "|yes"),
    "test_from": ("Take the pinned files from this commit", f"|{HASH}"),
    "pinned": ("Pinned files", FILES),
    "after": ("First build this commit clean", f"|{HASH}"),
    "tree": ("The tree that this has to give", f"|{HASH}"),
    "worker": ("Only on this worker", r"[^\x00\n]*"),
    "avoid": ("Not on these workers", FILES),
    "key": ("Culprit's key", "[0-9a-f]{0,64}"),
}
ENDS_EARLY = 3  # the exit status of a stage whose answer leaves nothing for the next
PATIENCE_SECONDS = 90  # after which the runs stop, once there have been two

HOME = Path.cwd()
SOURCE, BUILD, STATISTICS = HOME / "source", HOME / "build", HOME / "ccache-statistics.log"
BUILT, STAND_INS = BUILD / "culprit-built", BUILD / "culprit-stand-ins"

Entry = Optional[Tuple[str, str]]  # a file's mode and blob


def tell(*words: object) -> None:
    print("\nculprit-probe:", *words, flush=True)


def end_early(answer: str) -> NoReturn:
    tell("end", answer)
    sys.exit(ENDS_EARLY)


def git(*arguments: str, feed: bytes = b"") -> bytes:
    done = subprocess.run(["git", "--literal-pathspecs", *arguments], cwd=SOURCE, input=feed,
                          stdout=subprocess.PIPE)
    if done.returncode != 0:
        sys.exit(f"git {arguments[0]} failed")
    return done.stdout


def git_succeeds(*arguments: str) -> bool:
    return subprocess.run(["git", *arguments], cwd=SOURCE,
                          stderr=subprocess.DEVNULL).returncode == 0


def entries(tree: str, paths: set[str], folders: tuple[str, ...] = ()) -> dict[str, Entry]:
    """Of the paths, and of all that the tree has in the folders."""
    found: dict[str, Entry] = dict.fromkeys(paths)
    for line in git("ls-tree", "-r", "-z", tree).decode("utf-8", "surrogateescape").split("\0"):
        facts, _, path = line.partition("\t")
        if path in paths or path.startswith(folders):
            found[path] = (facts.split()[0], facts.split()[2])
    return found


def undo(now: Entry, before: Entry, after: Entry) -> Entry:
    """A file without the change from `before` to `after`."""
    if after == before or now == before:
        return now
    if now == after:
        return before
    if not (now and before and after):
        end_early("other-tree")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("now", "after", "before")]
        for file, (_, blob) in zip(files, (now, after, before)):
            file.write_bytes(git("cat-file", "blob", blob))
        if not git_succeeds("merge-file", *map(str, files)):
            end_early("other-tree")
        blob = git("hash-object", "-w", "--stdin", feed=files[0].read_bytes()).decode().strip()
    return (before[0] if now[0] == after[0] else now[0], blob)


def make_tree(order: dict[str, str]) -> str:
    """Works in an index of its own, so that files which stay the same keep their times."""
    tree = order["commit"]
    if order["whole"] and order["reverts"]:
        git("checkout", "--quiet", "--force", "--detach", tree)
        for commit in order["reverts"].split():
            applies = git_succeeds("revert", "--no-commit", "--mainline=1", commit)
            git("revert", "--quit")
            if git("ls-files", "--unmerged"):
                end_early("other-tree")
            if not applies:
                sys.exit("git revert failed")
        tree = git("write-tree").decode().strip()
    paths = set(order["undone"].splitlines())
    edits = entries(tree, paths) if paths else {}
    for commit in order["reverts"].split() if paths else []:
        is_root = not git("log", "-1", "--format=%P", commit).strip()
        before = dict.fromkeys(paths) if is_root else entries(commit + "^", paths)
        after = entries(commit, paths)
        edits = {path: undo(edits[path], before[path], after[path]) for path in paths}
    if order["test_from"]:
        pinned = set(order["pinned"].splitlines())
        folders = tuple(path + "/" for path in pinned)
        edits.update(dict.fromkeys(entries(tree, pinned, folders)))
        edits.update(entries(order["test_from"], pinned, folders))
    lines = sorted("{} {}\t{}\0".format(*(entry or ("0", "0" * 40)), path)
                   for path, entry in edits.items())  # removals first
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GIT_INDEX_FILE"] = os.path.join(folder, "index")
        git("read-tree", tree)
        git("update-index", "-z", "--index-info", feed="".join(lines).encode())
        tree = git("write-tree").decode().strip()
        del os.environ["GIT_INDEX_FILE"]
    return tree


def switch_to(tree: str) -> None:
    git("read-tree", "--reset", "-u", tree)
    git("clean", "-ffdxq")


def checkout(order: dict[str, str], settings: dict[str, Any]) -> None:
    SOURCE.mkdir(exist_ok=True)
    # A build that was cancelled may have left these.
    for lock in list(SOURCE.glob(".git/**/*.lock")):
        lock.unlink()
    git("init", "--quiet")
    git("config", "core.longpaths", "true")
    git("config", "core.autocrlf", "false")
    commits = " ".join(order[name] for name in ("commit", "reverts", "test_from", "after")).split()

    def missing() -> list[str]:
        return [each for each in commits if not git_succeeds("cat-file", "-e", each + "^{commit}")]
    if missing():
        # Only the trusted branches, so that no pull request's code can get here.
        git("fetch", "--no-tags", "--prune", settings["repository"],
            "+refs/heads/{0}:refs/remotes/origin/{0}".format(settings["branch"]))
        for commit in missing():
            sys.exit(f"the branch {settings['branch']} does not have the commit {commit}")
    tree = make_tree(order)
    if order["tree"] not in ("", tree):
        end_early("other-tree")
    switch_to(tree)
    tell("tree", tree)


def remove_build() -> None:
    def unprotect(remove: Callable[[str], object], path: str, _: object) -> None:
        os.chmod(path, stat.S_IWRITE)  # Windows removes no read-only file
        remove(path)
    if BUILD.exists():
        (BUILD / "build.ninja").unlink(missing_ok=True)
        shutil.rmtree(BUILD, onerror=unprotect)


def outputs() -> dict[str, str]:
    """All that Ninja can make, with the rule for each."""
    listed = subprocess.run(["ninja", "-C", "build", "-t", "targets", "all"], capture_output=True,
                            text=True, errors="replace").stdout
    return dict(line.rpartition(": ")[::2] for line in listed.splitlines())


def notices_tools(order: dict[str, str]) -> bool:
    """A stand-in is a shell script, so on Windows all that a test may need is built first."""
    return bool(order["first_targets"]) and sys.platform != "win32"


def run_step(*argv: str) -> None:
    print("$", *argv, flush=True)
    status = subprocess.run(argv, stderr=subprocess.STDOUT).returncode
    if status < 0:
        sys.exit(f"{argv[0]} was killed by signal {-status}")
    if status != 0:
        tell_of_cache()
        end_early("unbuildable")


def build_tree(order: dict[str, str], settings: dict[str, Any]) -> list[str]:
    """Builds those of the targets that the tree has, and returns them."""
    stamp = BUILD / "culprit-arguments.json"
    arguments = [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("C", "CXX")
                 if shutil.which("ccache")]
    arguments += [f"-DLLVM_ENABLE_{field.upper()}={order[field].replace(' ', ';')}"
                  for field in ("projects", "runtimes") if order[field]] + settings["cmake_args"]
    if (BUILD / "build.ninja").exists() and stamp.exists() and \
            stamp.read_text() == json.dumps(arguments):
        remove_stand_ins()
        run_step("ninja", "-C", "build", "build.ninja")
    else:
        remove_build()
        project = "source/llvm" if (SOURCE / "llvm/CMakeLists.txt").exists() else "source"
        run_step("cmake", "-S", project, "-B", "build", "-G", "Ninja", "--no-warn-unused-cli",
                 *arguments)
        stamp.write_text(json.dumps(arguments))
    known = outputs()
    wanted = order["first_targets" if notices_tools(order) else "targets"].split()
    if not wanted:
        wanted = ["test-depends" if "test-depends" in known else "all"]
    if order["test"] and not order["filter"]:
        wanted += settings["also_build"]
    targets = [name + ".exe" if name + ".exe" in known and name not in known else name
               for name in dict.fromkeys(wanted)]
    targets = [name for name in targets if name in known]
    if targets:
        run_step("ninja", "-C", "build", "--", *targets)
    BUILT.write_text("\n".join(targets))
    return targets


def tell_of_cache() -> None:
    lines = STATISTICS.read_text(errors="replace").splitlines() if STATISTICS.exists() else []
    count = collections.Counter(lines)
    tell("cache", count["remote_storage_hit"], "hits", count["remote_storage_miss"], "misses",
         count["remote_storage_error"] + count["remote_storage_timeout"], "faults")


def use_cache(settings: dict[str, Any]) -> None:
    # Paths relative to this folder let all workers share compiled objects.
    os.environ.update(CCACHE_BASEDIR=str(HOME), CCACHE_NOHASHDIR="1",
                      CCACHE_STATSLOG=str(STATISTICS))
    if settings["remote_cache"]:
        os.environ["CCACHE_REMOTE_STORAGE"] = settings["remote_cache"]


def build(order: dict[str, str], settings: dict[str, Any]) -> None:
    use_cache(settings)
    STATISTICS.unlink(missing_ok=True)
    if order["clean"] or order["after"]:
        remove_build()
    if order["after"]:
        tree = git("write-tree").decode().strip()
        switch_to(order["after"])
        build_tree(order, settings)
        time.sleep(2)  # so that the sources are newer than the outputs, on any file system
        switch_to(tree)
    tell("built", *build_tree(order, settings))
    tell_of_cache()


def place_stand_ins() -> None:
    """Holds the place of each program that is not up to date with a script that leaves its name.

    lit would take a missing program for a missing feature, or take the host's in its place.
    """
    fresh = {(BUILD / "bin" / Path(name).name).resolve() for name in BUILT.read_text().split()}
    STAND_INS.mkdir()
    for name, rule in outputs().items():
        program = BUILD / name
        if program.parent != BUILD / "bin" or rule in ("phony", "RERUN_CMAKE") or \
                program.resolve() in fresh:
            continue
        if os.path.lexists(program):
            program.rename(STAND_INS / program.name)
        else:
            (STAND_INS / (program.name + ".absent")).touch()
        # Only what lit's configuration starts gets the variable.
        program.write_text(f'#!/bin/sh\necho "${{CULPRIT_LIT_IS_LOADING:-0}}"{shlex.quote(name)} '
                           f'>>{shlex.quote(str(STAND_INS / ".calls"))}\nexit 127\n')
        program.chmod(0o755)


def remove_stand_ins() -> list[str]:
    """Returns those that were started, each after a 1 if lit's configuration did that, or a 0."""
    if not STAND_INS.exists():
        return []
    calls = []
    for file in STAND_INS.iterdir():
        if file.name == ".calls":
            calls = file.read_text().splitlines()
        elif file.suffix == ".absent":
            (BUILD / "bin" / file.stem).unlink(missing_ok=True)
        else:
            file.replace(BUILD / "bin" / file.name)
    shutil.rmtree(STAND_INS)
    return calls


def lit_command(*arguments: object) -> list[str]:
    script = next(BUILD.glob("bin/llvm-lit.py"), BUILD / "bin/llvm-lit")  # the first is Windows's
    return [sys.executable, str(script), *map(str, arguments)]


def run_for(seconds: float, argv: list[str]) -> Optional[tuple[int, str]]:
    """A program's exit status and output; nothing if it hangs."""
    environment = {name: value for name, value in os.environ.items()
                   if not re.match("(LIT|GTEST|FILECHECK)_|CLANG$", name)}
    environment["CULPRIT_LIT_IS_LOADING"] = "1"
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                 env=environment, start_new_session=True)
        try:
            status = child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if child.poll() is None and sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)])
            elif child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        output.seek(0)
        return status, output.read().decode(errors="replace")


def path_for_lit(order: dict[str, str], seconds: float) -> Path:
    """A runtime's folder may have a site for each way in which its tests are run."""
    if not order["site"]:
        return SOURCE / order["test"]
    folder, name, test = order["site"].split("\n")
    for site in [BUILD / folder, *sorted((BUILD / folder).glob("*"))]:
        if any(site.glob("lit.site.cfg*")):
            shown = run_for(seconds, lit_command("--show-suites", site / test))
            if not name or (shown and f"  {name} - " in shown[1]):
                return site / test
    return BUILD / folder / test


def depends_on_a_tools_feature(test: str) -> bool:
    """Whether the test would run differently without a feature that a tool may have to report."""
    conditions = re.findall(r"(?:UNSUPPORTED:|XFAIL:|REQUIRES:[^!\n]*!|%if )([^%\n]*)",
                            (SOURCE / test).read_text(errors="replace"))
    known_to_lit = (r"target=\S+|system-\w+|\w+-registered-target|"
                    r"\b(?:asserts|expensive_checks|\w+san)\b")
    return bool(re.search("[A-Za-z]", re.sub(known_to_lit, "", " ".join(conditions))))


def ending_of(run: str) -> list[str]:
    """A run's result code, exit code and last RUN line."""
    return [run.partition(":")[0], *re.findall(r"(?m)^Exit Code: .*", run),
            *re.findall(r"RUN: at line \d+", run)[-1:]]


def run_lit(order: dict[str, str], test: Path, runs: int, seconds: float) -> Optional[str]:
    """What lit prints for that many runs, once all that they need is built; nothing for a hang."""
    while True:
        # lit never clears `%t`, and what an earlier run has left there could pass for output.
        for folder in list(BUILD.glob("**/Output/")):
            if "test" in folder.relative_to(BUILD).parts:
                shutil.rmtree(folder, ignore_errors=True)
        if notices_tools(order):
            place_stand_ins()
        try:
            ended = run_for(seconds, lit_command("-v", "-j1", *[test] * runs))
        finally:
            calls = remove_stand_ins()
        if ended and ended[0] < 0:
            sys.exit(f"lit was killed by signal {-ended[0]}")
        output = ended[1] if ended else ""
        has_run = re.search(r"^(X?PASS|X?FAIL|FLAKYPASS): ", output, flags=re.M)
        needs_features = not has_run or depends_on_a_tools_feature(order["test"])
        needed = {call[1:] for call in calls if call[0] == "0" or needs_features}
        if notices_tools(order):  # a plug-in is not started, but lit prints its path
            named = re.findall(re.escape(str(BUILD)) + r"/\.?/?(lib/[\w.+-]+)", output)
            needed.update(outputs().keys() & named if named else [])
        built = BUILT.read_text().split()
        needed.difference_update(built)
        if not needed:
            return output if ended else None
        run_step("ninja", "-C", "build", "--", *sorted(needed))
        BUILT.write_text("\n".join([*built, *needed]))


def run_unit_test(order: dict[str, str], settings: dict[str, Any]) -> None:
    program = next((BUILD / name for name in BUILT.read_text().split()
                    if name in (order["test"], order["test"] + ".exe")), None)
    if not program:
        end_early("no-test")
    start = time.monotonic()
    for made in range(int(order["runs"] or 1)):
        if made >= 2 and time.monotonic() - start > PATIENCE_SECONDS:
            break
        ended = run_for(settings["test_seconds"],
                        [str(program), "--gtest_filter=" + order["filter"]])
        tell("run", f"GTEST {program.stem} {ended[0]}" if ended else "TIMEOUT")
        print(ended[1] if ended else "", end="")


def run_lit_test(order: dict[str, str], settings: dict[str, Any]) -> None:
    if not (SOURCE / order["test"]).is_file():
        end_early("no-test")
    path = path_for_lit(order, settings["test_seconds"])
    wanted = int(order["runs"] or 1)
    made, hangs, batch, start = 0, 0, 1, time.monotonic()
    alone: list[str] = []
    most = wanted
    while made < wanted and hangs < 2 and batch > 0:
        output = run_lit(order, path, batch, settings["test_seconds"])
        if output is None:
            tell("run TIMEOUT")
            made, hangs, batch = made + 1, hangs + 1, 1
            continue
        head, *runs = re.split(r"^(?=[A-Z]+: .+ :: .+ \(\d+ of \d+.*\)\r?$)", output, flags=re.M)
        if runs and batch == 1:
            alone = ending_of(runs[0])
        elif runs and [ending_of(run) for run in runs].count(alone) <= 1:
            # The runs of one lit share `%t`, and the later ones have met the first one's files.
            batch = most = 1
            continue
        for run in runs:
            tell("run", run.partition(":")[0])
            print(run, end="")
        if not runs:
            print(head, end="")
            break
        # Starting lit costs more than most tests, so it is given as many runs as there is time for.
        made += len(runs)
        spent = time.monotonic() - start
        left = min(PATIENCE_SECONDS, settings["test_seconds"] / 2) - spent
        batch = min(most, wanted - made, max(int(left * made / spent), 2 - made))


def test(order: dict[str, str], settings: dict[str, Any]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))  # so that the test is ended too
    use_cache(settings)
    if order["test"]:
        (run_unit_test if order["filter"] else run_lit_test)(order, settings)
    tell("end done")


def main() -> None:
    sys.stdout = open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False)
    # The folder may lie inside some other repository, which git must never find.
    os.environ.update(GIT_CEILING_DIRECTORIES=str(HOME), GIT_TERMINAL_PROMPT="0")
    message = json.loads(Path("order.json").read_text(encoding="utf-8"))
    for field, (_, pattern) in FIELDS.items():
        if not re.fullmatch(pattern, message["forced"][field]):
            sys.exit(f"the property culprit_{field} does not have the form {pattern}")
    stages = {"checkout": checkout, "build": build, "test": test}
    stages[sys.argv[1]](message["forced"], message["settings"])


if __name__ == "__main__":
    main()
