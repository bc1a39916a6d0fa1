"""What the daemon makes of the builds on a real Buildbot."""

import json
import subprocess

import pytest

from support.buildbot import checking
from support.daemon import CULPRIT, Secret
from support.project import BUG, COUNT_BUG, COUNT_PATH, COUNT_TEST
from support.scenes import Gate, wait_for_comment
from support.service import free_port

pytestmark = pytest.mark.imitation


def culprits(daemon, count):
    def ended():
        cases = daemon.cases()
        return len(cases) >= count and all(case["verdict"] and case["state"] != "running"
                                           for case in cases)
    daemon.wait_until(ended, f"{count} cases had run")
    return [case["culprit"] for case in daemon.cases()]


def test_a_red_builder_gets_a_case_for_each_new_failure_even_after_downtime(
        project, github, start_buildbot, serve):
    good = project.commit({COUNT_PATH: COUNT_TEST})
    buildbot = start_buildbot(checking(project.path, project.check_script))
    buildbot.build(good)
    first = github.merged(1, project.commit({"lib/a.sh": BUG}))
    buildbot.build(first, project.pad())
    daemon = serve({"buildbot.url": buildbot.url, **github.settings()})
    assert culprits(daemon, 1) == [first]
    wait_for_comment(daemon, github, 1, "Advice: revert")

    # The second breakage comes while nobody watches, and the first one lasts.
    daemon.stop()
    still_red = github.merged(2, project.pad())
    buildbot.build(still_red)
    second = github.merged(3, project.commit({"lib/b.sh": COUNT_BUG}))
    buildbot.build(second, project.pad())
    buildbot.build(project.pad())
    daemon.start()
    assert culprits(daemon, 2) == [first, second]
    old, new = [daemon.case(case["id"]) for case in daemon.cases()]
    assert (old["tests"], new["tests"]) == (["CodeGen/X86/flush.ll"], ["CodeGen/X86/count.ll"])
    assert new["good"] == still_red
    assert "flush.ll" not in wait_for_comment(daemon, github, 3, "count.ll")["body"]

    # One fix leaves the builder red, and closes one case.
    buildbot.build(project.revert(first))
    daemon.wait_for_case(old["id"], lambda case: not case["open"])
    wait_for_comment(daemon, github, 1, "Verdict: fixed")
    assert [case["id"] for case in daemon.cases("open")] == [new["id"]]
    assert len(daemon.cases()) == 2


def test_a_green_build_makes_a_case_moot(project, github, start_buildbot, serve):
    buildbot = start_buildbot(checking(project.path, project.check_script))
    gate = Gate(project)
    buildbot.build(project.head)
    buildbot.build(github.merged(1, project.commit({"lib/a.sh": BUG})))
    gate.shut()
    daemon = serve({"buildbot.url": buildbot.url, **github.settings()})
    daemon.wait_until(gate.is_reached, "the case ran")
    buildbot.build(project.commit({"lib/a.sh": "", "lib/d.sh": ""}))
    moot = daemon.wait_for_case(1, lambda case: not case["open"] and case["state"] != "running")
    assert "llc-x86 passes" in moot["why_closed"]

    # What broke and was mended while the daemon was down makes no case at all.
    daemon.stop()
    buildbot.build(github.merged(2, project.commit({"lib/b.sh": BUG})))
    buildbot.build(project.revert("HEAD"))
    lasting = github.merged(3, project.commit({"lib/c.sh": BUG}))
    buildbot.build(lasting)
    daemon.start()
    assert [wait_for_comment(daemon, github, 3, lasting[:10])] == github.comments()
    assert len(daemon.cases()) == 2


def test_a_push_is_heeded_without_polling(project, start_buildbot, serve):
    port = free_port()
    buildbot = start_buildbot(checking(project.path, project.check_script, ["llc", "other"]) + f"""
c['services'].append(reporters.HttpStatusPush(
    serverUrl='http://127.0.0.1:{port}/hooks/buildbot', headers={{'Authorization': 'Bearer p'}}))
""")
    daemon = serve({"daemon.listen": f"127.0.0.1:{port}", "daemon.poll_seconds": 3600,
                    "buildbot.url": buildbot.url, "buildbot.push_token": Secret("p"),
                    "buildbot.builders": ["ll*"]})
    buildbot.build(project.good)
    culprit = project.commit({"lib/a.sh": BUG})
    buildbot.build(culprit, project.pad())
    assert culprits(daemon, 1) == [culprit]
    assert daemon.cases()[0]["builders"] == ["llc"]


def test_a_link_in_a_report_is_followed_to_this_master_only(project, github, start_buildbot, serve):
    buildbot = start_buildbot(checking(project.path, project.check_script))
    buildbot.build(project.good)
    daemon = serve({"buildbot.url": buildbot.url, "daemon.poll_seconds": 3600, **github.settings()})
    culprit = github.merged(1, project.commit({"lib/a.sh": BUG}))
    blamed = github.merged(2, project.pad())
    red, = buildbot.build(culprit, blamed)
    text = project.lit_report()

    elsewhere = daemon.report(text, url=f"{github.url}/#/builders/1/builds/2")
    assert daemon.wait_for_report(elsewhere)["state"] == "dropped"
    assert not github.asked("GET /api/")
    case = daemon.triage(text, url=buildbot.page_of(red), pull_request=2)
    assert (case["good"], case["bad"], case["builders"]) == (project.good, blamed, ["llc-x86"])
    wait_for_comment(daemon, github, 1, "Advice: revert")
    assert culprit[:10] in wait_for_comment(daemon, github, 2, "Not your change")["body"]


def test_an_absent_buildbot_is_a_problem_until_it_is_back(project, start_buildbot, serve):
    buildbot = start_buildbot(checking(project.path, project.check_script))
    buildbot.build(project.good)
    culprit = project.commit({"lib/a.sh": BUG})
    buildbot.build(culprit)
    buildbot.close()
    daemon = serve({"buildbot.url": buildbot.url})
    daemon.wait_until(lambda: buildbot.url in daemon.problems(), "it named the master")
    buildbot.start()
    assert culprits(daemon, 1) == [culprit]
    daemon.wait_until(lambda: not daemon.problems(), "the problem was gone")


def test_triage_takes_the_address_of_a_build(project, start_buildbot, tmp_path):
    def triage(build):
        return subprocess.run([CULPRIT, "triage", buildbot.page_of(build), "--repo", project.path,
                               "--state-dir", tmp_path / "state", "--json"],
                              capture_output=True, text=True)

    buildbot = start_buildbot(checking(project.path, project.check_script))
    green, = buildbot.build(project.good)
    culprit = project.commit({"lib/a.sh": BUG})
    red, = buildbot.build(culprit, project.pad())

    found = triage(red)
    assert found.returncode == 0, found.stderr
    result = json.loads(found.stdout)
    assert (result["verdict"], result["culprit"]) == ("regression", culprit)
    assert triage(green).returncode == 1
    absent = triage({**red, "number": 99})
    assert absent.returncode == 2 and "99" in absent.stderr


def test_the_builders_cmake_options_come_from_its_configure_step(project, start_buildbot, serve):
    lists = (project.path / "CMakeLists.txt").read_text().replace(
        "start a b", "start checks${LLVM_ENABLE_EXPENSIVE_CHECKS} a b")
    good = project.commit({"CMakeLists.txt": lists, "lib/checks.sh": "",
                           "lib/checksON.sh": "checks=1\n"})
    configure = ["cmake", "-G", "Ninja", "-B", "../out", "-DLLVM_ENABLE_EXPENSIVE_CHECKS=ON"]
    buildbot = start_buildbot(checking(project.path, project.check_script, configure=configure))
    buildbot.build(good)
    culprit = project.commit({"lib/a.sh": f'[ -z "$checks" ] || {BUG}'})
    buildbot.build(culprit)
    assert culprits(serve({"buildbot.url": buildbot.url}), 1) == [culprit]
