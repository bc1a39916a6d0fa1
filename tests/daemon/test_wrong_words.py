"""Courses of events in which a careless daemon would clear or blame the wrong change."""

import re

from support.buildbot import checking
from support.project import BUG, COUNT_BUG, COUNT_PATH, COUNT_TEST
from support.scenes import Gate, break_main, wait_for_comment, wait_for_state


def test_a_hang_clears_nobody_and_the_tests_beside_it_are_still_searched(project, github, serve):
    breakage = break_main(project, github, 7)
    daemon = serve(github.settings())
    hang = "command timed out: 1200 seconds without output running [b'ninja'], attempting to kill\n"
    report = daemon.wait_for_report(daemon.report(breakage.report + hang, pull_request=7,
                                                  good=breakage.good, bad=breakage.bad))
    verdicts = [daemon.wait_for_case(case)["verdict"] for case in report["cases"]]
    assert verdicts == ["infrastructure", "regression"]
    assert "Not your change" not in wait_for_comment(daemon, github, 7, "Advice: revert")["body"]


def test_a_change_is_not_cleared_while_another_failure_has_no_answer(project, github, serve):
    breakage = break_main(project, github, 7)
    github.merged(8, project.commit({"lib/c.sh": "c=1\n"}, "Break Clang (#8)"))
    github.merged(9, project.commit({"lib/c.sh": "c=2\n"}, "Add a note (#9)"))
    daemon = serve(github.settings())
    daemon.wait_for_case(breakage.send(daemon))
    clang = re.sub(r"LLVM :: \S+\.ll", "Clang :: Sema/a.c", breakage.report)
    daemon.wait_for_report(daemon.report(breakage.report + clang, pull_request=8))
    daemon.wait_for_report(daemon.report(breakage.report, pull_request=9))
    wait_for_comment(daemon, github, 9, "Not your change")
    assert not github.comments(8)


def test_a_builder_that_has_passed_with_the_culprit_gets_a_search_of_its_own(project, serve):
    gate = Gate(project)
    first = break_main(project)
    mended = project.commit({"lib/a.sh": "a=1\n"})
    second = project.commit({"lib/b.sh": BUG})
    daemon = serve({"builder": [{"match": ["other"], "features": ["other"]}]})
    gate.shut()
    # The first report's range holds both breakages, and the search may find either.
    case = first.send(daemon, bad=second)
    assert first.send(daemon, builder="other", good=mended, bad=second) == case
    assert first.send(daemon, builder="other") == case
    gate.open()
    daemon.wait_until(lambda: {one["culprit"] for one in daemon.cases() if one["verdict"]}
                      == {first.culprit, second}, "both culprits were found")


def test_a_test_that_breaks_again_on_a_builder_that_stayed_red(project, start_buildbot, serve):
    buildbot = start_buildbot(checking(project.path, project.check_script))
    buildbot.build(project.commit({COUNT_PATH: COUNT_TEST}))
    both = project.commit({"lib/a.sh": BUG, "lib/b.sh": COUNT_BUG})
    buildbot.build(both)
    daemon = serve({"buildbot.url": buildbot.url})
    daemon.wait_until(daemon.cases, "there was a case")
    assert daemon.wait_for_case(1)["culprit"] == both
    buildbot.build(project.commit({"lib/a.sh": ""}))
    daemon.wait_for_case(1, lambda case: "fixed" in [one["verdict"] for one in case["findings"]])
    again = project.commit({"lib/c.sh": BUG})
    buildbot.build(again)
    daemon.wait_until(lambda: len(daemon.cases()) == 2, "there was a second case")
    assert daemon.wait_for_case(2)["culprit"] == again


def test_a_correction_goes_out_when_posting_is_switched_on_again(project, github, serve):
    breakage = break_main(project, github, 7)
    daemon = serve(github.settings())
    case = breakage.send(daemon)
    wait_for_state(daemon, case, "posted")
    daemon.restart({"forge.post": False})
    project.revert(breakage.culprit)
    wait_for_state(daemon, case, "held")
    daemon.restart({"forge.post": True})
    wait_for_comment(daemon, github, 7, "Verdict: fixed")
