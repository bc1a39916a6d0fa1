"""When a draft that reverts a culprit is opened, and when it is closed."""

import pytest

from support.github import Answer
from support.project import COUNT_BUG, COUNT_PATH, COUNT_TEST, FLUSH_MESSAGE
from support.scenes import break_main, wait_for_comment
from support.service import output_of

pytestmark = pytest.mark.imitation


def wait_for_note(daemon, case, words):
    daemon.wait_for_case(case, lambda one: any(words in (revert["note"] or "")
                                               for revert in one["revert_requests"]))


def test_it_is_off_by_default(project, github, serve):
    daemon = serve(github.settings())
    case = break_main(project, github).send(daemon)
    wait_for_comment(daemon, github, 7, "Advice: revert")
    assert daemon.post(f"cases/{case}/revert").status == 403
    assert not github.asked("POST .*/pulls")


def test_one_draft_is_opened_though_its_reply_is_lost_and_closed_when_the_tip_is_green(
        project, github, serve):
    project.commit({COUNT_PATH: COUNT_TEST})
    breakage = break_main(project, github)
    github.once("POST .*/pulls", lambda call, carry_out: carry_out() and Answer(0))
    daemon = serve(github.revert_settings())
    case = breakage.send(daemon)
    request, = daemon.wait_for_case(case, lambda one: any(
        revert["state"] == "open" for revert in one["revert_requests"]))["revert_requests"]
    draft, = github.drafts()
    assert request["pull_request"] == draft["number"]
    assert draft["title"] == 'Revert "Choose fewer features"' and draft["base"]["ref"] == "main"
    for fact in (f"This reverts commit {breakage.culprit} (#7)", FLUSH_MESSAGE, "```llvm",
                 "1 other test"):
        assert fact in draft["body"]
    head = draft["head"]["sha"]
    changed = output_of("git", "-C", github.fork, "diff", "--name-only", breakage.bad, head)
    assert changed == "lib/a.sh"
    assert output_of("git", "-C", github.fork, "rev-parse", f"{head}^") == breakage.bad

    project.revert(breakage.culprit)
    daemon.wait_until(lambda: draft["state"] == "closed", "the draft was closed")
    assert len(github.asked("POST .*/pulls")) == 1 and not github.asked(".*/merge")


def test_the_cap_and_a_dry_run_hold_a_draft_until_a_person_asks(project, github, serve):
    project.commit({COUNT_PATH: COUNT_TEST})
    daemon = serve({**github.revert_settings(), "revert.daily_cap": 1, "forge.post": False})
    first = break_main(project, github, 7)
    wait_for_note(daemon, first.send(daemon), "dry run")
    assert not github.drafts()
    daemon.restart({"forge.post": True})
    daemon.wait_until(github.drafts, "there was a draft")

    project.revert(first.culprit)
    second = break_main(project, github, 8, COUNT_BUG, "b").send(daemon)
    wait_for_note(daemon, second, "daily_cap")
    assert len(github.drafts()) == 1
    assert daemon.post(f"cases/{second}/revert").status == 200
    daemon.wait_for_case(second, lambda one: one["revert_requests"][0]["state"] == "open")
    assert len(github.drafts()) == 2
    assert daemon.post(f"cases/{second}/revert").status == 409


def test_none_is_opened_while_someone_has_a_fix_up(project, github, serve):
    breakage = break_main(project, github)
    fix = github.open(9, project.pull_request(9, {"lib/a.sh": ""}))
    fix.update(title="Fix the choice of features after #7")
    daemon = serve(github.revert_settings())
    wait_for_note(daemon, breakage.send(daemon), "pull request 9")
    assert not github.drafts()
