"""What the lab's earlier builds show, and what it costs the master to ask."""

import pytest

from support.buildbot import checking
from support.project import BUG, COUNT_BUG, COUNT_PATH, COUNT_TEST
from support.scenes import wait_for_comment

pytestmark = pytest.mark.imitation


def report_from_other_hardware(project, bug=BUG):
    """lit's output for a commit that never lands, so that the test passes here."""
    return project.lit_report(project.pull_request(99, {"lib/a.sh": bug}))


def test_a_failure_that_the_builder_had_before_clears_the_next_author(project, github, serve):
    text = report_from_other_hardware(project)
    good = project.head
    suspect = project.commit({"lib/Target/X86/X86Flush.td": "int_x86_sse2_clflush\n"})
    first = project.pad(2)
    second = github.merged(8, project.commit({"docs/more.txt": ""}, "Say more (#8)"))
    daemon = serve(github.settings())
    case = daemon.triage(text, builder="sparc", good=good, bad=first, url="http://127.0.0.1/1")
    assert (case["verdict"], case["culprit"]) == ("not-reproduced", None)
    assert case["findings"][0]["suspects"][0]["commit"] == suspect
    assert "Unproven suspects" in case["comment"]

    daemon.triage(text, builder="sparc", pull_request=8, url="http://127.0.0.1/2")
    body = wait_for_comment(daemon, github, 8, "Not your change")["body"]
    assert "preexisting" in body and "http://127.0.0.1/1" in body and second[:10] in body


@pytest.mark.parametrize("why", ["another signature", "a reland"])
def test_an_earlier_failure_clears_nobody(project, github, serve, why):
    text = report_from_other_hardware(project)
    good, first = project.head, project.pad()
    if why == "a reland":
        project.pad()
    github.merged(8, project.commit({"docs/more.txt": ""}, "Say more (#8)"))
    daemon = serve(github.settings())
    earlier = text if why == "a reland" else text.replace("Cannot select", "Cannot scavenge")
    daemon.triage(earlier, builder="sparc", good=good, bad=first)
    case = daemon.triage(text, builder="sparc", pull_request=8)
    assert (case["verdict"], case["evidence"]) == ("not-reproduced", None)

    # Comments go out in order, so this one shows that the other has had its turn.
    good = project.commit({COUNT_PATH: COUNT_TEST})
    culprit = github.merged(9, project.commit({"lib/b.sh": COUNT_BUG}))
    daemon.triage(project.lit_report(), good=good, bad=culprit)
    assert [wait_for_comment(daemon, github, 9)] == github.comments()


def test_a_flaky_test_that_is_then_broken_gets_its_culprit(project, start_buildbot, serve):
    unlucky = project.folder / "unlucky"
    project.commit({"lib/d.sh": f"[ ! -e {unlucky} ] || {BUG}"})
    buildbot = start_buildbot(checking(project.path, project.check_script))
    for i in range(6):
        if i % 2:
            unlucky.touch()
        buildbot.build(project.commit({f"docs/{i}.txt": ""}))
        unlucky.unlink(missing_ok=True)
    daemon = serve({"buildbot.url": buildbot.url})
    flake = daemon.wait_for_case(daemon.wait_until(daemon.cases)[0]["id"])
    assert (flake["verdict"], flake["evidence"], flake["probes"]) == ("flaky", "history", [])
    assert [build["failed"] for build in flake["findings"][0]["history"]] == \
        [True, False, True, False, True]
    builder, = daemon.get("builders")["builders"]
    assert (builder["builds"], builder["flakes"], builder["flaky"]) == (6, 3, True)
    assert [test["test"] for test in daemon.get("flaky")["tests"]] == ["CodeGen/X86/flush.ll"]

    culprit = project.commit({"lib/a.sh": BUG})
    buildbot.build(culprit)
    buildbot.build(project.pad())
    case = daemon.wait_for_case(flake["id"], lambda one: one["verdict"] == "regression")
    assert case["culprit"] == culprit
    # The first red build came before the culprit, so its report leaves the case for one of its own.
    earlier, = daemon.wait_until(lambda: [one for one in daemon.cases() if one["id"] != case["id"]])
    earlier = daemon.wait_for_case(earlier["id"])
    assert (earlier["bad"], earlier["culprit"]) == (flake["bad"], None)


def test_builds_that_are_fixed_already_cost_no_log_and_no_unindexed_query(
        project, start_buildbot, serve):
    buildbot = start_buildbot(checking(project.path, project.check_script))
    buildbot.build(project.good)
    daemon = serve({"buildbot.url": buildbot.url})
    daemon.wait_until(lambda: daemon.get("builders")["builders"], "it had polled")
    daemon.stop()
    culprit = project.commit({"lib/a.sh": BUG})
    for commit in (culprit, project.pad(), project.revert(culprit)):
        buildbot.build(commit)
    daemon.start()
    daemon.wait_until(lambda: len(daemon.get("reports/dropped")["reports"]) == 2, "it dropped both")
    assert "green since" in daemon.get("reports/dropped")["reports"][0]["note"]
    assert daemon.cases() == []
    asked = buildbot.requests()
    assert any("buildid__gt" in path for path in asked)
    assert [path for path in asked if "logs" in path or "complete_at" in path] == []


def test_a_mass_failure_is_one_breakage(project, serve):
    # Only the tests of the sample have to exist.
    text = (project.path / "test/CodeGen/X86/flush.ll").read_text()
    good = project.commit({f"test/Many/{i}.ll": text for i in range(0, 10_000, 100)})
    culprit = project.commit({"lib/a.sh": BUG})
    names = "".join(f"  LLVM :: Many/{i}.ll\n" for i in range(12_000))
    case = serve().triage(f"Failed Tests (12000):\n{names}", good=good, bad=culprit)
    assert (case["verdict"], case["culprit"]) == ("regression", culprit)
    assert len(case["tests"]) == 10_000
