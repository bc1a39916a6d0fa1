"""Fills a database with closed cases, as months of work would."""

import contextlib
import hashlib
import sqlite3
import time
from pathlib import Path

VERDICTS = ["regression", "flaky", "fixed", "bad-test", "preexisting"]


def hash_of(case: int, position: int = 1) -> str:
    """The commit at position 1 of a case's range is its culprit."""
    return hashlib.sha1(f"{case} {position}".encode()).hexdigest()


def fill(file: Path, count: int, commits: int = 3, builders: int = 1) -> None:
    """Case N has the test `Area{N % 7}/test-N.ll`, the author `Author {N % 10}`, the pull request
    1000 + N, the verdict VERDICTS[N % 5], and builders from `builder-{N % 3}` on."""
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        def add(table: str, **values: object) -> None:
            blank = {name: {"TEXT": "", "REAL": 0.0}.get(kind, 0) for name, kind in columns[table]}
            row = {**blank, **values}
            database.execute(f"INSERT INTO {table} ({', '.join(row)}) "
                             f"VALUES ({', '.join('?' * len(row))})", list(row.values()))

        columns = {table: database.execute("SELECT name, type FROM pragma_table_info(?)",
                                           [table]).fetchall()
                   for table in ("cases", "failures", "answers", "sightings", "range_commits")}
        for n in range(1, count + 1):
            test, when = f"Area{n % 7}/test-{n}.ll", time.time() - 60 * (count - n)
            answer = {"verdict": VERDICTS[n % 5], "advice": "none", "culprit": hash_of(n),
                      "subject": f"Change number {n}"}
            add("cases", id=n, kind="post_commit", state="done", title=test, opened=when,
                updated=when, closed=when, why_closed="it passes", published=1, **answer)
            add("failures", case_id=n, name=test, json="{}")
            add("answers", case_id=n, test=test, author=f"Author {n % 10}", pull_request=1000 + n,
                message="Cannot select: 100%_sure" if n == 1 else "", **answer)
            for i in range(builders):
                add("sightings", case_id=n, report=i, builder=f"builder-{n % 3 + i}", time=when)
            for i in range(commits):
                add("range_commits", case_id=n, position=i, hash=hash_of(n, i))
