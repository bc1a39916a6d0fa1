"""Which failures go to a fleet, and what is said when it cannot be used."""

import json
import subprocess

import pytest

from support.daemon import Daemon, Secret
from support.fleet import CRASH, MESSAGE, PASSWORD, REPORT, TEST, USER
from support.project import FLUSH_PATH
from support.rig import CANCELLED, answer_of, notes_of

ONLY_THERE = f"#ifdef OTHER_HARDWARE\n{CRASH}\n#endif"


def test_doctor_checks_each_probe_builder(rig):
    builders = [{"match": [name], "probe_builder": name} for name in ("probe", "absent")]
    command = rig.command("doctor", settings={"builder": builders})[:-4]
    checks = {check["name"]: check["text"] for check in json.loads(
        subprocess.run(command, capture_output=True).stdout)["checks"]}
    assert checks["probe builder probe"] == "3 idle workers"
    assert "has no builder 'absent'" in checks["probe builder absent"]


@pytest.mark.parametrize("words, settings, why", [
    (["--input", FLUSH_PATH], {}, "a fleet runs only what the repository holds"),
    ([], {"build.remote_cache": "redis://:word@127.0.0.1"}, "a Redis URL without a password"),
    ([], {"buildbot.user": USER}, "buildbot.user and buildbot.password go together"),
    ([], {"builder": [{"match": ["*"], "fleet_only": True}]}, "needs builder.probe_builder")],
    ids=["input", "cache", "user", "only"])
def test_bad_usage_is_explained(rig, words, settings, why):
    rig.history(0, 0)
    command = rig.command("bisect", *(words or ["--lit-test", TEST]), "--probe-builder", "probe",
                          settings=settings)
    done = subprocess.run(command, capture_output=True, text=True, cwd=rig.project.path)
    assert done.returncode == 2 and why in done.stderr
    assert not rig.requests()


def locked(**more):
    return {"builder": [{"match": ["*"], "probe_builder": "probe-locked"}],
            "buildbot.force_scheduler": "locked",
            **{f"buildbot.{key}": value for key, value in more.items()}}


def test_a_master_that_refuses_leaves_the_verdict_and_says_what_to_force(rig):
    culprit = rig.history(0, 0, ONLY_THERE)
    (rig.folder / "wrong").write_text("wrong")
    for settings, why in [
            ({}, "no probe builder is configured"),
            (locked(), "does not let an anonymous user force builds")]:
        finding = rig.triage(settings=settings)
        assert finding["verdict"] == "not-reproduced"
        assert why in notes_of(finding)
        assert f"force a clean build of {culprit}" in notes_of(finding)
        assert rig.project.good in notes_of(finding)
    for settings, why in [
            (locked(user=USER, password={"file": "wrong"}), "does not accept buildbot.password"),
            (locked(force_scheduler="absent"), "has no force scheduler 'absent'"),
            (locked(force_scheduler="culprit"), "has no builder 'probe-locked'")]:
        finding = rig.bisect("probe-locked", settings=settings)
        assert finding["verdict"] == "inconclusive"
        assert why in notes_of(finding)
        assert f"force a clean build of {culprit}" in notes_of(finding)
    assert not rig.requests()


def test_a_fleet_that_cannot_build_bad_leaves_the_verdict_too(rig):
    culprit = rig.history(0, 0, "#ifdef OTHER_HARDWARE\n#error not here\n#endif")
    finding = rig.triage(settings={"builder": [{"match": ["*"], "probe_builder": "probe"}]})
    assert finding["verdict"] == "not-reproduced"
    assert "does not build" in notes_of(finding)
    assert f"force a clean build of {culprit}" in notes_of(finding)


def test_a_pull_request_never_goes_to_the_fleet(rig):
    rig.history(0, 0, ONLY_THERE)
    finding = rig.triage("--probe-builder", "probe",
                         report="<!--PREMERGE ADVISOR COMMENT: Linux-->\n" + REPORT)
    assert finding["verdict"] == "not-reproduced"
    assert "never sent to the fleet" in notes_of(finding)
    assert not rig.requests()


def test_what_passes_here_is_found_on_the_fleet(rig):
    culprit = rig.history(0, 0, ONLY_THERE)
    (rig.folder / "password").write_text(PASSWORD)
    finding = rig.triage(settings=locked(user=USER, password={"file": "password"}))
    assert answer_of(finding) == ["regression", culprit, "parent", "revert"]
    assert "passes 60 of 60 runs here" in notes_of(finding)
    assert finding["revert_patch"] and not finding["reproducer"]


def test_a_finding_of_the_fleet_gets_a_reproducer_if_it_fails_here_too(rig):
    culprit = rig.history(0, 1)
    finding = rig.triage("--probe-builder", "probe")
    assert (finding["culprit"], finding["probe_builder"]) == (culprit, "probe")
    assert finding["reproducer"]


def test_the_daemon_sends_it_there_too(rig):
    culprit = rig.history(0, 0, ONLY_THERE)
    settings = locked(user=USER, password=Secret(PASSWORD), url=rig.master.url,
                      builders=["llvm-*"])
    settings["builder"][0]["match"] = ["llvm-ppc*"]
    daemon = Daemon(rig.folder / "daemon", rig.project.path, settings)
    rig.started.append(daemon)
    case = daemon.start().triage(REPORT, builder="llvm-ppc64le", good=rig.project.good, bad=culprit)
    assert (case["verdict"], case["culprit"]) == ("regression", culprit)
    assert case["findings"][0]["probe_builder"] == "probe-locked"
    logs = [daemon.request("GET", f"cases/{case['id']}/probes/{probe['id']}/log").text
            for probe in case["probes"]]
    assert any("On the worker w" in log and MESSAGE in log for log in logs)
    signs = {probe["label"]: probe["sign"] for probe in case["probes"] if probe["clean"]}
    assert (signs[culprit[:12]], signs[culprit[:12] + " on probe-locked"]) == ("passes", "fails")
    assert PASSWORD not in daemon.log + json.dumps(case)
    daemon.stop()


def test_cancelling_a_case_cancels_its_forced_builds(rig):
    culprit = rig.history(0, 0)
    daemon = Daemon(rig.folder / "daemon", rig.project.path, {
        "buildbot.url": rig.master.url, "buildbot.builders": ["llvm-*"],
        "builder": [{"match": ["*"], "probe_builder": "probe", "fleet_only": True}]})
    rig.started.append(daemon)
    (rig.gate / "shut").touch()
    daemon.start().report(REPORT, good=rig.project.good, bad=culprit, builder="llvm-ppc64le")
    daemon.wait_until(lambda: list(rig.gate.glob("*.waits")), "a probe ran")
    daemon.post("cases/1/cancel").json()
    daemon.wait_until(lambda: {probe["results"] for probe in rig.requests()} == {CANCELLED},
                      "its probes were cancelled")
    rig.open_gate()
    daemon.post("cases/1/retry").json()
    assert daemon.wait_for_case(1)["culprit"] == culprit
    assert "begun anew" not in notes_of(daemon.case(1)["findings"][0])
    daemon.stop()
