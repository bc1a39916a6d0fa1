"""When the daemon speaks, to whom, and when it keeps silent."""

import re

import pytest

from support.daemon import MARKER
from support.project import BUG, COUNT_BUG, COUNT_PATH, COUNT_TEST, FLUSH_PATH, IMITATION
from support.scenes import break_main, premerge_comment, wait_for_comment, wait_for_state

pytestmark = pytest.mark.imitation

WRITE = "POST|PATCH|DELETE"


def test_a_dry_run_is_the_default_and_a_person_can_post(project, github, serve):
    daemon = serve({**github.settings(), "forge.post": None})
    case = break_main(project, github).send(daemon)
    held = wait_for_state(daemon, case, "held")
    assert held["pull_request"] == 7 and "Verdict: regression" in held["body"]
    daemon.restart()
    assert not github.asked(WRITE)
    assert daemon.post(f"cases/{case}/post").status < 300
    assert wait_for_comment(daemon, github, 7)["body"] == held["body"]


def test_the_daily_cap_holds_new_comments_and_not_edits(project, github, serve):
    project.commit({COUNT_PATH: COUNT_TEST})
    first = break_main(project, github, 7)
    daemon = serve({**github.settings(), "forge.daily_cap": 1})
    wait_for_state(daemon, first.send(daemon), "posted")
    daemon.restart()
    project.revert(first.culprit)
    second = break_main(project, github, 8, COUNT_BUG, "b").send(daemon)
    wait_for_state(daemon, second, "pending", "cap")
    wait_for_comment(daemon, github, 7, "Verdict: fixed")
    assert not github.comments(8)
    assert daemon.post(f"cases/{second}/post").status < 300
    wait_for_comment(daemon, github, 8, "count.ll")


def test_wrongly_blamed_authors_are_told_so(project, github, serve):
    breakage = break_main(project, github, 7)
    github.merged(8, project.commit({"lib/c.sh": "c=1\n"}, "Add a note (#8)"))
    github.open(20, project.pull_request(20, {"lib/b.sh": "b=1\n"}))
    daemon = serve(github.settings())
    daemon.triage(breakage.report, pull_request=8)
    assert daemon.triage(premerge_comment(breakage.report),
                         pull_request=20)["verdict"] == "preexisting"
    for innocent in (8, 20):
        body = wait_for_comment(daemon, github, innocent)["body"]
        assert "not your change" in body.lower() and breakage.culprit[:10] in body
        assert "Advice: revert" not in body
    wait_for_comment(daemon, github, 7, "Advice: revert")


def test_it_is_silent_when_unsure_and_about_a_direct_push(project, github, serve):
    project.commit({COUNT_PATH: COUNT_TEST})
    daemon = serve(github.settings())

    # The report is of a commit that never lands, so here the test passes.
    text = project.lit_report(project.pull_request(1, {"lib/a.sh": BUG}))
    good, harmless = project.head, github.merged(5, project.pad())
    assert daemon.triage(text, good=good, bad=harmless)["verdict"] == "not-reproduced"

    # GitHub suggests the pull request that this commit was taken from, and that was squashed.
    pushed = break_main(project)
    project.git("reset", "--quiet", "--hard", pushed.culprit)
    github.merged(6, project.pad(), pushed.culprit, project.pull_request(6, {"lib/c.sh": "c=1\n"}))
    github.suggested[pushed.culprit] = [6]
    direct = daemon.triage(pushed.report, good=pushed.good, bad=project.head)
    assert direct["culprit"] == pushed.culprit

    # Comments go out in order, so this one shows that the others have had their turn.
    project.revert(pushed.culprit)
    break_main(project, github, 7, COUNT_BUG, "b").send(daemon)
    assert [wait_for_comment(daemon, github, 7)] == github.comments()


@pytest.mark.parametrize("early", [False, True])
def test_it_waits_for_the_confirmed_answer_unless_told_otherwise(project, github, serve, early):
    project.pad(3)
    breakage = break_main(project, github)
    daemon = serve({**github.settings(), "forge.early": early or None})
    case = breakage.send(daemon, good=project.good)
    daemon.wait_for_case(case, lambda one: (one["state"], one["evidence"]) == ("done", "parent"))
    wait_for_comment(daemon, github, 7, daemon.request("GET", f"cases/{case}/comment").text.strip())
    assert [call.method for call in github.asked(WRITE)] == ["POST", "PATCH"][:1 + early]


def test_a_comment_that_someone_has_deleted_stays_deleted(project, github, serve):
    breakage = break_main(project, github)
    theirs = github.add_comment(7, "reviewer", f"{MARKER}\nMine")
    daemon = serve(github.settings())
    case = breakage.send(daemon)
    wait_for_state(daemon, case, "posted")
    github.delete_comment(wait_for_comment(daemon, github, 7))
    project.revert(breakage.culprit)
    wait_for_state(daemon, case, "held", "deleted")
    assert github.comments() == [theirs] and theirs["body"] == f"{MARKER}\nMine"


def test_text_from_a_report_or_a_commit_stays_text(project, github, serve):
    hostile = "``` </details> @everyone"
    project.commit({FLUSH_PATH: IMITATION[FLUSH_PATH].replace("@flush", f'@"{hostile}"')})
    good = project.head
    github.merged(7, project.commit({"lib/a.sh": BUG}, f"{hostile} x" + "é" * 40000))
    daemon = serve(github.settings())
    daemon.triage(project.lit_report(), good=good, bad=project.head, builder=hostile,
                  url="http://127.0.0.1/)@everyone(")
    body = wait_for_comment(daemon, github, 7)["body"]
    assert "everyone" in body
    prose = re.sub(r"(?ms)^(`{3,})\w*$.*?^\1$", "", body)
    prose = re.sub(r"(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)", "", prose)
    assert "@everyone" not in prose
    assert not re.search(r"(?<!\\)`", prose)
    assert prose.count("<details") == len(re.findall(r"(?<!\\)</details", prose))


def test_an_approval_covers_only_the_text_that_was_read(project, github, serve):
    daemon = serve({**github.settings(), "forge.post": False})
    breakage = break_main(project, github)
    case = breakage.send(daemon)
    held = wait_for_state(daemon, case, "held")
    daemon.post(f"cases/{case}/post").json()
    wait_for_state(daemon, case, "posted")
    project.revert(breakage.culprit)
    assert "Verdict: fixed" in wait_for_state(daemon, case, "held")["body"]
    assert [comment["body"] for comment in github.comments()] == [held["body"]]


def test_a_case_with_two_culprits_stays_red_until_both_are_fixed(project, github, serve):
    good = project.commit({COUNT_PATH: COUNT_TEST})
    first = github.merged(7, project.commit({"lib/a.sh": BUG}))
    second = github.merged(8, project.commit({"lib/b.sh": COUNT_BUG}))
    daemon = serve(github.settings())
    case = daemon.triage(project.lit_report(), good=good, bad=second)
    leading, other = [answer["culprit"] for answer in case["answers"]]
    assert {leading, other} == {first, second}
    project.revert(leading)
    half = daemon.wait_for_case(case["id"], lambda one: one["answers"][-1]["verdict"] == "fixed")
    assert (half["open"], half["verdict"], half["culprit"]) == (True, "regression", other)
    project.revert(other)
    assert daemon.wait_for_case(case["id"], lambda one: not one["open"])["verdict"] == "fixed"
