"""One of Culprit's probes, on a worker: `culprit_worker.py checkout|build|test`.

The master sends this file and order.json with every build. It needs Python 3.8, git, CMake and
Ninja, and uses ccache if that is there. Culprit reads the lines that `tell` prints.
"""

from __future__ import annotations

import collections
import json
import os
import re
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
FILES = r"[^\x00]*"  # only git's index sees these, and it refuses a path that leaves the tree
# What may be forced: each property's label and form.
FIELDS = {
    "commit": ("Commit, as a full hash", HASH),
    "test": ("Lit test, from the repository's root",
             r"|(?!(.*/)?\.\.(/|$))\w[^\x00\n\\:]*"),
    "runs": ("Runs of the test", "|[1-9][0-9]{0,3}"),
    "clean": ("Build clean (yes, or empty)", "|yes"),
    "targets": ("Targets to build", f"|{TARGET}( {TARGET})*"),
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


def build_tree(order: dict[str, str], settings: dict[str, Any]) -> list[str]:
    """Builds those of the targets that the tree has, and returns them."""
    def run(*argv: str) -> None:
        print("$", *argv, flush=True)
        status = subprocess.run(argv, stderr=subprocess.STDOUT).returncode
        if status < 0:
            sys.exit(f"{argv[0]} was killed by signal {-status}")
        if status != 0:
            tell_of_cache()
            end_early("unbuildable")

    def known(targets: list[str]) -> list[str]:
        return [target for target in dict.fromkeys(targets) if subprocess.run(
            ["ninja", "-C", "build", "-t", "query", target], capture_output=True).returncode == 0]

    stamp = BUILD / "culprit-arguments.json"
    arguments = [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("C", "CXX")
                 if shutil.which("ccache")] + settings["cmake_args"]
    if (BUILD / "build.ninja").exists() and stamp.exists() and \
            stamp.read_text() == json.dumps(arguments):
        run("ninja", "-C", "build", "build.ninja")
    else:
        remove_build()
        project = "source/llvm" if (SOURCE / "llvm/CMakeLists.txt").exists() else "source"
        run("cmake", "-S", project, "-B", "build", "-G", "Ninja", "--no-warn-unused-cli",
            *arguments)
        stamp.write_text(json.dumps(arguments))
    targets = known(order["targets"].split() + (settings["also_build"] if order["test"] else []))
    if not order["targets"]:
        targets += known(["llvm-test-depends"]) or ["all"]
    if targets:
        run("ninja", "-C", "build", "--", *targets)
    return targets


def tell_of_cache() -> None:
    lines = STATISTICS.read_text(errors="replace").splitlines() if STATISTICS.exists() else []
    count = collections.Counter(lines)
    tell("cache", count["remote_storage_hit"], "hits", count["remote_storage_miss"], "misses",
         count["remote_storage_error"] + count["remote_storage_timeout"], "faults")


def build(order: dict[str, str], settings: dict[str, Any]) -> None:
    # Paths relative to this folder let all workers share compiled objects.
    os.environ.update(CCACHE_BASEDIR=str(HOME), CCACHE_NOHASHDIR="1",
                      CCACHE_STATSLOG=str(STATISTICS))
    if settings["remote_cache"]:
        os.environ["CCACHE_REMOTE_STORAGE"] = settings["remote_cache"]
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


def run_lit(test: Path, runs: int, seconds: float) -> Optional[str]:
    """What lit prints for that many runs; nothing if they hang."""
    script = next(BUILD.glob("bin/llvm-lit.py"), BUILD / "bin/llvm-lit")  # the first is Windows's
    options = ("LIT_OPTS", "LIT_FILTER", "LIT_FILTER_OUT", "LIT_XFAIL", "LIT_XFAIL_NOT")
    environment = {name: value for name, value in os.environ.items() if name not in options}
    with tempfile.TemporaryFile() as output:
        lit = subprocess.Popen([sys.executable, str(script), "-v", "-j1", *[str(test)] * runs],
                               stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                               env=environment, start_new_session=True)
        try:
            if lit.wait(seconds) < 0:
                sys.exit(f"lit was killed by signal {-lit.returncode}")
        except subprocess.TimeoutExpired:
            return None
        finally:
            if lit.poll() is None and sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(lit.pid)])
            elif lit.poll() is None:
                os.killpg(lit.pid, signal.SIGKILL)
            lit.wait()
        output.seek(0)
        return output.read().decode(errors="replace")


def test(order: dict[str, str], settings: dict[str, Any]) -> None:
    if order["test"] and not (SOURCE / order["test"]).is_file():
        end_early("no-test")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))  # so that lit is ended too
    wanted = int(order["runs"] or 1) if order["test"] else 0
    made, hangs, batch, start = 0, 0, 1, time.monotonic()
    while made < wanted and hangs < 2 and batch > 0:
        output = run_lit(SOURCE / order["test"], batch, settings["test_seconds"])
        if output is None:
            tell("run TIMEOUT")
            made, hangs, batch = made + 1, hangs + 1, 1
            continue
        head, *runs = re.split(r"^(?=[A-Z]+: .+ :: .+ \(\d+ of \d+.*\)\r?$)", output, flags=re.M)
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
        batch = min(wanted - made, max(int(left * made / spent), 2 - made))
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
