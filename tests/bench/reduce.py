"""Runs Culprit and llvm-reduce side by side on the corpus, and prints the table of the docs."""

import argparse
import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

from reducing import CORPUS, Case, compare, ours, peer, use_installed_llvm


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
    use_installed_llvm()
    culprit = arguments.culprit.resolve()
    cases = [make(source, culprit.parent / "corpus") for source in sorted(CORPUS.glob("cases/*"))
             if not arguments.cases or source.name in arguments.cases]
    compare(str(culprit), cases, arguments.reuse_peer)
    if not arguments.cases:
        scale(str(culprit), max(cases, key=lambda case: case.input.stat().st_size),
              arguments.reuse_peer)


if __name__ == "__main__":
    main()
