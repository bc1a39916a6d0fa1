"""demo.py CULPRIT FOLDER [--serve]

Breaks a small llc, lets lit report it, and has Culprit triage that. With --serve the daemon does,
and also gets a broken unit test, a flake and a crash file. Its board shows them until Ctrl-C.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import history
from serve import Delivery, serve


def say(text: str) -> None:
    print(f"== {text}", file=sys.stderr, flush=True)


def find_lit(llvm_bin: str) -> str:
    # Debian's LLVM 19 keeps lit apart from its other tools.
    for name in (f"{llvm_bin}/lit", f"{llvm_bin}/../build/utils/lit/lit.py", "lit"):
        if found := shutil.which(name):
            return found
    sys.exit(f"demo: LLVM's lit is neither in {llvm_bin} nor on the PATH")


def report_from_lit(repo: Path, build: Path, tests: str = "test") -> str:
    """Builds and tests the tip, as a builder would."""
    llvm_config = shutil.which("llvm-config-22") or "llvm-config"
    llvm_bin = subprocess.check_output([llvm_config, "--bindir"], text=True).strip()
    for command in (["cmake", "-S", f"{repo}/llvm", "-B", str(build), "-G", "Ninja"],
                    ["ninja", "-C", str(build)]):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    lit = [find_lit(llvm_bin), "-v", f"-Dbuild={build}", f"-Dllvm_bin={llvm_bin}"]
    return subprocess.run([*lit, f"{repo}/llvm/{tests}"], stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}).stdout


def deliveries(folder: Path, report: Path, first: history.History) -> list[Delivery]:
    """The report of the planted bug, and what else builders and people send on such a day."""
    repo, build = folder / "repo", folder / "builder"
    say("adding a unit test that a commit breaks, and a flaky test")
    second = history.go_on(repo)
    unit = report_from_lit(repo, build, "unittests")
    tries = (report_from_lit(repo, build, f"test/{history.FLAKY_TEST}") for _ in range(50))
    flake = next((text for text in tries if "FAIL:" in text), "")
    if not flake:
        sys.exit("demo: the flaky test needs addresses that differ from run to run")
    crash = {"name": "crash.ll", "command": "llc -mtriple=i386 -mattr=-sse2 @@"}
    earlier, later = ({"good": each.good, "bad": each.bad} for each in (first, second))
    return [*(("reports", {"builder": builder, **earlier}, report.read_text())
              for builder in ("demo-x86_64", "demo-x86_64-expensive-checks")),
            ("reports", {"builder": "demo-x86_64", **later}, unit),
            ("reports", {"builder": "demo-aarch64", **later}, flake),
            ("crashes", crash, history.sse2_test())]


def main(culprit: Path, folder: Path, serving: bool) -> int:
    start = time.monotonic()
    repo, report = folder / "repo", folder / "report.txt"
    for old in ("repo", "builder", "state"):
        shutil.rmtree(folder / old, ignore_errors=True)
    say(f"making a history with one planted bug, in {repo}")
    commits = history.create(repo)
    say(f"building its last commit and running lit, into {report}")
    report.write_text(report_from_lit(repo, folder / "builder"))
    if serving:
        return serve(culprit, folder, deliveries(folder, report, commits))

    command = [str(culprit), "triage", str(report), "--repo", str(repo),
               "--good", commits.good[:12], "--bad", commits.bad[:12],
               "--state-dir", str(folder / "state")]
    say(" ".join(command))
    result = json.loads(subprocess.check_output([*command, "--json"]))
    print("\n" + result["comment"], flush=True)
    found = result["culprit"] == commits.planted and result["advice"] == "revert"
    say(f"the planted commit was {commits.planted[:12]}: Culprit {'found' if found else 'MISSED'} "
        f"it with {result['builds']} builds, and the demo took {time.monotonic() - start:.0f} s")
    return 0 if found and result["reproducer"] else 1


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[3:] not in ([], ["--serve"]):
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), len(sys.argv) > 3))
