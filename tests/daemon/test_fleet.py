"""Probing on a fleet: its rounds, what a worker's log shows, and the faults that it outlasts."""

import contextlib
import http.server
import re
import shutil
import signal
import threading

import pytest

from support.fleet import CRASH, MESSAGE, TEST, TEST_TEXT, part
from support.project import FLUSH_PATH
from support.rig import CANCELLED, FAILURE, WARNINGS, answer_of, notes_of, result_of
from support.service import free_port, request, wait_until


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


def fails_on(*workers):
    known = " ".join(workers)
    return f'if (__builtin_strstr("{known}", getenv("WORKER"))) {{ {CRASH} }}'


def begin_with_bad_on(rig, name):
    """The other workers connect while bad is built."""
    others = [other for other in rig.master.workers if other != name]
    for other in others:
        rig.master.workers[other].kill()
    wait_until(lambda: sum(bool(each["connected_to"]) for each in rig.master.get("workers")) == 1)
    (rig.gate / "shut").touch()
    running = rig.bisect_behind()
    running.wait_until(lambda: list(rig.gate.glob("*.waits")), "a probe ran")
    rig.master.start_workers()
    return running


@contextlib.contextmanager
def paused(rig, *workers):
    for worker in workers:
        rig.master.call(f"workers/{worker}", "pause")
    try:
        yield
    finally:
        for worker in workers:
            rig.master.call(f"workers/{worker}", "unpause")


def test_a_fault_of_one_worker_is_not_blamed_on_a_commit(rig):
    rig.project.commit(part("b", fails_on("w1")))
    rig.project.pad()
    rig.good = rig.project.head
    innocent = rig.project.pad()
    running = begin_with_bad_on(rig, "w1")
    with paused(rig, "w1"):  # so that good is probed elsewhere, and passes
        rig.open_gate()
        running.wait_until(lambda: "has not shown the failure" in running.log, "it doubted")
    finding = result_of(running)
    assert finding["verdict"] == "preexisting" and finding["culprit"] != innocent


def test_a_failure_that_one_worker_cannot_show_is_bisected_on_the_others(rig):
    rig.project.pad(2)
    culprit = rig.project.commit(part("d", fails_on("w1", "w2")))
    rig.project.pad(3, fails_on("w1", "w2"))
    running = begin_with_bad_on(rig, "w1")
    # Only w3 gets the search's probes, and the second search has to wait for the others.
    with paused(rig, "w1", "w2"):
        rig.open_gate()
        running.wait_until(lambda: "that shows the failure is connected" in running.log,
                           "it had barred w3")
        running.kill()
    finding = rig.bisect()
    assert [probe["worker"] for probe in rig.requests()].count("w3") == 1
    assert answer_of(finding)[:3] == ["regression", culprit, "parent"]
    assert "could not be shown on w3, whose" in notes_of(finding)


def test_a_broken_worker_gets_no_second_try(rig):
    culprit = rig.even_history()
    broken = rig.master.folder / "w3/probe/source"
    shutil.rmtree(broken, ignore_errors=True)
    broken.parent.mkdir(exist_ok=True)
    broken.touch()
    try:
        assert answer_of(rig.bisect()) == ["regression", culprit, "parent", "fix-forward"]
    finally:
        broken.unlink()
    assert [probe["results"] for probe in rig.requests()].count(FAILURE) == 1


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
    asked = [tuple(probe[name] for name in ("commit", "reverts", "clean", "whole", "runs",
                                            "worker"))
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


def test_a_master_that_takes_no_order_is_no_verdict(rig):
    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            reply = request("GET", rig.master.url + self.path)
            self.send_response(reply.status)
            self.end_headers()
            self.wfile.write(reply.body)

        def do_POST(self):
            self.send_error(504)

    rig.history(0, 0)
    with http.server.HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        running = rig.bisect_behind({"buildbot.url": f"http://127.0.0.1:{proxy.server_port}",
                                     "buildbot.patience_seconds": 3})
        assert result_of(running)["verdict"] == "infrastructure"
        proxy.shutdown()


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


def test_a_master_that_is_down_is_no_verdict(rig):
    rig.history(0, 0)
    finding = rig.bisect(settings={"buildbot.url": f"http://127.0.0.1:{free_port()}",
                                   "buildbot.patience_seconds": 0.5})
    assert finding["verdict"] == "infrastructure"
    assert "no reply from" in finding["reason"]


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
    assert any(probe["pinned"].split("\n")[0] == FLUSH_PATH
               and probe["undone"] == "a.c\nlib/é $(x).txt" for probe in rig.requests())


def test_a_pinned_test_brings_the_folder_that_it_names(rig):
    inputs = FLUSH_PATH.rpartition("/")[0] + "/Inputs"
    rig.project.commit({FLUSH_PATH: None, f"{inputs}/old.txt": "Old.\n"})
    rig.good = rig.project.head
    related = rig.project.commit(part("a", CRASH))
    culprit = rig.project.commit({FLUSH_PATH: TEST_TEXT.replace("llc", "llc -I %S/Inputs"),
                                  f"{inputs}/old.txt": None, f"{inputs}/new.txt": "New.\n"})
    finding = rig.bisect()
    assert [finding[key] for key in ("verdict", "culprit", "related")] == \
        ["collision", culprit, related]


@pytest.mark.parametrize("text, why", [
    ("; REQUIRES: other-hardware\n" + TEST_TEXT, "unsupported on the worker"),
    ("; XFAIL: *\n" + TEST_TEXT + "; CHECK: absent\n", "marked XFAIL"),
    (None, "lacks the test")], ids=["unsupported", "xfail", "absent"])
def test_a_test_that_does_not_run_is_not_a_pass(rig, text, why):
    rig.project.commit({FLUSH_PATH: text})
    finding = rig.bisect()
    assert finding["verdict"] == "inconclusive"
    assert why in finding["reason"]


def test_a_mismatch_of_another_run_line_is_another_failure(rig):
    """Both RUN lines share one check, so only their own text tells the two failures apart."""
    rig.project.commit({FLUSH_PATH: "; RUN: env FIRST=1 llc < %s \\\n; RUN: | FileCheck %s\n"
                                    + TEST_TEXT})
    earlier = rig.project.commit(part("a", 'if (!getenv("FIRST")) { puts("wrong"); exit(0); }'))
    rig.project.commit(part("b", 'puts("wrong"); exit(0);'))
    finding = rig.bisect()
    assert finding["culprit"] != earlier
    probe = next(probe for probe in finding["probes"]
                 if probe["commit"] == earlier and not probe["reverts"])
    assert probe["failures"] == 0 and "mismatch" in probe["other"]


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
