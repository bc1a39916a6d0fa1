#!/usr/bin/env python3
"""Times the board's pages and the search of `culprit serve`, with 10,000 stored cases.

docs/benchmarks.md describes the method.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "daemon"))
import support.daemon  # noqa: E402
from support import archive  # noqa: E402
from support.project import Project  # noqa: E402

PATHS = ["/", "/flaky", "/search", "/search?before=100", "/search?test=test-42.ll",
         f"/search?commit={archive.hash_of(42, 9)[:8]}", "/search?author=Author+2&verdict=fixed",
         "/search?pull_request=1042", "/search?builder=builder-9", "/search?q=absent",
         "/api/v1/cases?q=area0+builder-0+1042"]


def milliseconds(daemon: support.daemon.Daemon, path: str) -> float:
    start = time.perf_counter()
    if daemon.request("GET", path).status != 200:
        sys.exit(f"{path} has failed")
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("culprit", type=Path)
    parser.add_argument("--cases", type=int, default=10_000)
    arguments = parser.parse_args()
    support.daemon.CULPRIT = arguments.culprit.absolute()
    with tempfile.TemporaryDirectory() as folder:
        daemon = support.daemon.Daemon(Path(folder, "daemon"), Project(Path(folder)).path).start()
        try:
            archive.fill(daemon.state_dir / "culprit.sqlite", arguments.cases, 32, 10)
            for path in PATHS:
                median = statistics.median(milliseconds(daemon, path) for _ in range(9))
                print(f"{median:6.1f} ms  {path}")
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
