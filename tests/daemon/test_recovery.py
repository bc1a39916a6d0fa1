"""What goes wrong around the daemon: its database, its branch and its forge."""

import os
import threading

import pytest

from support.project import BUG, COUNT_BUG, COUNT_PATH, COUNT_TEST
from support.scenes import break_main, premerge_comment, wait_for_comment
from support.service import wait_until

pytestmark = pytest.mark.imitation


def test_an_emptied_database_is_refused(serve):
    daemon = serve()
    daemon.stop()
    for file in daemon.state_dir.glob("culprit.sqlite*"):
        os.truncate(file, 0)
    daemon.launch()
    wait_until(lambda: not daemon.running)
    assert daemon.process.returncode == 2 and "empty" in daemon.log


def test_a_force_push_closes_a_case_and_the_new_history_is_answered(project, github, serve):
    project.commit({COUNT_PATH: COUNT_TEST})
    old = break_main(project, github)
    daemon = serve(github.settings())
    case = old.send(daemon)
    wait_for_comment(daemon, github, 7, "Advice: revert")
    project.git("reset", "--quiet", "--hard", old.good)
    assert "force push" in daemon.wait_for_case(case, lambda one: not one["open"])["why_closed"]
    wait_for_comment(daemon, github, 7, "Outdated")

    # The mirror borrows the clone's objects, which git now removes.
    daemon.stop()
    new = break_main(project, github, 8, COUNT_BUG, "b")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--quiet", "--prune=now")
    daemon.start()
    assert daemon.wait_for_case(new.send(daemon))["culprit"] == new.culprit


def test_a_forge_that_does_not_answer_holds_up_no_report_of_the_branch(project, github, serve):
    head = project.pull_request(5, {"lib/a.sh": BUG})
    github.open(5, head)
    checks = premerge_comment(project.lit_report(head))
    breakage = break_main(project)
    answer = threading.Event()
    github.once("GET .*/pulls/5", lambda call, carry_out: answer.wait(180) and carry_out())
    daemon = serve(github.settings())
    waiting = daemon.report(checks, pull_request=5)
    daemon.wait_until(lambda: github.asked("GET .*/pulls/5"), "it asked the forge")
    breakage.send(daemon)
    assert daemon.get(f"reports/{waiting}")["state"] == "waiting"
    answer.set()


def test_a_pull_request_that_has_run_out_of_time_goes_on_from_where_it_was(project, serve):
    # Bad's probes come first. The base is slow, and takes the rest of the time.
    project.commit({"lib/d.sh": 'case "$extra" in *sse2*) ;; *) sleep 100; esac\n'})
    head = project.pull_request(5, {"lib/a.sh": BUG})
    daemon = serve({"daemon.case_hours": 0.002})
    case = daemon.triage(premerge_comment(project.lit_report(head)), pull_request=5)
    assert case["state"] == "failed" and "case_hours" in case["status"] and case["probes"]
    daemon.post(f"cases/{case['id']}/retry").json()
    daemon.wait_until(lambda: "resuming after" in daemon.log, "it resumed")


def test_a_new_red_build_reopens_a_case_that_a_person_has_closed(project, serve):
    breakage = break_main(project)
    daemon = serve()
    case = breakage.send(daemon)
    daemon.wait_for_case(case)
    assert not daemon.post(f"cases/{case}/cancel").json()["open"]
    assert breakage.send(daemon, bad=project.pad()) == case
    assert [one["id"] for one in daemon.cases("open")] == [case]
