"""A real Buildbot master and its workers."""

import os
import re
import textwrap
import urllib.parse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .service import Service, answers, free_port, output_of, request

HEAD = """\
from buildbot.plugins import changes, reporters, schedulers, steps, util, worker
URL, WORKERS = {url!r}, {workers!r}
c = BuildmasterConfig = {{
    'buildbotNetUsageData': None,
    'title': 'test', 'titleURL': URL + '/', 'buildbotURL': URL + '/',
    'protocols': {{'pb': {{'port': 'tcp:{worker_port}:interface=127.0.0.1'}}}},
    'www': {{'port': 'tcp:{port}:interface=127.0.0.1', 'plugins': {{}}, 'avatar_methods': []}},
    'db': {{'db_url': 'sqlite:///state.sqlite'}},
    'workers': [worker.Worker(name, 'pass') for name in WORKERS],
    'change_source': [], 'schedulers': [], 'builders': [], 'services': [],
}}
"""

# Debian's package has no web interface, and a master with a port will not start without one.
EMPTY_INTERFACE = {
    "emptyui/__init__.py": "from buildbot.www.plugin import Application\n"
                           "ep = Application(__name__, 'empty UI for API-only tests')\n",
    "emptyui/static/index.html": "\n",
    "emptyui/VERSION": "0\n",
    "emptyui-0.egg-info/entry_points.txt": "[buildbot.www]\nbase = emptyui:ep\n",
    "emptyui-0.egg-info/PKG-INFO": "Metadata-Version: 1.0\nName: emptyui\nVersion: 0\n",
}


def checking(repository: object, check_script: Path, builders: Sequence[str] = ("llc-x86",),
             configure: Sequence[str] = ("true",)) -> str:
    """A part of master.cfg: builders that check main out and test it on `Buildbot.build`.

    Nothing polls, so that a test decides which commits share a build.
    """
    return textwrap.dedent(f"""
        names = {list(builders)!r}
        factory = util.BuildFactory([
            steps.Git(repourl={str(repository)!r}, branch='main', mode='incremental'),
            steps.ShellCommand(name='cmake-configure', command={list(configure)!r},
                               logEnviron=False),
            steps.ShellCommand(name='check-llvm', command=[{str(check_script)!r}, '../out'],
                               logEnviron=False)])
        c['builders'] += [util.BuilderConfig(name=name, workernames=WORKERS, factory=factory)
                          for name in names]
        c['schedulers'].append(schedulers.ForceScheduler(name='force', builderNames=names))
        c['www']['change_hook_dialects'] = {{'base': True}}
        c['schedulers'].append(schedulers.SingleBranchScheduler(
            name='main', builderNames=names, treeStableTimer=0.1,
            change_filter=util.ChangeFilter(branch='main'),
            fileIsImportant=lambda change: change.category == 'last'))
        """)


class Buildbot(Service):
    def __init__(self, folder: Path, fragment: str, workers: int = 1) -> None:
        """`fragment` ends master.cfg. It adds to the lists in `c`, and may use WORKERS and URL."""
        super().__init__(folder / "master.log")
        self.folder = folder
        port, self._worker_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.workers = {f"w{i + 1}": Service(folder / f"w{i + 1}.log") for i in range(workers)}
        head = HEAD.format(url=self.url, workers=list(self.workers), port=port,
                           worker_port=self._worker_port)
        files = {f"plugins/{name}": text for name, text in EMPTY_INTERFACE.items()}
        files["master/master.cfg"] = head + textwrap.dedent(fragment)
        # What `create-master` writes, less the rotating log.
        files["master/buildbot.tac"] = textwrap.dedent(f"""\
            from buildbot.master import BuildMaster
            from twisted.application import service
            application = service.Application('buildmaster')
            BuildMaster({str(folder / 'master')!r}).setServiceParent(application)
            """)
        for name in self.workers:
            files[f"{name}/buildbot.tac"] = textwrap.dedent(f"""\
                from buildbot_worker.bot import Worker
                from twisted.application import service
                application = service.Application('buildbot-worker')
                Worker('127.0.0.1', {self._worker_port}, {name!r}, 'pass', {str(folder / name)!r},
                       600, umask=0o22, maxdelay=1).setServiceParent(application)
                """)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    def _run(self, service: Service, name: str) -> None:
        service.spawn(["twistd3", "--nodaemon", "--no_save", "--pidfile=", "--logfile=-",
                       "--python=buildbot.tac"], cwd=self.folder / name, env=self._environment())

    def _environment(self) -> dict[str, str]:
        return {**os.environ, "PYTHONPATH": str(self.folder / "plugins")}

    def start(self) -> "Buildbot":
        """Starts the master, and the workers that do not run."""
        if not (self.folder / "master/state.sqlite").exists():
            output_of("buildbot", "create-master", "--quiet", "master", cwd=self.folder,
                      env=self._environment())
        started = self.log.count("BuildMaster is running")
        self._run(self, "master")
        self.wait_until(lambda: self.log.count("BuildMaster is running") > started, "it started")
        self.wait_until(lambda: answers(f"{self.url}/api/v2/builders"), "it answered")
        self.start_workers()
        return self

    def start_workers(self) -> None:
        """Those that do not run."""
        for name, worker in self.workers.items():
            if not worker.running:
                self._run(worker, name)
        self.wait_until(lambda: all(worker["connected_to"] for worker in self.get("workers")),
                        "its workers connected")

    def close(self) -> None:
        for worker in self.workers.values():
            worker.stop()
        self.kill()

    def get(self, path: str) -> list[dict[str, Any]]:
        """The list in the reply to a path under api/v2/."""
        reply = request("GET", f"{self.url}/api/v2/{path}").json()
        return next(list(value) for key, value in reply.items() if key != "meta")

    def call(self, path: str, method: str, **parameters: object) -> Any:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        return request("POST", f"{self.url}/api/v2/{path}", message).json()["result"]

    def page_of(self, build: Mapping[str, Any]) -> str:
        return f"{self.url}/#builders/{build['builderid']}/builds/{build['number']}"

    def requests(self) -> list[str]:
        """The paths that have been asked of the API, with their queries."""
        return re.findall(r'"GET /api/v2/(\S+)', (self.folder / "master/http.log").read_text())

    def build(self, *commits: str, comments: str = "A change") -> list[dict[str, Any]]:
        """Has the builders of `checking` build the last of `commits`, with all as the blamelist."""
        before = len(self.get("buildrequests"))
        for commit in commits:
            change = {"author": "Test <test@localhost>", "comments": comments, "branch": "main",
                      "revision": commit, "repository": "", "project": "",
                      "category": "last" if commit == commits[-1] else "more"}
            reply = request("POST", f"{self.url}/change_hook/base", urllib.parse.urlencode(change),
                            {"Content-Type": "application/x-www-form-urlencoded"})
            assert reply.text == "1 change found", reply.text

        def finished() -> list[dict[str, Any]]:
            requests = self.get("buildrequests?order=buildrequestid")[before:]
            return requests if all(each["complete"] for each in requests) else []
        return [self.get(f"buildrequests/{each['buildrequestid']}/builds?order=number")[-1]
                for each in self.wait_until(finished, "the builds finished")]
