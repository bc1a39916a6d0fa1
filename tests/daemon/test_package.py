"""The .deb and `cmake --install`, used where the checkout and its build cannot be seen."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.daemon import CULPRIT
from support.project import FLUSH_PATH, FLUSH_TEST, LLVM_BIN
from support.scenes import break_main
from support.service import output_of

SOURCE = Path(__file__).parents[2]
BUILD = CULPRIT.parent
CRASH = [LLVM_BIN / "llc", "-mtriple=i386", "-mattr=-sse2", "@@"]


def without_checkout(*argv, **options):
    return output_of("bwrap", "--dev-bind", "/", "/", "--tmpfs", BUILD, "--tmpfs", SOURCE,
                     "--chdir", "/", *argv, **options)


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("a .deb needs dpkg-dev")
    folder = tmp_path_factory.mktemp("deb")
    output_of("cpack", "-B", folder, cwd=BUILD)
    return next(folder.glob("culprit_*.deb"))


@pytest.fixture(scope="module")
def usr(deb):
    output_of("dpkg-deb", "--extract", deb, deb.parent / "root")
    return deb.parent / "root/usr"


def test_the_package_has_its_files_and_names_what_it_needs(deb, usr):
    assert [path.name for path in usr.parent.iterdir()] == ["usr"]
    depends = output_of("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libgit2", "libsqlite3", "bubblewrap", "ninja-build"))
    unit = (usr / "lib/systemd/system/culprit.service").read_text()
    assert 'ExecStart="/usr/bin/culprit" serve' in unit and "=@system-service @mount\n" in unit
    assert (usr / "share/culprit/examples/llvm-project.toml").exists()
    included = {name for header in (usr / "include").rglob("*.hpp")
                for name in re.findall(r'#include "(.*)"', header.read_text())}
    assert included and all((usr / "include" / name).exists() for name in included)


def test_the_packaged_program_triages_the_demo(usr, tmp_path):
    shutil.copytree(SOURCE / "demo", tmp_path / "demo")
    comment = without_checkout("python3", "-B", tmp_path / "demo/demo.py", usr / "bin/culprit",
                               tmp_path / "run")
    assert comment.startswith("**Verdict: regression.**") and "\n**Advice: revert.**" in comment
    assert "Reproducer (2 instructions)" in comment and "-mattr=+sse2 reproducer.ll" in comment


def test_the_packaged_program_reduces_through_its_fork_server(usr, tmp_path):
    (tmp_path / "crash.ll").write_text(FLUSH_TEST)
    # The loader writes one file for each program that is started, and none for a fork.
    result = json.loads(without_checkout(
        "env", "LD_DEBUG=files", f"LD_DEBUG_OUTPUT={tmp_path}/loaded", usr / "bin/culprit",
        "reduce", "--json", "-j1", tmp_path / "crash.ll", "-o", tmp_path / "out.ll", "--", *CRASH))
    assert result["instructions"] == 2
    started = [file.read_text() for file in tmp_path.glob("loaded.*")]
    assert any(f"{usr}/lib/culprit/libculprit-fork-server.so" in text for text in started)
    assert len(started) < result["tool_runs"]


def test_the_man_page_and_the_completion_know_every_command_and_flag(usr):
    program = usr / "bin/culprit"
    page = (usr / "share/man/man1/culprit.1").read_text().replace("\\-", "-")

    def completions(*words):
        script = ('. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_culprit "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
        return output_of("bash", "-c", script, "bash",
                         usr / "share/bash-completion/completions/culprit", program, *words).split()

    commands = completions("")
    assert {"reduce", "serve", "doctor"} < set(commands) and "worker" not in commands
    assert completions("bisect", "--qu") == ["--quick"]
    for command in commands:
        assert f".SS {command}" in page
        for flag in completions(command, "--"):
            assert re.search(rf"{flag}\b", page), flag


@pytest.mark.parametrize("part", ["bisect", "reducer"])
def test_each_library_works_alone_under_any_prefix(part, project, tmp_path):
    prefix = tmp_path / "a prefix"
    output_of("cmake", "--install", BUILD, "--prefix", prefix)
    assert f'"{prefix}/bin/culprit"' in (prefix / "lib/systemd/system/culprit.service").read_text()
    shutil.copytree(SOURCE / "tests/fixtures/consumer", tmp_path / "consumer")
    without_checkout("cmake", "-S", tmp_path / "consumer", "-B", tmp_path / "build", "-G", "Ninja",
                     f"-DPART={part}", f"-DCMAKE_PREFIX_PATH={prefix}")
    without_checkout("ninja", "-C", tmp_path / "build")
    consumer = tmp_path / "build/consumer"
    if part == "bisect":
        breakage = break_main(project)
        assert output_of(consumer, project.path, breakage.good, breakage.bad, FLUSH_PATH,
                         tmp_path / "state", LLVM_BIN) == breakage.culprit
    else:
        assert output_of(consumer, project.path / FLUSH_PATH, tmp_path / "small.ll", *CRASH) == "2"


def test_every_example_configuration_is_read(usr, tmp_path):
    examples = list((usr / "share/culprit/examples").glob("*.toml"))
    assert len(examples) > 1
    (tmp_path / "report").write_text("nothing has failed\n")
    for example in examples:
        result = subprocess.run(
            [usr / "bin/culprit", "parse", tmp_path / "report", "--config", example],
            capture_output=True, text=True)
        assert result.returncode == 1, result.stderr
