"""Probing on a real master with three workers and a real Redis."""

import json
import re
import shutil
import signal
import subprocess

import pytest

from support.buildbot import Buildbot
from support.daemon import CULPRIT, Daemon, Secret, toml
from support.fleet import (CRASH, MESSAGE, PASSWORD, REPORT, TEST, TEST_TEXT, USER, CProject, Redis,
                           part, probing)
from support.project import FLUSH_PATH
from support.service import Service, free_port, request, wait_until

WARNINGS, CANCELLED = 1, 6
ONLY_THERE = f"#ifdef OTHER_HARDWARE\n{CRASH}\n#endif"


class Rig:
    """One master for all tests. Each has a branch of its own, and sees only its own requests."""

    def __init__(self, folder):
        self.project = CProject(folder / "project")
        self.redis = Redis(folder)
        self.gate = folder / "gate"
        self.master = Buildbot(folder / "buildbot",
                               probing(self.project.path, self.redis.url, self.gate), 3)

    def begin(self, folder):
        self.folder = folder
        self.started = []
        self.gate.mkdir()
        self.project.git("checkout", "--quiet", "-b", folder.name, self.project.good)
        if not self.redis.running:
            self.redis.start()
        for name, worker in self.master.workers.items():
            if not worker.running:
                self.master.start_worker(name)
        wait_until(lambda: all(each["connected_to"] for each in self.master.get("workers")))
        self.earlier = len(self.master.get("buildrequests"))

    def end(self):
        for service in self.started:
            service.kill()
            print(service.log)
        shutil.rmtree(self.gate)
        wait_until(lambda: not self.master.get("buildrequests?complete=false"), "an idle master")

    def history(self, before, after, body=CRASH):
        self.project.pad(before)
        culprit = self.project.commit(part("a", body))
        self.project.pad(after)
        return culprit

    def even_history(self):
        """Twelve commits that all change one file, so that no ranking can tell the culprit.

        Its revert has a conflict, so only their own trees can.
        """
        self.project.pad(4)
        culprit = self.project.commit(part("d", "fail();"))
        self.project.pad(7, "fail();")
        return culprit

    def requests(self):
        found = self.master.get("buildrequests?order=buildrequestid&property=*")[self.earlier:]
        return [{**each, **{name.removeprefix("culprit_"): value
                            for name, (value, _) in each["properties"].items()}} for each in found]

    def command(self, *words, settings=None, state="state"):
        settings = {"buildbot.url": self.master.url, "buildbot.patience_seconds": 30,
                    "build.ccache_dir": self.folder / state / "objects", **(settings or {})}
        config = self.folder / "culprit.toml"
        config.write_text("".join(f"{key} = {toml(value)}\n" for key, value in settings.items()))
        return [CULPRIT, *words, "--config", config, "--state-dir", self.folder / state, "--json",
                "--repo", self.project.path, "--good", self.project.good, "--bad", "HEAD"]

    def run(self, *words, **options):
        done = subprocess.run(self.command(*words, **options), capture_output=True, text=True)
        print(done.stderr, done.stdout)
        assert done.returncode == 0
        return json.loads(done.stdout)

    def bisect(self, builder="probe", **options):
        return self.run("bisect", "--lit-test", TEST, "--probe-builder", builder, **options)

    def triage(self, *more, report=REPORT, **options):
        (self.folder / "report.txt").write_text(report)
        return self.run("triage", self.folder / "report.txt", *more, **options)

    def bisect_behind(self):
        service = Service(self.folder / f"culprit{len(self.started)}.log")
        service.spawn(self.command("bisect", "--lit-test", TEST, "--probe-builder", "probe"))
        self.started.append(service)
        return service

    def hold_first_round(self):
        """Lets the probe of bad through, and returns once all three workers wait in the next."""
        (self.gate / "shut").touch()
        (self.gate / "next").touch()
        culprit = self.bisect_behind()
        culprit.wait_until(lambda: len(list(self.gate.glob("*.waits"))) == 3, "three probes ran")
        return culprit

    def open_gate(self):
        (self.gate / "shut").unlink()

    def builds_of(self, probe):
        return self.master.get(
            f"buildrequests/{probe['buildrequestid']}/builds?order=number&property=workername")

    def worker_of(self, probe):
        return self.builds_of(probe)[-1]["properties"]["workername"][0]


def result_of(service):
    wait_until(lambda: not service.running, "Culprit to end")
    assert service.process.returncode == 0
    return json.loads(service.log.splitlines()[-1])


def notes_of(finding):
    return "\n".join(finding["notes"])


def answer_of(finding):
    return [finding[key] for key in ("verdict", "culprit", "evidence", "advice")]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("fleet"))
    try:
        rig.master.start()
        yield rig
    finally:
        rig.master.close()
        rig.redis.stop()


@pytest.fixture
def rig(servers, tmp_path):
    servers.begin(tmp_path)
    yield servers
    servers.end()


def test_three_workers_take_fewer_rounds_than_one_and_share_their_objects(rig):
    culprit = rig.even_history()
    three = rig.bisect()
    assert answer_of(three) == ["regression", culprit, "parent", "fix-forward"]
    assert MESSAGE in three["signature"]
    assert three["probe_builder"] == "probe"
    assert re.search(r"remote cache had [1-9]\d* hit", notes_of(three))
    assert "failed" not in notes_of(three)
    assert {rig.worker_of(probe) for probe in rig.requests() if probe["results"] == 0} == \
        set(rig.master.workers)
    assert not (rig.folder / "state/trees").exists()
    assert not list((rig.folder / "state/fleet").iterdir())

    one = rig.bisect("probe-alone")
    assert answer_of(one) == answer_of(three)
    assert one["rounds"] == one["builds"]
    assert three["rounds"] < one["rounds"]


def test_a_worker_that_is_killed_during_a_probe_changes_nothing(rig):
    culprit = rig.even_history()
    running = rig.hold_first_round()
    # Of the commits from the culprit on, no answer can make the earliest useless.
    later = rig.project.git("rev-list", "--reverse", f"{culprit}^..HEAD").split()
    victim = min((probe for probe in rig.requests()[1:] if probe["commit"] in later),
                 key=lambda probe: later.index(probe["commit"]))
    rig.master.workers[rig.worker_of(victim)].kill()
    wait_until(lambda: rig.builds_of(victim)[0]["complete"], "the master to miss the worker")
    rig.open_gate()
    finding = result_of(running)
    assert answer_of(finding) == ["regression", culprit, "parent", "fix-forward"]
    assert "begun anew 1 time" in notes_of(finding)


def test_a_restart_finds_its_probes_again_and_cancels_the_useless(rig):
    culprit = rig.history(0, 5)
    rig.hold_first_round().kill()
    out = rig.requests()[1:]
    again = rig.bisect_behind()
    again.wait_until(lambda: "resuming after 1 probe, with 3 on the fleet" in again.log)

    commits = rig.project.git("rev-list", "--reverse", f"{culprit}^..HEAD^").split()
    first, *later = sorted((probe for probe in out if probe["commit"] in commits),
                           key=lambda probe: commits.index(probe["commit"]))
    assert later
    (rig.gate / rig.worker_of(first)).touch()
    useless = {probe["key"] for probe in later}
    again.wait_until(lambda: useless <= {probe["key"] for probe in rig.requests()
                                         if probe["results"] == CANCELLED}, "it cancelled")
    rig.open_gate()
    assert answer_of(result_of(again)) == ["regression", culprit, "parent", "revert"]
    asked = [tuple(probe[name] for name in ("commit", "reverts", "clean", "whole", "runs"))
             for probe in rig.requests()]
    assert [asked.count(each) for each in asked[:4]] == [1] * 4


def test_a_cancelled_build_is_sent_again_and_a_dead_cache_only_slows(rig):
    culprit = rig.history(0, 0, 'puts("in no cache"); ' + CRASH)
    rig.redis.stop()
    (rig.gate / "shut").touch()
    running = rig.bisect_behind()
    running.wait_until(lambda: list(rig.gate.glob("*.waits")), "a probe ran")
    rig.master.call(f"buildrequests/{rig.requests()[0]['buildrequestid']}", "cancel")
    running.wait_until(lambda: "its build was cancelled" in running.log)
    rig.open_gate()
    finding = result_of(running)
    assert answer_of(finding) == ["regression", culprit, "parent", "revert"]
    assert "begun anew 1 time" in notes_of(finding)
    assert "The remote cache failed" in notes_of(finding)


def test_local_builds_use_the_remote_cache_and_report_its_death(rig):
    culprit = rig.history(0, 0)

    def bisect(state):
        return rig.run("bisect", "--lit-test", TEST, "--quick", state=state,
                       settings={"build.remote_cache": rig.redis.url})
    assert "remote cache" not in notes_of(bisect("first"))
    assert "The remote cache had" in notes_of(bisect("second"))
    rig.redis.stop()
    finding = bisect("third")
    assert finding["culprit"] == culprit
    assert "The remote cache failed" in notes_of(finding)


def test_a_checkout_that_keeps_failing_is_no_verdict(rig):
    rig.history(0, 0)
    finding = rig.bisect("probe-astray", settings={"buildbot.patience_seconds": 5})
    assert answer_of(finding) == ["infrastructure", None, None, "none"]
    assert "in 4 tries" in finding["reason"] and "git fetch failed" in finding["reason"]
    assert len(rig.requests()) == 4


def test_a_fleet_without_workers_is_no_verdict(rig):
    rig.history(0, 0)
    rig.master.workers["w1"].stop(signal.SIGKILL)
    wait_until(lambda: not rig.master.get("workers/w1")[0]["connected_to"])
    finding = rig.bisect("probe-alone", settings={"buildbot.patience_seconds": 0.5})
    assert finding["verdict"] == "infrastructure"
    assert "no worker of the builder probe-alone is connected" in finding["reason"]
    assert [probe["results"] for probe in rig.requests()] == [CANCELLED]


def test_doctor_checks_each_probe_builder(rig):
    builders = [{"match": [name], "probe_builder": name} for name in ("probe", "absent")]
    command = rig.command("doctor", settings={"builder": builders})[:-4]
    checks = {check["name"]: check["text"] for check in json.loads(
        subprocess.run(command, capture_output=True).stdout)["checks"]}
    assert checks["probe builder probe"] == "3 idle workers"
    assert "has no builder 'absent'" in checks["probe builder absent"]


def test_a_master_that_is_down_is_no_verdict(rig):
    rig.history(0, 0)
    finding = rig.bisect(settings={"buildbot.url": f"http://127.0.0.1:{free_port()}",
                                   "buildbot.patience_seconds": 0.5})
    assert finding["verdict"] == "infrastructure"
    assert "no reply from" in finding["reason"]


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


def test_reverts_and_pinned_tests_give_the_worker_the_same_tree(rig):
    """The culprit and its parent do not build, so only a revert that needs merging settles it."""
    project = rig.project
    project.commit(part("b", "does not compile"))
    culprit = project.commit({**part("a", CRASH), FLUSH_PATH: TEST_TEXT + "; More.\n",
                              "docs/notes.md": "New.\n", "lib/é $(x).txt": "New.\n"})
    project.commit({**part("b"), **part("a", CRASH, "int later;")})
    finding = rig.bisect()
    assert answer_of(finding) == ["regression", culprit, "revert", "revert"]
    assert any(probe["results"] == WARNINGS for probe in rig.requests())
    others = [probe["other"] for probe in finding["probes"] if probe["other"]]
    assert others and all(other.startswith("does not build: ") for other in others)
    assert any(probe["pinned"] == FLUSH_PATH and probe["undone"] == "a.c\nlib/é $(x).txt"
               for probe in rig.requests())


@pytest.mark.parametrize("text, why", [
    ("; REQUIRES: other-hardware\n" + TEST_TEXT, "unsupported on the worker"),
    ("; XFAIL: *\n" + TEST_TEXT + "; CHECK: absent\n", "marked XFAIL"),
    (None, "lacks the test")], ids=["unsupported", "xfail", "absent"])
def test_a_test_that_does_not_run_is_not_a_pass(rig, text, why):
    rig.project.commit({FLUSH_PATH: text})
    finding = rig.bisect()
    assert finding["verdict"] == "inconclusive"
    assert why in finding["reason"]


def test_a_stale_build_shows_on_a_worker(rig):
    rig.project.commit({"table.txt": "#define TABLE 2\n",
                        **part("a", f"if (TABLE != 2) {{ {CRASH} }}")})
    assert rig.bisect()["verdict"] == "stale-build"


def test_an_output_that_does_not_compile_is_bisected(rig):
    culprit = rig.history(0, 0, "does not compile")
    finding = rig.run("bisect", "--build-output", "CMakeFiles/llc.dir/a.c.o", "--probe-builder",
                      "probe")
    assert answer_of(finding) == ["regression", culprit, "parent", "revert"]


def test_the_master_refuses_properties_that_are_not_names(rig):
    url = f"{rig.master.url}/api/v2/forceschedulers/culprit"
    for name, value in [("commit", "main"), ("commit", rig.project.good + "\n"),
                        ("test", "test/../../x.ll"), ("test", "/x.ll"), ("targets", "llc -C x"),
                        ("reverts", "--help"), ("runs", "99999")]:
        forced = {"culprit_commit": rig.project.good, f"culprit_{name}": value}
        reply = request("POST", url, {"jsonrpc": "2.0", "id": 1, "method": "force",
                                      "params": forced})
        assert reply.status == 400 and f"culprit_{name}" in reply.text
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
    assert PASSWORD not in daemon.log + json.dumps(case)
    daemon.stop()
