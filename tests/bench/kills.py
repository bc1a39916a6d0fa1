#!/usr/bin/env python3
"""Kills `culprit serve` 1,000 times, and checks that nothing is lost or doubled.

The exit status is 1 if something is. docs/benchmarks.md describes the method.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "daemon"))
import support.daemon  # noqa: E402
from support.kills import Kills  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("culprit", type=Path)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    support.daemon.CULPRIT = arguments.culprit.absolute()
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, no_proxy="127.0.0.1")
    with tempfile.TemporaryDirectory() as folder:
        tally = Kills(Path(folder), arguments.seed).run(arguments.kills)
    print(f"{tally.kills} kills during {tally.breakages} breakages, with {tally.reports} reports: "
          f"{len(tally.faults)} faults", *tally.faults, sep="\n")
    return 1 if tally.faults else 0


if __name__ == "__main__":
    sys.exit(main())
