"""Absent services, a full disk, a second daemon, and secrets."""

import contextlib
import errno
import re
import subprocess
from pathlib import Path

import pytest

from support.daemon import CULPRIT, TOKEN
from support.project import CMAKE_LISTS
from support.scenes import Gate, break_main, wait_for_comment
from support.service import free_port, wait_until

pytestmark = pytest.mark.imitation


def test_an_absent_forge_delays_the_comment_and_not_the_answer(project, github, serve):
    breakage = break_main(project, github)
    github.stop()
    daemon = serve(github.settings())
    assert daemon.wait_for_case(breakage.send(daemon))["culprit"] == breakage.culprit
    daemon.wait_until(lambda: github.url in daemon.problems(), "it named the forge")
    github.start()
    wait_for_comment(daemon, github, 7, "Verdict: regression")
    daemon.wait_until(lambda: not daemon.problems(), "the problem was gone")


def test_a_report_waits_for_an_absent_remote(project, serve, tmp_path):
    remote = tmp_path / "remote.git"
    daemon = serve({"daemon.remote": remote})
    project.git("clone", "--quiet", "--bare", ".", tmp_path / "clone.git")
    daemon.restart({"repo": tmp_path / "clone.git"})
    breakage = break_main(project)
    report = daemon.report(breakage.report, good=breakage.good, bad=breakage.bad)
    daemon.wait_until(lambda: "remote.git" in daemon.problems(), "it named the remote")
    daemon.wait_until(lambda: daemon.get(f"reports/{report}")["note"], "the report said why")
    assert daemon.get(f"reports/{report}")["state"] == "waiting"
    project.git("clone", "--quiet", "--bare", ".", remote)
    case, = daemon.wait_for_report(report)["cases"]
    assert daemon.wait_for_case(case)["culprit"] == breakage.culprit


def test_the_daemon_fetches_as_the_clone_would(project, serve, tmp_path):
    clone, ssh = tmp_path / "clone.git", tmp_path / "ssh"
    project.git("clone", "--quiet", "--bare", ".", clone)
    # Runs the other side's command here, whatever the host.
    ssh.write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    for key, value in [("remote.origin.url", f"ssh://127.0.0.1:{free_port()}{project.path}"),
                       ("core.sshCommand", ssh), ("ssh.variant", "ssh")]:
        project.git("--git-dir", clone, "config", key, value)
    breakage = break_main(project)
    daemon = serve({"repo": clone})
    assert daemon.wait_for_case(breakage.send(daemon))["culprit"] == breakage.culprit


def test_a_full_disk_refuses_reports_and_loses_no_case(project, github, serve):
    gate = Gate(project)
    breakage = break_main(project, github)
    daemon = serve(github.settings(), start=False)
    daemon.state_dir.mkdir()
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                  'mount -t tmpfs -o size=32m none "$0" && exec "$@"', daemon.state_dir]
    if subprocess.run([*small_disk, "true"]).returncode != 0:
        pytest.skip("this machine allows no user namespace, and so no small disk to fill")
    daemon.start(small_disk)
    gate.shut()
    case = breakage.send(daemon)
    daemon.wait_until(gate.is_reached, "the case ran")

    filler = Path(f"/proc/{daemon.pid}/root{daemon.state_dir}/filler")

    def fill():
        with pytest.raises(OSError) as full, filler.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))
        assert full.value.errno == errno.ENOSPC

    fill()
    refused = daemon.post("reports", breakage.report + "padding\n" * 1_000_000)
    assert refused.status in (503, 507) and "full" in refused.text
    gate.open()

    def complains():
        fill()  # as the daemon may have removed something
        return re.search("is full|No space left", daemon.problems())
    complaint = daemon.wait_until(complains, "it complained")[0]
    daemon.wait_until(lambda: complaint in daemon.log, "it was in the log")
    assert daemon.case(case)["open"]

    filler.unlink()
    wait_for_comment(daemon, github, 7, "Verdict: regression")
    assert daemon.wait_for_case(case)["culprit"] == breakage.culprit
    assert breakage.send(daemon, builder="another") == case


def test_a_second_daemon_on_the_same_state_is_refused(serve):
    daemon = serve()
    second = subprocess.run([CULPRIT, "serve", "--config", daemon.config_file],
                            capture_output=True, text=True, timeout=120)
    assert (second.returncode, second.stdout) == (2, "")
    assert str(daemon.state_dir) in second.stderr
    assert (daemon.state_dir / "daemon.url").read_text() == daemon.url + "\n"
    assert daemon.request("GET", "/healthz").status == 200


def test_a_stop_in_the_midst_of_a_case_leaves_no_process_and_the_case_resumes(project, serve):
    gate = Gate(project)
    breakage = break_main(project)
    daemon = serve()
    gate.shut()
    case = breakage.send(daemon)
    for stop in (daemon.stop, daemon.kill):
        daemon.wait_until(gate.is_reached, "the case ran")
        assert processes_in(daemon.state_dir)
        stop()
        wait_until(lambda: not processes_in(daemon.state_dir), "its processes had ended")
        gate.shut()
        daemon.start()
    gate.open()
    assert daemon.wait_for_case(case)["culprit"] == breakage.culprit


@pytest.mark.parametrize("repository, locks", [
    ("mirror.git", ["HEAD", "refs/heads/tip", "packed-refs", "objects/maintenance"]),
    ("trees/*/git", ["HEAD", "index", "config"])])
def test_the_locks_of_a_killed_git_stop_nothing(repository, locks, project, serve):
    daemon = serve()
    first = break_main(project)
    daemon.wait_for_case(first.send(daemon))
    daemon.kill()
    folder, = daemon.state_dir.glob(repository)
    for name in locks:
        (folder / f"{name}.lock").touch()
    if repository != "mirror.git":
        (folder / "HEAD").unlink()  # as if it was killed while it made the repository
    project.revert(first.culprit)
    second = break_main(project, part="b")
    daemon.start()
    assert daemon.wait_for_case(second.send(daemon))["culprit"] == second.culprit
    daemon.stop()
    assert not (folder / "objects/maintenance.lock").exists()


def processes_in(folder):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [file] if bytes(folder) in file.read_bytes() else []
    return found


def test_secrets_reach_no_log_no_page_no_file_and_no_child(project, github, serve, tmp_path):
    # The build and the tool each write down what they were given.
    given = tmp_path / "given"
    project.commit({
        "CMakeLists.txt": CMAKE_LISTS + f'execute_process(COMMAND sh -c "env >> {given}")\n',
        "lib/d.sh": f"{{ echo llc; env; ls -l /proc/$$/fd; }} >> {given}\n"})
    breakage = break_main(project, github)
    secrets = {"FORGE": github.token, "BOARD": TOKEN, "HOOK": "secret-of-the-hook"}
    daemon = serve({**github.settings(), "forge.token": {"env": "FORGE"}, "forge.bots": ["bot"],
                    "daemon.token": {"env": "BOARD"}, "forge.webhook_secret": {"env": "HOOK"}},
                   secrets)
    given.write_text("")
    case = breakage.send(daemon)
    wait_for_comment(daemon, github, 7)

    paths = ["/", f"/cases/{case}", "/metrics", "/healthz", "status", "cases", f"cases/{case}",
             f"cases/{case}/comment", f"cases/{case}/reproducer", f"cases/{case}/revert.patch"]
    paths += [f"cases/{case}/probes/{probe['id']}/log" for probe in daemon.case(case)["probes"]]
    replies = {path: daemon.request("GET", path) for path in paths}
    assert not [path for path, reply in replies.items() if reply.status != 200]
    places = {path: reply.body for path, reply in replies.items()}
    places["comments"] = str(github.comments()).encode()
    daemon.stop()
    for file in [given, daemon.log_file, *daemon.state_dir.rglob("*")]:
        places[file] = file.read_bytes() if file.is_file() else b""
    assert b"llc\n" in places[given] and b"PATH=" in places[given]
    assert b"culprit.sqlite" not in places[given] and b"socket:" not in places[given]
    assert not [(name, place) for place, data in places.items()
                for name, secret in secrets.items() if secret.encode() in data]
