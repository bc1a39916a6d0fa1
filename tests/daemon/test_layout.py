"""Includes run one way, and each heavy library stays in its part."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MAY_USE = {"core": {"core"}, "bisect": {"core", "bisect"}, "reducer": {"core", "reducer"},
           "reports": {"core", "reports"}}
MAY_USE["triage"] = {*MAY_USE, "triage"}
MAY_USE["daemon"] = {*MAY_USE, "daemon"}
MAY_USE["cli"] = {*MAY_USE, "cli"}
HOME_OF = {"git2": "bisect/git/", "llvm/": "reducer/", "boost/asio": "daemon/web/",
           "boost/beast": "daemon/web/", "sqlite3": "daemon/store/", "curl/": "daemon/net/",
           "openssl/": "daemon/net/", "CLI/": "cli/"}
# Within the daemon, a folder uses only those before it.
LAYERS = ["net", "config", "store", "buildbot", "publish", "job", "web", "service"]


def includes():
    for part in MAY_USE:
        for folder in (ROOT / part, ROOT / "include/culprit" / part):
            for file in folder.rglob("*.[ch]pp"):
                for name in re.findall(r'(?m)^#include ["<](.*)[">]', file.read_text()):
                    yield part, str(file.relative_to(ROOT)), name


def test_includes_run_one_way():
    found = list(includes())
    assert len(found) > 500
    for part, file, name in found:
        first, *rest = name.split("/")
        assert first != "..", (file, name)
        if first == "culprit":
            assert rest[0] in MAY_USE[part], (file, name)
        elif first in MAY_USE:
            assert first in MAY_USE[part], (file, name)
        elif part != "daemon" and first in LAYERS:
            assert "daemon" in MAY_USE[part], (file, name)
        elif first in LAYERS:
            assert LAYERS.index(first) <= LAYERS.index(file.split("/")[1]), (file, name)


def test_heavy_libraries_stay_at_home():
    for _, file, name in includes():
        for library, home in HOME_OF.items():
            assert not name.startswith(library) or file.startswith(home), (file, name)


def test_sql_stays_in_the_store():
    statement = re.compile(r'"(SELECT|INSERT|UPDATE|DELETE FROM|REPLACE INTO|WHERE) |store/tables')
    having = {file.parent for part in MAY_USE for file in (ROOT / part).rglob("*.[ch]pp")
              if statement.search(file.read_text())}
    assert having == {ROOT / "daemon/store"}
