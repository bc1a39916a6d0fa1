"""Pull requests and posted files are untrusted, and run in bubblewrap or not at all."""

import hashlib
import json
import os
import shutil
import socket
import subprocess

import pytest

from support.daemon import CULPRIT, TOKEN
from support.project import BUG, CMAKE_LISTS, FLUSH_MESSAGE, FLUSH_TEST
from support.scenes import break_main, premerge_comment


def failing_pull_request(project, number=5):
    head = project.pull_request(number, {"lib/a.sh": BUG})
    return head, premerge_comment(project.lit_report(head))


def building_with(script):
    """Files that make the build run `script` too, with its output in the build's log."""
    return {"lib/a.sh": BUG, "extra.sh": script + "\ntrue\n",
            "CMakeLists.txt": CMAKE_LISTS + "execute_process(COMMAND sh extra.sh "
                                            "WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n"}


def logs_of(daemon, case):
    return "".join(daemon.request("GET", f"cases/{case['id']}/probes/{probe['id']}/log").text
                   for probe in case["probes"])


def contents(*folders):
    return {path: hashlib.sha1(path.read_bytes()).hexdigest()
            for folder in folders for path in folder.rglob("*") if path.is_file()}


def triage(project, report, head, *more, **environment):
    file = project.folder / "report.md"
    file.write_text(report)
    return subprocess.run(
        [CULPRIT, "triage", file, "--json", "--repo", project.path, "--good", "main", "--bad", head,
         "--state-dir", project.folder / "state", *more],
        text=True, capture_output=True, env={**os.environ, **environment})


def test_a_pull_request_reaches_no_network_secret_or_trusted_file(project, serve, tmp_path):
    shown = tmp_path / "toolchain"
    shown.mkdir()
    (shown / "public").write_text("a file that is shown\n")
    (shown / "token").write_text(TOKEN)
    project.git("config", "http.extraheader", "Authorization: word-in-the-clone")
    daemon = serve({"sandbox.readable": [shown], "daemon.token": {"file": shown / "token"},
                    "build.ccache_dir": tmp_path / "ccache"},
                   {"UNRELATED": "word-in-the-environment"})
    (tmp_path / "ccache").mkdir(exist_ok=True)
    breakage = break_main(project)
    daemon.wait_for_case(breakage.send(daemon))
    project.revert(breakage.culprit)
    daemon.wait_for_case(1, lambda case: case["verdict"] == "fixed")
    _, report = failing_pull_request(project, 4)
    trusted = [daemon.state_dir / "trees", tmp_path / "ccache", shown,
               project.path / ".git/objects"]

    with socket.create_server(("127.0.0.1", 0)) as server:
        project.pull_request(5, building_with(f"""
            cat {shown}/public {shown}/token {project.path}/.git/config {daemon.config_file}
            env; cat /proc/*/environ
            bash -c 'echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}' || echo no network
            echo forged > /proc/1/fd/1 || echo no pipe
            for folder in {' '.join(map(str, trusted))} /culprit/ccache /culprit/repo.git /dev /; do
              touch $folder/planted && echo wrote to $folder
            done
            """))
        before = contents(*trusted)
        case = daemon.triage(report, pull_request=5)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

    assert case["verdict"] == "own-change"
    logs = logs_of(daemon, case)
    for seen in ("a file that is shown", "no network", "no pipe", "HOME=/tmp"):
        assert seen in logs
    for unseen in (TOKEN, "word-in-the", "daemon.listen", "wrote to"):
        assert unseen not in logs
    assert contents(*trusted) == before
    assert not list((daemon.state_dir / "sandboxes").iterdir())


def test_a_pull_request_takes_objects_from_the_trusted_cache(project, serve, tmp_path):
    # The compiler says when it really compiles, in a way that ccache does not replay.
    compiler = '#!/bin/sh\ncase " $* " in *" -c "*) echo "$*" >> compiled;; esac\nexec cc "$@"\n'
    project.commit({
        "old.c": "int old;\n", "new.c": "int new;\n",
        "CMakeLists.txt": CMAKE_LISTS + """
            foreach(name old new)
              add_custom_command(OUTPUT ${name}.o DEPENDS ${name}.c
                COMMAND ${CMAKE_C_COMPILER_LAUNCHER} %s
                  -c ${CMAKE_SOURCE_DIR}/${name}.c -o ${name}.o)
            endforeach()
            add_custom_target(objects COMMAND touch compiled COMMAND sed s/^/compiled:/ compiled
              DEPENDS old.o new.o)
            add_dependencies(llc objects)
            """ % (tmp_path / "bin/gcc")})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/gcc").write_text(compiler)
    (tmp_path / "bin/gcc").chmod(0o755)
    daemon = serve({"daemon.warm": True, "sandbox.readable": [tmp_path / "bin"],
                    "build.ccache_dir": tmp_path / "ccache"})
    daemon.wait_until(lambda: f"the tip {project.head[:12]} is built" in daemon.log, "it was warm")

    head = project.pull_request(5, {"lib/a.sh": BUG, "new.c": "int newer;\n"})
    case = daemon.triage(premerge_comment(project.lit_report(head)), pull_request=5)
    assert case["verdict"] == "own-change"
    compiled = [line for line in logs_of(daemon, case).splitlines() if line.startswith("compiled:")]
    assert compiled and all("new.c" in line for line in compiled)


def test_a_build_that_fills_the_disk_is_stopped(project, serve):
    _, report = failing_pull_request(project, 4)
    # Deeper than a path can name.
    project.pull_request(5, building_with(f"""cd /dev/shm
        for i in $(seq 30); do mkdir {'d' * 200} && cd -P {'d' * 200}; done
        head -c 3000000 /dev/urandom > big; sleep 600"""))
    daemon = serve({"build.keep_gib": 0.002})
    case = daemon.triage(report, pull_request=5)
    assert (case["state"], case["verdict"]) == ("failed", None)
    assert "build.keep_gib" in case["status"]
    assert not list((daemon.state_dir / "sandboxes").iterdir())


def test_a_build_that_only_says_that_the_disk_is_full_is_given_up(project, serve):
    _, report = failing_pull_request(project, 4)
    project.pull_request(5, {"CMakeLists.txt": 'message(FATAL_ERROR "No space left on device")\n'})
    daemon = serve({"daemon.poll_seconds": 0.05})
    case = daemon.triage(report, pull_request=5)
    assert (case["state"], case["verdict"]) == ("failed", None) and not daemon.problems()

    project.pull_request(5, {"lib/b.sh": "b=1\n"})
    closed = daemon.wait_for_case(case["id"], lambda case: not case["open"])
    assert "newer push" in closed["why_closed"]


@pytest.mark.parametrize("flags", [[], ["--premerge"]], ids=["comment", "log"])
def test_triage_of_a_premerge_report_is_sandboxed_too(project, tmp_path, flags):
    other, comment = failing_pull_request(project, 4)
    head = project.pull_request(5, building_with(f"mkdir -p {tmp_path}; touch {tmp_path}/planted"))
    report = project.lit_report(other) if flags else comment
    result = json.loads(triage(project, report, head, *flags).stdout)
    assert (result["verdict"], result["culprit"]) == ("own-change", head)
    assert result["reproducer"].startswith(str(project.folder / "state/cases"))
    with open(result["reproducer"]) as file:
        assert "clflush" in file.read()
    assert not (tmp_path / "planted").exists()


def test_without_a_working_sandbox_a_pull_request_is_refused(project, serve, tmp_path):
    head, report = failing_pull_request(project)
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "cmake", "ninja", "rm", "chmod"):
        (folder / name).symlink_to(shutil.which(name))
    absent = triage(project, report, head, PATH=str(folder))
    assert absent.returncode == 2 and "'bwrap' is missing" in absent.stderr

    (folder / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n")
    (folder / "bwrap").chmod(0o755)
    daemon = serve(environment={"PATH": f"{folder}:{os.environ['PATH']}"})
    case = daemon.triage(report, pull_request=5)
    assert case["state"] == "failed" and not case["probes"]
    assert "No permissions" in case["status"] and "No permissions" in daemon.problems()


def test_a_commit_off_the_branch_is_not_built_as_if_it_were_merged(project, serve):
    head = project.pull_request(5, {"lib/a.sh": BUG})
    daemon = serve()
    project.git("checkout", "--quiet", "--detach", head)  # which makes it no more trusted
    report = daemon.wait_for_report(
        daemon.report(project.lit_report(head), good=project.good, bad=head))
    assert (report["state"], report["cases"]) == ("dropped", [])
    assert "not on the branch" in report["note"]


def test_a_posted_file_is_reduced_by_an_allowed_tool_alone(serve, tmp_path):
    daemon = serve()

    def send(command):
        reply = daemon.post("crashes", FLUSH_TEST, name="crash.ll", command=command)
        return daemon.wait_for_report(reply.json()["report"])

    case = daemon.wait_for_case(send("llc -mtriple=i386 -mattr=-sse2 @@")["cases"][0])
    assert case["state"] == "done" and not case["open"]
    reproducer = daemon.request("GET", f"cases/{case['id']}/reproducer").text
    assert "clflush" in reproducer and "@sum" not in reproducer
    assert case["sizes"][0]["instructions"] > case["sizes"][-1]["instructions"] == 2
    assert FLUSH_MESSAGE in json.dumps(case["findings"])

    passing = daemon.wait_for_case(send("llc -mtriple=x86_64 @@")["cases"][0])
    assert passing["state"] == "failed" and "does not fail" in passing["status"]
    for command in ("sh @@", "llc @@; llc @@", "llc -load=x.so @@", "env A=b llc @@",
                    f"llc @@ > {tmp_path}/out", "/bin/llc @@"):
        assert send(command)["state"] == "dropped", command
