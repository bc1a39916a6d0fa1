"""kill -9, at five points in the life of each of five breakages, and at random moments.

$CULPRIT_SEED chooses other moments.
"""

import contextlib
import http.client
import itertools
import os
import random
import signal
import sqlite3
import threading
import time

import pytest

from support.github import Answer
from support.kills import Kills
from support.project import BUG, IMITATION
from support.scenes import wait_for_comment, wait_for_state
from support.service import wait_until

pytestmark = pytest.mark.imitation

BUILDERS = [f"builder-{i}" for i in range(6)]
NEVER = 10**9


class Runs:
    """Has each llc write down which one it is when it runs the test, and stop at a given run."""

    def __init__(self, project):
        self._log, self._limit = project.folder / "runs", project.folder / "limit"
        self.reset()
        self.stop_at(NEVER)
        # A reduction adds arguments to those of the test.
        project.commit({"lib/end.sh": f"""\
if [ $# = 2 ]; then
  echo "$step$extra" >> {self._log}
  while [ $(wc -l < {self._log}) -ge $(cat {self._limit}) ]; do sleep 0.05; done
fi
""" + IMITATION["lib/end.sh"]})

    def reset(self):
        self._log.write_text("")

    def made(self):
        return self._log.read_text().splitlines()

    def order(self):
        """The compilers that were tried. Runs of one in a row count once: a kill cuts one short."""
        return [compiler for compiler, _ in itertools.groupby(self.made())]

    def stop_at(self, run):
        self._limit.with_suffix(".new").write_text(str(run))
        self._limit.with_suffix(".new").replace(self._limit)


class Ordeal:
    def __init__(self, project, github, daemon, seed):
        self.project, self.github, self.daemon = project, github, daemon
        self.random = random.Random(seed)
        self.runs = Runs(project)
        self.report = ""
        self.rounds = []

    def break_main(self, number):
        """Every breakage has one shape, so that every search should ask the same questions."""
        # With trees of its own, it finds no build of an earlier breakage to start from.
        self.good = self.project.commit({"lib/e.sh": "step=0\n", "lib/c.sh": f"pull={number}\n"})
        self.project.commit({"lib/e.sh": "step=1\n"})
        self.culprit = self.github.merged(number, self.project.commit({"lib/a.sh": BUG}))
        self.bad = self.project.commit({"lib/e.sh": "step=2\n"})
        self.report = self.report or self.project.lit_report()
        self.runs.reset()

    def send(self, builder):
        return self.daemon.post("reports", self.report, {"Idempotency-Key": self.bad + builder},
                                builder=builder, good=self.good, bad=self.bad).json()["report"]

    def round(self, name):
        print("killed", name)
        self.rounds.append(name)
        assert self.daemon.stop(signal.SIGKILL) == -signal.SIGKILL

    def kill_in_intake(self):
        """Returns the reports. Only those that were not acknowledged are sent again."""
        acknowledged = []

        def send_all():
            with contextlib.suppress(OSError, http.client.HTTPException):
                for builder in BUILDERS:
                    acknowledged.append(self.send(builder))
                    progress.release()

        progress = threading.Semaphore(0)
        sender = threading.Thread(target=send_all)
        sender.start()
        for _ in range(self.random.randrange(len(BUILDERS) + 1)):
            assert progress.acquire(timeout=180)
        time.sleep(self.random.choice([0.002, 0.05]) * self.random.random())
        self.round("in intake")
        sender.join()
        self.daemon.start()
        return acknowledged + [self.send(builder) for builder in BUILDERS[len(acknowledged):]]

    def aim_at(self, call_pattern, effect):
        """Has the next such call kill the daemon, and take effect before, later or never."""
        github, pid = self.github, self.daemon.pid

        def kill(call, carry_out):
            def overtaken(listing, list_comments):
                answer = list_comments()
                carry_out()
                return answer

            if effect == "before":
                carry_out()
            if effect == "later":
                github.once("GET .*/comments", overtaken)
            os.kill(pid, signal.SIGKILL)
            return Answer(0)

        github.once(call_pattern, kill)
        return f"at {call_pattern}, which took effect {effect}"

    def wait_for_kill(self, name):
        wait_until(lambda: not self.daemon.running, name)
        self.round(name)

    def live_through(self, number, length, posting):
        daemon = self.daemon
        # Late enough that a search which began afresh would show in the order of the runs.
        stop = self.random.randrange(3, length)
        self.runs.stop_at(stop)
        reports = self.kill_in_intake()
        daemon.wait_until(lambda: len(self.runs.made()) >= stop, f"run {stop}")
        self.round("in the search")

        daemon.launch()
        time.sleep(self.random.choice([0.03, 0.5]) * self.random.random())
        self.round("while starting or resuming")

        daemon.start()
        aim = self.aim_at(*posting)
        self.runs.stop_at(NEVER)
        self.wait_for_kill(aim)

        daemon.start()
        cases = {tuple(daemon.wait_for_report(report)["cases"]) for report in reports}
        (case,), = cases
        wait_for_state(daemon, case, "posted")
        found = daemon.case(case)
        assert (found["verdict"], found["evidence"]) == ("regression", "parent")
        assert (found["culprit"], found["builders"]) == (self.culprit, BUILDERS)
        assert len(found["probes"]) == len({(p["label"], p["clean"]) for p in found["probes"]})
        order = self.runs.order()
        comment = wait_for_comment(daemon, self.github, number, self.culprit[:10])

        aim = self.aim_at("PATCH", self.random.choice(["before", "never"]))
        self.project.revert(self.culprit)
        self.wait_for_kill(aim)
        daemon.start()
        assert wait_for_comment(daemon, self.github, number, "Verdict: fixed") is comment
        wait_for_state(daemon, case, "posted")
        return order


def test_aimed_kills_lose_no_case_double_no_comment_and_repeat_no_probe(project, github, serve):
    daemon = serve(github.settings())
    ordeal = Ordeal(project, github, daemon, int(os.environ.get("CULPRIT_SEED", 1)))

    # The first breakage is left in peace, to show what a search takes.
    ordeal.break_main(100)
    case, = daemon.wait_for_report(ordeal.send(BUILDERS[0]))["cases"]
    wait_for_comment(daemon, github, 100)
    undisturbed, length = ordeal.runs.order(), len(ordeal.runs.made())
    assert len(undisturbed) >= 4
    project.revert(ordeal.culprit)
    wait_for_comment(daemon, github, 100, "Verdict: fixed")
    wait_for_state(daemon, case, "posted")

    postings = [("GET .*/pulls", "never"), ("GET .*/comments", "never"), ("POST", "never"),
                ("POST", "before"), ("POST", "later")]
    ordeal.random.shuffle(postings)
    for number, posting in enumerate(postings):
        ordeal.break_main(number + 1)
        assert ordeal.live_through(number + 1, length, posting) == undisturbed

    assert len(ordeal.rounds) == 25
    assert [(case["verdict"], case["open"]) for case in daemon.cases()] == 6 * [("fixed", False)]
    assert [comment["issue"] for comment in github.comments()] == [100, *range(1, 6)]
    assert not github.asked("DELETE"), "a comment was doubled for a while"
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "culprit.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT count(*) FROM reports").fetchone() == (31,)


def test_random_kills_lose_no_report_and_double_no_comment_or_revert(tmp_path):
    tally = Kills(tmp_path, int(os.environ.get("CULPRIT_SEED", 1))).run(40)
    assert tally.faults == [] and tally.kills == 40 and tally.breakages > 0
