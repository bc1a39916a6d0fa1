"""Reduces real miscompiles of Debian's releases, each buried in a larger program."""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from reducing import CORPUS, Run


def reduce(culprit: Path, source: Path, work: Path) -> bool:
    """The source's first line names the release, the command and the guilty pass."""
    release, tool, flag, guilty = re.findall(r"LLVM (\d+) (\w+) (\S+): (.*)", source.read_text())[0]
    (work / "program.c").write_text((CORPUS / "programs/routes.c").read_text() + source.read_text())
    # Every release here reads what clang 14 writes.
    subprocess.run(["clang-14", "-w", "-S", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes",
                    "program.c", "-o", "input.ll"], cwd=work, check=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = json.loads(subprocess.check_output(
        [culprit, "reduce", "input.ll", "-o", "small.ll", "--wrong-code", "--json", "-j", "1", "--",
         f"/usr/lib/llvm-{release}/bin/{tool}", flag, "@@"], cwd=work, stderr=subprocess.DEVNULL))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    size = Run(0, 0, 0, True, (work / "input.ll").read_text()).instructions
    print(f"| {source.stem} | {tool} {release} | {result['pass']} | {size} "
          f"| {result['instructions']} | {seconds:.0f} |", flush=True)
    return guilty in (result["pass"] or "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("culprit", type=Path)
    culprit = parser.parse_args().culprit.resolve()
    print("| case | tool | pass named | instructions: input | result | CPU s |\n"
          "|---|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        if not all([reduce(culprit, source, Path(work))
                    for source in sorted(CORPUS.glob("miscompiles/*.c"))]):
            sys.exit("the wrong pass is named")


if __name__ == "__main__":
    main()
