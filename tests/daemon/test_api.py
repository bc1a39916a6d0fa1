"""The API's routes, who may use them, and `culprit status`."""

import json
import re
import subprocess

import pytest

from support.daemon import CULPRIT, TOKEN, Secret
from support.project import FLUSH_MESSAGE, FLUSH_TEST
from support.scenes import break_main
from support.service import free_port

WRITES = ["reports", "crashes?name=a.ll", "login", "cases/1/retry", "cases/1/cancel",
          "cases/1/post"]


def error_of(reply, status):
    assert reply.status == status, reply.text
    return json.loads(reply.body)["error"]


def status_command(*arguments):
    return subprocess.run([CULPRIT, "status", *arguments], capture_output=True, text=True)


def test_a_case_from_its_report_to_its_closing(project, serve):
    breakage = break_main(project)
    daemon = serve()
    number = breakage.send(daemon, builder="x86 + sse2", url="https://ci.example/#/builds/1?a=b")
    case = daemon.wait_for_case(number)
    expected = {"kind": "post-commit", "state": "done", "open": True, "verdict": "regression",
                "advice": "revert", "evidence": "parent", "culprit": breakage.culprit,
                "subject": "Choose fewer features", "good": breakage.good, "bad": breakage.bad,
                "builders": ["x86 + sse2"], "url": "https://ci.example/#/builds/1?a=b",
                "pull_request": None, "closed": None, "why_closed": None, "merged_into": None}
    listed, = daemon.get("cases")["cases"]
    for one in case, listed:
        assert {key: one[key] for key in expected} == expected
    assert [c["commit"] for c in case["range"]] == [breakage.good, breakage.culprit, breakage.bad]
    assert case["sizes"][-1]["instructions"] < case["sizes"][0]["instructions"]
    assert str(daemon.state_dir) not in json.dumps(case)

    finding, = case["findings"]
    assert finding["culprit"] == breakage.culprit
    reproducer = daemon.request("GET", finding["reproducer"])
    assert reproducer.headers["content-type"] == "text/plain; charset=utf-8"
    assert "clflush" in reproducer.text and len(reproducer.text) < len(FLUSH_TEST)
    assert daemon.request("GET", f"cases/{number}/reproducer").text == reproducer.text
    assert daemon.request("GET", f"cases/{number}/reproducer?finding=2").status == 404
    assert daemon.request("GET", f"cases/{number}/comment").text == case["comment"]
    patch = project.folder / "revert.patch"
    patch.write_bytes(daemon.request("GET", f"cases/{number}/revert.patch").body)
    project.git("apply", "--check", patch)
    failing = next(probe["id"] for probe in case["probes"] if probe["sign"] == "fails")
    assert FLUSH_MESSAGE in daemon.request("GET", f"cases/{number}/probes/{failing}/log").text
    assert daemon.request("GET", f"cases/{number + 1}/probes/{failing}/log").status == 404

    metrics = daemon.request("GET", "/metrics").text.splitlines()
    assert {'culprit_cases{state="done"} 1', 'culprit_verdicts{verdict="regression"} 1',
            'culprit_reports{state="read"} 1', "culprit_open_cases 1"} <= set(metrics)
    assert all(re.fullmatch(r'# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"]+"\})? [\d.e+-]+', line)
               for line in metrics)
    shown = status_command("--config", daemon.config_file).stdout
    assert "1 open case" in shown and f"{breakage.culprit[:12]} Choose fewer features" in shown
    status = json.loads(status_command("--json", "--url", daemon.url + "/").stdout)
    assert status["cases"] == {"done": 1} and status["open"][0]["id"] == number

    assert "no comment to post" in error_of(daemon.post(f"cases/{number}/post"), 409)
    assert daemon.post(f"cases/{number}/cancel").json()["open"] is False
    assert "closed already" in error_of(daemon.post(f"cases/{number}/cancel"), 409)
    assert daemon.cases("open") == [] and len(daemon.cases("closed")) == 1
    assert (status["open_cases"], daemon.get("status")["open_cases"]) == (1, 0)
    assert daemon.post(f"cases/{number}/retry").json()["open"] is True


def test_crash_files_are_reduced_and_cases_are_paged(serve):
    daemon = serve()
    for name in "abc":
        reply = daemon.post("crashes", FLUSH_TEST, name=f"{name}.ll",
                            command="llc -mtriple=i386 -mattr=-sse2 @@")
        assert reply.status == 202
    last, = daemon.wait_for_report(reply.json()["report"])["cases"]
    case = daemon.wait_for_case(last)
    assert (case["kind"], case["state"], case["verdict"]) == ("crash", "done", None)
    assert case["comment"] is None and case["findings"][0]["verdict"] is None
    assert "clflush" in daemon.request("GET", f"cases/{last}/reproducer").text
    assert "clflush" in daemon.request("GET", f"/cases/{last}").text
    assert daemon.request("GET", f"cases/{last}/revert.patch").status == 404
    first = daemon.get("cases?state=closed&limit=2")["cases"]
    rest = daemon.get(f"cases?state=closed&limit=2&before={first[-1]['id']}")["cases"]
    assert [case["title"] for case in first + rest] == ["c.ll", "b.ll", "a.ll"]


def test_writes_need_the_token(serve):
    daemon = serve()
    for path in WRITES:
        for given in ["", "Bearer", "Bearer ", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", TOKEN,
                      f"Basic {TOKEN}"]:
            reply = daemon.request("POST", path, "text", {"Authorization": given} if given else {})
            assert TOKEN not in error_of(reply, 401)
            assert reply.headers["www-authenticate"] == "Bearer"
        assert daemon.request("GET", path).headers["allow"] == "POST"
    assert daemon.get("status")["reports"] == {}
    assert daemon.post("login").status == 200

    daemon.configure({"daemon.token": Secret("replaced")})
    assert daemon.post("login").status == 401
    assert daemon.post("login", headers={"Authorization": "bearer replaced"}).status == 200
    daemon.restart({"daemon.token": None})
    for path in WRITES:
        assert "daemon.token" in error_of(daemon.post(path, "text"), 403)


def test_bad_requests_are_named_and_store_nothing(serve):
    daemon = serve()
    for path, name, values in [
            ("reports", "good", ["HEAD~1", "--all", "abc", "a" * 65, "abcdef12\n"]),
            ("reports", "bad", ["main"]),
            ("reports", "url", ["javascript:alert(1)", "file:///etc", "//ci.example", "http://"]),
            ("reports", "pull_request", ["0", "-1", "7x", "9" * 30]),
            ("reports", "builder", ["two\nlines", "x" * 256]),
            ("reports", "biulder", ["x"]),
            ("crashes", "name", ["", "../a.ll", "a/b.ll", "..", "-o", "a\0.ll"])]:
        for value in values:
            assert f"'{name}'" in error_of(daemon.post(path, "text", **{name: value}), 400)
    assert "@@" in error_of(daemon.post("crashes", "text", name="a.ll", command="llc"), 400)
    assert "empty" in error_of(daemon.post("reports"), 400)
    for path in ["cases?state=red", "cases?limit=0", "cases?limit=1001", "cases?before=x",
                 "cases?limit=1&limit=2", "cases?%zz", "cases?%ff=1", "status?x=1", "cases/1?x=1"]:
        assert error_of(daemon.request("GET", path), 400)
    for path in ["cases/1", "cases/x", "cases/-1", f"cases/{'9' * 30}", "cases/%23", "reports/1",
                 "cases/1/comment", "/assets/layout.html", "/assets/../healthz"]:
        assert error_of(daemon.request("GET", path), 404)
    assert error_of(daemon.post("cases/1/retry"), 404)
    assert daemon.get("status")["reports"] == {}


def test_a_report_that_is_sent_twice_with_one_key_is_stored_once(serve):
    daemon = serve()
    first, again, other = (daemon.post("reports", "all is well", {"Idempotency-Key": key}).json()
                           for key in "aab")
    assert first == again != other
    reused = [daemon.post("reports", text, {"Idempotency-Key": "a"}, **query).json()["report"]
              for text, query in [("another text", {}), ("all is well", {"builder": "b"})]]
    assert len({first["report"], *reused}) == 3
    report = daemon.wait_for_report(first["report"])
    assert (report["source"], report["state"], report["cases"]) == ("api", "dropped", [])
    assert "no failure" in report["note"]


@pytest.mark.parametrize("path", ["/", "/healthz", "/assets/board.js", "/cases/1", "/nothing"])
def test_every_response_has_the_security_headers(serve, path):
    headers = serve().request("GET", path).headers
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["content-security-policy"].startswith("default-src 'none';")
    assert "unsafe" not in headers["content-security-policy"]


def test_on_loopback_it_goes_only_by_its_own_names(serve):
    daemon = serve({"daemon.public_url": "https://Board.example:8443/culprit"})
    for status, hosts in [(200, ["localhost:1", "127.0.0.1", "[::1]:80", "board.example"]),
                          (403, ["other.example", "127.0.0.1.other.example", "localhost.example",
                                 "board.example.other.example", ""])]:
        for host in hosts:
            assert daemon.request("GET", "/healthz", None, {"Host": host}).status == status, host


def test_status_shows_problems_and_says_when_no_daemon_runs(serve, tmp_path):
    daemon = serve({"daemon.remote": tmp_path / "absent"})
    remote = str(tmp_path / "absent")
    daemon.wait_until(lambda: remote in daemon.problems())
    shown = status_command("--state-dir", daemon.state_dir).stdout
    assert "nothing is red" in shown and "problem with repository: " in shown and remote in shown
    assert remote in daemon.request("GET", "/").text
    assert daemon.get("/healthz")["problems"] >= 1
    daemon.restart({"daemon.listen": f"127.0.0.1:{free_port()}"})
    (daemon.state_dir / "daemon.url").unlink()
    assert daemon.url in status_command("--config", daemon.config_file).stdout
    daemon.stop()
    done = status_command("--config", daemon.config_file)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"no daemon answers at {daemon.url}" in done.stderr
    assert status_command("--url", "file:///etc").returncode == 2


def test_a_port_that_is_taken_is_an_error(serve):
    second = serve({"daemon.listen": serve().url.removeprefix("http://")}, start=False)
    second.launch()
    assert second.process.wait() == 2
    assert "cannot listen" in second.log and "daemon.listen" in second.log
