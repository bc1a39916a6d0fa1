"""A real master with three workers and a real Redis, and Culprit's commands on them."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any, Optional, Union

from .buildbot import Buildbot
from .daemon import CULPRIT, Json, toml
from .fleet import CRASH, REPORT, TEST, CProject, Redis, part, probing
from .service import Service, wait_until

Word = Union[str, Path]
WARNINGS, FAILURE, CANCELLED = 1, 2, 6  # Buildbot's results


class Rig:
    """One master for the tests of a file.

    Each has a branch of its own, and sees only its own requests.
    """

    def __init__(self, folder: Path) -> None:
        self.project = CProject(folder / "project")
        self.redis = Redis(folder)
        self.gate = folder / "gate"
        self.master = Buildbot(folder / "buildbot",
                               probing(self.project.path, self.redis.url, self.gate), 3)

    def begin(self, folder: Path) -> None:
        self.folder = folder
        self.started: list[Service] = []
        self.gate.mkdir()
        self.project.git("checkout", "--quiet", "-b", folder.name, self.project.good)
        if not self.redis.running:
            self.redis.start()
        self.master.start_workers()
        self.good = self.project.good
        self.earlier = len(self.master.get("buildrequests"))

    def end(self) -> None:
        for service in self.started:
            service.kill()
            print(service.log)
        shutil.rmtree(self.gate)
        wait_until(lambda: not self.master.get("buildrequests?complete=false"), "an idle master")

    def history(self, before: int, after: int, body: str = CRASH) -> str:
        self.project.pad(before)
        culprit = self.project.commit(part("a", body))
        self.project.pad(after)
        return culprit

    def even_history(self) -> str:
        """Twelve commits that all change one file, so that no ranking can tell the culprit.

        Its revert has a conflict, so only their own trees can.
        """
        self.project.pad(4)
        culprit = self.project.commit(part("d", "fail();"))
        self.project.pad(7, "fail();")
        return culprit

    def requests(self) -> list[Json]:
        found = self.master.get("buildrequests?order=buildrequestid&property=*")[self.earlier:]
        return [{**each, **{name.removeprefix("culprit_"): value
                            for name, (value, _) in each["properties"].items()}} for each in found]

    def command(self, *words: Word, settings: Optional[Json] = None,
                state: str = "state") -> list[Word]:
        settings = {"buildbot.url": self.master.url, "buildbot.patience_seconds": 30,
                    "build.ccache_dir": self.folder / state / "objects", **(settings or {})}
        config = self.folder / "culprit.toml"
        config.write_text("".join(f"{key} = {toml(value)}\n" for key, value in settings.items()))
        return [CULPRIT, *words, "--config", config, "--state-dir", self.folder / state, "--json",
                "--repo", self.project.path, "--good", self.good, "--bad", "HEAD"]

    def run(self, *words: Word, **options: Any) -> Json:
        done = subprocess.run(self.command(*words, **options), capture_output=True, text=True)
        print(done.stderr, done.stdout)
        assert done.returncode == 0
        return dict(json.loads(done.stdout))

    def bisect(self, builder: str = "probe", **options: Any) -> Json:
        return self.run("bisect", "--lit-test", TEST, "--probe-builder", builder, **options)

    def triage(self, *more: Word, report: str = REPORT, **options: Any) -> Json:
        (self.folder / "report.txt").write_text(report)
        return self.run("triage", self.folder / "report.txt", *more, **options)

    def bisect_behind(self, settings: Optional[Json] = None) -> Service:
        service = Service(self.folder / f"culprit{len(self.started)}.log")
        service.spawn(self.command("bisect", "--lit-test", TEST, "--probe-builder", "probe",
                                   settings=settings))
        self.started.append(service)
        return service

    def hold_first_round(self) -> Service:
        """Lets the probe of bad through, and returns once all three workers wait in the next."""
        (self.gate / "shut").touch()
        (self.gate / "next").touch()
        culprit = self.bisect_behind()
        culprit.wait_until(lambda: len(list(self.gate.glob("*.waits"))) == 3, "three probes ran")
        return culprit

    def open_gate(self) -> None:
        (self.gate / "shut").unlink()

    def builds_of(self, probe: Json) -> list[Json]:
        return self.master.get(
            f"buildrequests/{probe['buildrequestid']}/builds?order=number&property=workername")

    def worker_of(self, probe: Json) -> str:
        return str(self.builds_of(probe)[-1]["properties"]["workername"][0])


def result_of(service: Service) -> Json:
    wait_until(lambda: not service.running, "Culprit to end")
    assert service.process and service.process.returncode == 0
    return dict(json.loads(service.log.splitlines()[-1]))


def notes_of(finding: Json) -> str:
    return "\n".join(finding["notes"])


def answer_of(finding: Json) -> list[object]:
    return [finding[key] for key in ("verdict", "culprit", "evidence", "advice")]
