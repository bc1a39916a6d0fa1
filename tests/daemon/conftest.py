"""Fixtures that start servers, stop them after the test, and show their logs if it fails."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Optional

import pytest

from support.browser import Page, emulate, start_chromium
from support.buildbot import Buildbot
from support.daemon import Daemon
from support.gitea import Gitea, find_gitea
from support.github import GitHub
from support.project import IMITATION, Project
from support.rig import Rig
from support.service import Service

# The user's own settings must not change what git does, nor send it through a proxy.
os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, no_proxy="127.0.0.1")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "imitation: the project's llc does not run the real one")


def show_log(service: Service) -> None:
    """pytest shows what a fixture prints only if the test has failed."""
    print(f"--- the end of {service.log_file}", *service.log.splitlines()[-100:], sep="\n")


@pytest.fixture
def project(tmp_path: Path, request: pytest.FixtureRequest) -> Project:
    imitates = request.node.get_closest_marker("imitation")
    return Project(tmp_path / "project", IMITATION if imitates else None)


@pytest.fixture
def serve(tmp_path: Path, project: Project) -> Iterator[Callable[..., Daemon]]:
    """serve(settings) starts a daemon on `project`."""
    daemons: list[Daemon] = []

    def make(settings: Optional[Mapping[str, object]] = None,
             environment: Optional[Mapping[str, str]] = None, start: bool = True) -> Daemon:
        daemons.append(Daemon(tmp_path / f"daemon{len(daemons)}", project.path, settings,
                              environment))
        return daemons[-1].start() if start else daemons[-1]

    yield make
    statuses = [daemon.stop() for daemon in daemons if daemon.running]
    for daemon in daemons:
        show_log(daemon)
    assert all(status in (0, 143, -15) for status in statuses), "a daemon did not stop cleanly"
    assert not any("Sanitizer:" in daemon.log for daemon in daemons)


@pytest.fixture
def start_buildbot(tmp_path: Path) -> Iterator[Callable[..., Buildbot]]:
    """start_buildbot(fragment, workers) starts a master and its workers."""
    masters: list[Buildbot] = []

    def make(fragment: str, workers: int = 1) -> Buildbot:
        masters.append(Buildbot(tmp_path / f"buildbot{len(masters)}", fragment, workers))
        return masters[-1].start()

    yield make
    for master in masters:
        master.close()
        show_log(master)


@pytest.fixture(scope="module")
def fleet_servers(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    rig = Rig(tmp_path_factory.mktemp("fleet"))
    try:
        rig.master.start()
        yield rig
    finally:
        rig.master.close()
        rig.redis.stop()


@pytest.fixture
def rig(fleet_servers: Rig, tmp_path: Path) -> Iterator[Rig]:
    fleet_servers.begin(tmp_path)
    yield fleet_servers
    fleet_servers.end()


@pytest.fixture
def github(project: Project) -> Iterator[GitHub]:
    stub = GitHub(project)
    yield stub
    stub.stop()
    print("--- the last calls to GitHub",
          *(f"{call.method} {call.path} {call.status}" for call in stub.calls[-40:]), sep="\n")


@pytest.fixture
def gitea(tmp_path: Path, project: Project) -> Iterator[Gitea]:
    """A Gitea that hosts `project`."""
    program = find_gitea()
    if not program:
        reason = "Gitea is absent: put `gitea` on the PATH, or its path into $GITEA"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    server = Gitea(tmp_path / "gitea", program)
    try:
        server.start().host(project)
        yield server
    finally:
        server.close()
        show_log(server)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Page]:
    profile = tmp_path_factory.mktemp("chromium")
    browser = start_chromium(profile)
    yield Page(browser, profile / "files")
    browser.quit()


@pytest.fixture
def page(chromium: Page) -> Iterator[Page]:
    emulate(chromium.browser, 1100, 800)
    yield chromium
    chromium.browser.get("about:blank")
    # Refused requests are expected. A script's error, or a breach of the policy, is not.
    assert [entry for entry in chromium.browser.get_log("browser")
            if entry["level"] == "SEVERE" and entry["source"] != "network"] == []


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Tells CTest that a file has been skipped, which it would otherwise count as passed."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.exitstatus == 0 and reporter and "passed" not in reporter.stats:
        session.exitstatus = 77
