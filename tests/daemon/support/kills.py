"""Kills a daemon at random moments, while main is broken and mended again and again."""

import contextlib
import http.client
import random
import sqlite3
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from .daemon import Daemon
from .github import GitHub
from .project import BUG, IMITATION, Project
from .service import free_port, wait_until

BUILDERS = ["first", "second", "third"]
# How long the daemon may live at most, and how often. Only the long lives finish a build.
LIVES, WEIGHTS = [0.15, 0.6, 3.0], [6, 3, 1]


@dataclass
class Tally:
    kills: int = 0
    breakages: int = 0
    reports: int = 0
    faults: list[str] = field(default_factory=list)


class Kills:
    def __init__(self, folder: Path, seed: int) -> None:
        self.project = Project(folder / "project", IMITATION)
        self.github = GitHub(self.project)
        address = f"127.0.0.1:{free_port()}"
        self.daemon = Daemon(folder / "daemon", self.project.path, {
            **self.github.revert_settings(), "daemon.listen": address, "forge.daily_cap": 10_000,
            "revert.daily_cap": 100})
        self.daemon.url = f"http://{address}"
        self.random = random.Random(seed)
        self.tally = Tally()
        self.acknowledged: list[int] = []
        self.culprits: list[str] = []

    def kill(self, times: int) -> None:
        """Leaves the daemon running."""
        while self.tally.kills < times:
            self.daemon.launch()
            time.sleep(self.random.random() * self.random.choices(LIVES, WEIGHTS)[0])
            if not self.daemon.running:
                self.tally.faults.append(f"the daemon ended by itself: {self.daemon.log[-300:]}")
            self.daemon.kill()
            self.tally.kills += 1
        self.daemon.start()

    def send(self, text: str, builder: str, good: str, bad: str) -> Optional[int]:
        with contextlib.suppress(OSError, http.client.HTTPException):
            return int(self.daemon.post("reports", text, {"Idempotency-Key": bad + builder},
                                        builder=builder, good=good, bad=bad).json()["report"])
        return None

    def break_and_mend(self, text: str) -> None:
        project, github = self.project, self.github
        number = len(self.culprits) + 1
        good = project.commit({"lib/c.sh": f"pull={number}\n"})
        culprit = github.merged(number, project.commit({"lib/a.sh": BUG}))
        self.culprits.append(culprit)
        bad = project.pad()
        for builder in BUILDERS:
            self.acknowledged.append(wait_until(lambda: self.send(text, builder, good, bad)))

        def has_comment(words: str) -> bool:
            return any(words in comment["body"] for comment in github.comments(number))

        def states_of_drafts() -> set[str]:
            return {draft["state"] for draft in github.drafts() if culprit in draft["body"]}

        wait_until(lambda: has_comment(culprit[:10]) and states_of_drafts(), f"#{number}'s verdict")
        project.revert(culprit)
        wait_until(lambda: has_comment("Verdict: fixed") and states_of_drafts() == {"closed"},
                   f"the end of #{number}")

    def check(self) -> None:
        faults = self.tally.faults
        for number, culprit in enumerate(self.culprits, 1):
            counts = dict(
                comments=sum(call.status == 201 for call in
                             self.github.asked(f"POST .*/issues/{number}/comments")),
                drafts=sum(culprit in draft["body"] for draft in self.github.drafts()))
            faults += [f"#{number} had {n} {what}" for what, n in counts.items() if n != 1]
        for i, report in enumerate(self.acknowledged):
            cases = self.daemon.wait_for_report(report)["cases"]
            if [self.daemon.case(case)["culprit"] for case in cases] != \
                    [self.culprits[i // len(BUILDERS)]]:
                faults.append(f"report {report} is in the cases {cases}")
        if (stored := sum(self.daemon.get("status")["reports"].values())) != len(self.acknowledged):
            faults.append(f"{stored} reports are stored, of {len(self.acknowledged)} sent")
        self.daemon.stop()
        with contextlib.closing(sqlite3.connect(self.daemon.state_dir / "culprit.sqlite")) as file:
            if (said := file.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
                faults.append(f"the database is damaged: {said}")

    def run(self, times: int) -> Tally:
        text = self.project.lit_report(self.project.pull_request(99_999, {"lib/a.sh": BUG}))
        killer = threading.Thread(target=self.kill, args=[times], daemon=True)
        killer.start()
        try:
            while killer.is_alive():
                self.break_and_mend(text)
            self.check()
        finally:
            killer.join()
            self.daemon.kill()
            self.github.stop()
        self.tally.breakages, self.tally.reports = len(self.culprits), len(self.acknowledged)
        return self.tally
