"""What each released version has stored opens, whole.

Each folder of tests/fixtures/state has the dump of a database that a real daemon wrote, and what
its API answered then. Neither is ever written again.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

VERSIONS = sorted((Path(__file__).parents[1] / "fixtures/state").iterdir())


def assert_holds(answer, then, where):
    """Keys may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(answer[key], value, f"{where}/{key}")
    elif isinstance(then, list):
        assert len(answer) == len(then), where
        for index, pair in enumerate(zip(answer, then)):
            assert_holds(*pair, f"{where}/{index}")
    else:
        assert answer == then, where


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_the_api_answers_as_it_did(version, serve):
    daemon = serve({"daemon.keep_days": 1000000}, start=False)
    daemon.state_dir.mkdir()
    with closing(sqlite3.connect(daemon.state_dir / "culprit.sqlite")) as database:
        database.executescript((version / "dump.sql").read_text())
        # The repository is not stored with it, and another tip would look like a force push.
        database.executescript("DELETE FROM marks WHERE name = 'tip'")
    daemon.start()
    for path, then in json.loads((version / "answers.json").read_text()).items():
        reply = daemon.request("GET", path)
        assert_holds(reply.text if isinstance(then, str) else reply.json(), then, path)
    assert daemon.request("GET", "/cases/1").status == 200
    case = next(daemon.case(one["id"]) for one in daemon.cases() if one["verdict"] == "regression")
    assert [(answer["verdict"], answer["culprit"]) for answer in case["answers"]] == \
        [(finding["verdict"], finding["culprit"]) for finding in case["findings"]]
    assert case["answers"][0]["subject"] == case["subject"]
    author = quote(case["answers"][0]["author"])
    assert author
    assert case["id"] in [one["id"] for one in daemon.get(f"cases?author={author}")["cases"]]


def test_the_current_version_has_its_folder(serve):
    daemon = serve()
    with closing(sqlite3.connect(daemon.state_dir / "culprit.sqlite")) as database:
        current, = database.execute("PRAGMA user_version").fetchone()
    assert f"version-{current}" in [folder.name for folder in VERSIONS]
