"""`culprit doctor` finds each fault, and says how to mend it."""

import json
import os
import shutil
import subprocess

from support.daemon import CULPRIT, Secret
from support.service import free_port


def examine(daemon, **environment):
    result = subprocess.run([CULPRIT, "doctor", "--json", "--config", daemon.config_file],
                            capture_output=True, text=True, env={**os.environ, **environment})
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["ok"] else 2)
    return {check["name"]: (check["result"], check["text"]) for check in report["checks"]}


def assert_says(check, result, words):
    assert check[0] == result and words in check[1], check


def test_a_sound_set_up_has_no_complaint_and_nothing_is_written_to_the_forge(serve, github):
    checks = examine(serve({**github.settings(), "build.keep_gib": 0.01}, start=False))
    assert {result for result, _ in checks.values()} == {"ok"}, checks
    assert {"repository", "compiler", "sandbox", "remote", "forge", "forge.token"} < set(checks)
    assert {call.method for call in github.calls} == {"GET"}


def test_each_fault_is_named_with_its_remedy(serve, github, tmp_path):
    daemon = serve({**github.settings(), "forge.token": Secret("not-the-token"),
                    "daemon.token": {"env": "UNSET"}, "daemon.branch": "absent",
                    "buildbot.url": f"http://127.0.0.1:{free_port()}", "search.tip": "nowhere",
                    "builder": [{"match": ["odd"], "cmake_args": ["-DCMAKE_CXX_COMPILER=absent"]}]},
                   start=False)
    (daemon.folder / "forge.token.secret").chmod(0o644)
    checks = examine(daemon)
    assert_says(checks["repository"], "problem", "git fetch")
    assert_says(checks["compiler"], "ok", "builds")
    assert_says(checks["compiler for odd"], "problem", "mend cmake_args")
    assert_says(checks["daemon.token"], "problem", "environment variable UNSET")
    assert_says(checks["forge.token"], "warning", "chmod o-r")
    assert_says(checks["remote"], "problem", "daemon.branch")
    assert_says(checks["buildbot"], "problem", "check buildbot.url")
    assert_says(checks["forge"], "problem", "forge.token")
    assert "not-the-token" not in str(checks)


def test_missing_tools_and_tools_that_the_sandbox_cannot_see(serve, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    daemon = serve(start=False)
    checks = examine(daemon, PATH=str(folder))
    assert_says(checks["ninja"], "problem", "ninja-build")
    assert_says(checks["ccache"], "warning", "install it")
    assert_says(checks["sandbox"], "problem", "bubblewrap")

    (folder / "c++").symlink_to(shutil.which("c++"))
    daemon.configure({"build.cmake_args": [f"-DCMAKE_CXX_COMPILER={folder}/c++"]})
    assert_says(examine(daemon)["sandbox"], "problem", "sandbox.readable")
    daemon.configure({"sandbox.readable": [folder]})
    assert_says(examine(daemon)["sandbox"], "ok", "works")


def test_the_version_of_cmake_that_is_needed_comes_from_the_tree(serve, project):
    project.commit({"CMakeLists.txt": "cmake_minimum_required(VERSION 99.1...100.0)\n"})
    assert_says(examine(serve(start=False))["cmake"], "problem", "needs 99.1")
