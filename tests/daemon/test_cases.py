"""Which reports make a case, in what order cases run, and when one is moot."""

import hashlib
import hmac
import json
import time

import pytest

from support.daemon import Secret
from support.github import iso_time
from support.project import BUG, CMAKE_LISTS, COUNT_BUG, COUNT_PATH, COUNT_TEST, FLUSH_TEST
from support.scenes import Gate, break_main, premerge_comment, wait_for_comment, wait_for_state

pytestmark = pytest.mark.imitation

HOOKS = {"forge.webhook_secret": Secret("hook"), "forge.bots": ["checks[bot]"]}


def deliver(daemon, github, event, payload):
    body = json.dumps({**payload, "repository": {"full_name": github.repository}}).encode()
    digest = hmac.new(b"hook", body, hashlib.sha256).hexdigest()
    return daemon.request("POST", "/hooks/github", body, {
        "Content-Type": "application/json", "X-GitHub-Event": event, "X-GitHub-Delivery": digest,
        "X-Hub-Signature-256": f"sha256={digest}"}).json()["report"]


def bot_comments(daemon, github, number, text, written):
    """Returns the report, once it is read."""
    bot, when = {"login": "checks[bot]"}, iso_time(written)
    return daemon.wait_for_report(deliver(daemon, github, "issue_comment", {
        "action": "created", "sender": bot, "issue": {"number": number, "pull_request": {}},
        "comment": {"id": 1, "user": bot, "body": text, "created_at": when, "updated_at": when}}))


def test_twenty_builders_make_one_case_and_one_comment(project, github, serve):
    older = project.good
    project.pad(2)
    breakage = break_main(project, github)
    later = project.pad(2)
    daemon = serve(github.settings())
    builders = [f"builder-{i}" for i in range(20)]

    def report(i):
        return daemon.report(breakage.report.replace("/lit/", f"/worker{i}/"), builder=builders[i],
                             good=[breakage.good, older][i % 2],
                             bad=[breakage.bad, later, breakage.culprit][i % 3])

    # Half of them come before the answer, and half after it.
    reports = [report(i) for i in range(10)]
    wait_for_comment(daemon, github, 7)
    reports += [report(i) for i in range(10, 20)]
    cases = [daemon.wait_for_report(number)["cases"] for number in reports]
    case, = daemon.cases()
    assert cases == 20 * [[case["id"]]]
    assert (case["culprit"], case["builders"]) == (breakage.culprit, builders)
    wait_for_state(daemon, case["id"], "posted")
    assert len(github.comments()) == len(github.asked("POST")) == 1


def test_the_same_failure_after_a_fix_is_another_case(project, github, serve):
    first = break_main(project, github, 7)
    daemon = serve(github.settings())
    old = first.send(daemon)
    wait_for_comment(daemon, github, 7, "Advice: revert")
    project.revert(first.culprit)
    wait_for_comment(daemon, github, 7, "Verdict: fixed")
    assert first.send(daemon, builder="slow") == old
    second = break_main(project, github, 8, part="b")
    new = second.send(daemon)
    assert daemon.wait_for_case(new)["culprit"] == second.culprit
    wait_for_comment(daemon, github, 8, "Advice: revert")
    assert [case["id"] for case in daemon.cases("open")] == [new]
    wait_for_comment(daemon, github, 7, "Verdict: fixed")


def test_a_failure_is_tried_with_the_settings_of_each_builder_until_it_shows(project, serve):
    project.commit({"CMakeLists.txt": CMAKE_LISTS.replace("add_custom_command", """\
file(CONFIGURE OUTPUT flavour.sh CONTENT "flavour=${FLAVOUR}\\n")
list(INSERT parts 1 ${CMAKE_BINARY_DIR}/flavour.sh)
add_custom_command""")})
    text = project.lit_report(project.pull_request(1, {"lib/a.sh": BUG}))
    good, culprit = project.head, project.commit({"lib/a.sh": f'[ "$flavour" != odd ] || {BUG}'})
    daemon = serve({"builder": [{"match": ["odd-*"], "cmake_args": ["-DFLAVOUR=odd"]},
                                {"match": ["even-*"], "cmake_args": ["-DFLAVOUR=even"]}]})
    sent = {"good": good, "bad": culprit}
    unmapped = daemon.triage(text, builder="unmapped", **sent)
    assert unmapped["verdict"] == "not-reproduced"
    # The last two come while the case runs again for the first.
    for builder in ("even-x86", "even-arm"):
        daemon.report(text, builder=builder, **sent)
    case = daemon.triage(text, builder="odd-x86", **sent)
    assert (case["id"], case["verdict"], case["culprit"]) == (unmapped["id"], "regression", culprit)
    assert daemon.log.count("investigating") == 3


def test_a_crash_file_is_reduced(serve):
    daemon = serve()
    sent = daemon.post("crashes", FLUSH_TEST, name="crash.ll",
                       command="llc -mtriple=i386 -mattr=-sse2 @@")
    case, = daemon.wait_for_report(sent.json()["report"])["cases"]
    assert daemon.wait_for_case(case)["state"] == "done"
    reproducer = daemon.request("GET", f"cases/{case}/reproducer").text
    assert "call void @llvm.x86.sse2.clflush" in reproducer and "add i32" not in reproducer


def test_post_commit_goes_first_and_a_newer_push_closes_a_case(project, github, serve):
    gate = Gate(project)
    base = project.commit({COUNT_PATH: COUNT_TEST})
    heads = {number: project.pull_request(number, {f"lib/{part}.sh": BUG})
             for number, part in ((20, "b"), (21, "c"))}
    text = premerge_comment(project.lit_report(heads[20]))
    first = break_main(project, github, 7)
    second = break_main(project, github, 8, COUNT_BUG, "b")
    for number, head in heads.items():
        github.open(number, head)
    daemon = serve({**github.settings(), **HOOKS})

    gate.shut()
    first.send(daemon)
    daemon.wait_until(gate.is_reached, "the first case ran")
    (moot,), (premerge,) = [
        daemon.wait_for_report(daemon.report(text, pull_request=number, good=base))["cases"]
        for number in heads]
    cases = daemon.wait_for_report(daemon.report(second.report, good=first.good, bad=second.bad))
    post_commit = max(cases["cases"])
    assert post_commit > premerge

    github.open(20, project.pull_request(20, {"lib/b.sh": "b=1\n"}, base))
    deliver(daemon, github, "pull_request",
            {"action": "synchronize", "number": 20, "pull_request": github.pulls[20]})
    assert daemon.wait_for_case(moot, lambda case: not case["open"])["why_closed"]
    gate.open()
    assert daemon.wait_for_case(premerge)["verdict"] == "own-change"
    assert daemon.case(post_commit)["probes"][-1]["id"] < daemon.case(premerge)["probes"][0]["id"]
    wait_for_comment(daemon, github, 21, "Verdict: own-change")
    assert not daemon.case(moot)["probes"] and not github.comments(20)


def test_a_premerge_report_older_than_the_head_is_dropped(project, github, serve):
    old = project.pull_request(20, {"lib/a.sh": BUG})
    text = premerge_comment(project.lit_report(old))
    new = project.pull_request(20, {"lib/b.sh": "b=1\n"}, old)
    github.open(20, old, new)
    daemon = serve({**github.settings(), **HOOKS})

    for stale in (bot_comments(daemon, github, 20, text, time.time() - 3600),
                  daemon.wait_for_report(daemon.report(text, pull_request=20, bad=old))):
        assert (stale["state"], stale["cases"]) == ("dropped", [])
        assert "head" in stale["note"]
    case, = bot_comments(daemon, github, 20, text, time.time() + 1)["cases"]
    assert daemon.case(case)["bad"] == new
    wait_for_comment(daemon, github, 20, "Verdict: own-change")
