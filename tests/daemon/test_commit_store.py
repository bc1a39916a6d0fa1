"""`warm` and `build`, and searches that begin with some commits built."""

import json
import os
import shutil
import subprocess

import pytest

from support.daemon import CULPRIT
from support.project import BUG, CMAKE_LISTS, IMITATION, LLVM_BIN, Project

# The table's rule reads lib/ids.td without saying so, as TableGen's fallback rules do.
STALE_RULE = """\
add_custom_command(OUTPUT table.sh
  COMMAND sed s/ids/table/ ${CMAKE_SOURCE_DIR}/lib/ids.td > table.sh)
list(INSERT parts 1 ${CMAKE_BINARY_DIR}/table.sh)
add_custom_command"""
TABLEGEN = """\
cmake_minimum_required(VERSION 3.20)
project(llc NONE)
add_custom_target(LLVMTableGen)
set(lib ${CMAKE_SOURCE_DIR}/lib)
add_custom_command(OUTPUT llvm-tblgen DEPENDS ${lib}/generator.sh
  COMMAND install ${lib}/generator.sh llvm-tblgen)
add_custom_command(OUTPUT records.inc DEPENDS llvm-tblgen ${lib}/top.td DEPFILE records.d
  COMMAND ${CMAKE_BINARY_DIR}/llvm-tblgen -I ${lib}/near -I ${lib} ${lib}/top.td
  -o records.inc -d records.d)
add_custom_command(OUTPUT bin/llc DEPENDS records.inc ${lib}/a.sh
  COMMAND install -D records.inc bin/llc)
add_custom_target(llc DEPENDS ${CMAKE_BINARY_DIR}/bin/llc)
"""


class Counted(Project):
    """It counts how often llc is built, and how often CMake runs."""

    def __init__(self, folder, more=None):
        lists = CMAKE_LISTS.replace("COMMAND sh", f"COMMAND echo >> {folder}/builds COMMAND sh")
        lists += f'file(APPEND {folder}/configures "\\n")\n'
        super().__init__(folder, {**IMITATION, "CMakeLists.txt": lists, **(more or {})})
        self.state = folder / "state"

    def count(self, what="builds"):
        """Since this was last asked."""
        file = self.folder / what
        count = len(file.read_text()) if file.exists() else 0
        file.unlink(missing_ok=True)
        return count

    def run(self, *arguments, status=0):
        ended = subprocess.run([CULPRIT, *arguments, "--json", "--repo", self.path, "--state-dir",
                                self.state], capture_output=True, text=True,
                               env={k: v for k, v in os.environ.items() if k != "CCACHE_DIR"})
        print(ended.stderr)
        assert ended.returncode == status
        return {**json.loads(ended.stdout or "{}"), "log": ended.stderr}

    def warm(self, *more, **checks):
        return self.run("warm", "--good", self.good, "--bad", "HEAD", *more, **checks)

    def llc(self, commit):
        return (self.folder / self.run("build", "--commit", commit)["bin"] / "llc").read_text()

    def triage(self, *more, bad="HEAD"):
        (self.folder / "report").write_text(self.lit_report(bad))
        self.count()
        return self.run("triage", self.folder / "report", "--good", self.good, "--bad", bad, *more)

    def forget_build_folders(self):
        for folder in self.state.glob("trees/*/build-*"):
            shutil.rmtree(folder)


def gist(answer):
    assert answer["verdict"] == "regression"
    return answer["culprit"], answer["evidence"], answer["advice"]


@pytest.fixture
def repo(tmp_path):
    return Counted(tmp_path)


def test_commits_that_cannot_change_the_tools_share_an_entry(repo):
    first = repo.commit({"lib/a.sh": "a=1\n", "other/tool.cpp": "1"})
    repo.commit({"docs/notes.md": "A note."})
    unread = repo.commit({"other/tool.cpp": "2"})
    last = repo.commit({"lib/a.sh": "a=2\n"})
    answer = repo.warm()
    assert (answer["commits"], answer["stored"], answer["builds"], repo.count()) == (5, 5, 3, 3)
    assert ["a=1" in repo.llc(commit) for commit in (repo.good, first, unread, last)] == [
        False, True, True, False]
    assert (repo.warm()["builds"], repo.count()) == (0, 0)


def test_a_folder_that_build_has_given_is_not_changed_by_later_work(repo):
    repo.commit({"lib/a.sh": BUG})
    llc = repo.folder / repo.run("build", "--commit", "HEAD")["bin"] / "llc"
    before = llc.read_text()
    repo.triage()
    assert BUG in before and llc.read_text() == before


def test_in_a_stored_range_only_the_revert_at_the_tip_is_built(repo):
    repo.pad(6)
    culprit = repo.commit({"lib/a.sh": BUG})
    repo.pad(6)
    repo.warm()
    repo.forget_build_folders()
    answer = repo.triage()
    assert gist(answer) == (culprit, "parent", "revert")
    assert all(probe["reverts"] in ([], [culprit]) for probe in answer["probes"])
    assert repo.count() <= 2  # incrementally, and then clean


def test_a_commit_that_does_not_build_is_named_and_the_others_are_stored(repo):
    broken = repo.commit({"lib/a.sh": "if\n"})
    repo.commit({"lib/a.sh": "a=1\n"})
    answer = repo.warm()
    assert (answer["stored"], [one["commit"] for one in answer["unbuildable"]]) == (2, [broken])
    assert "does not build" in repo.run("build", "--commit", broken, status=1)["log"]
    assert "no target 'lcc'" in repo.warm("lcc", status=2)["log"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:len(data) // 2],
                                    lambda data: data[:-6] + bytes([data[-6] ^ 1]) + data[-5:]])
@pytest.mark.parametrize("files", ["blobs/*", "entries/*/*"])
def test_a_damaged_store_costs_only_time(repo, files, damage):
    culprit = repo.commit({"lib/a.sh": BUG})
    repo.pad()
    repo.warm()
    sound = repo.llc(culprit)
    repo.forget_build_folders()
    for file in (repo.state / "store").glob(files):
        file.write_bytes(damage(file.read_bytes()))
    assert repo.llc(culprit) == sound
    assert repo.triage()["culprit"] == culprit
    assert repo.warm()["stored"] == 3


def test_a_rule_that_hides_an_input_leaves_no_stale_tool_in_the_store(tmp_path):
    lists = CMAKE_LISTS.replace("add_custom_command", STALE_RULE)
    repo = Counted(tmp_path, {"CMakeLists.txt": lists, "lib/ids.td": "ids=1\n"})
    repo.commit({"lib/ids.td": "ids=2\n"})
    repo.warm()
    assert "table=1" in repo.llc(repo.good) and "table=2" in repo.llc("HEAD")


def test_a_full_store_is_thinned_out(repo):
    for _ in range(12):
        repo.commit({"lib/a.sh": f"# {os.urandom(100_000).hex()}\n"})
    (repo.folder / "small.toml").write_text("build.keep_gib = 0.0007\n")
    answer = repo.warm("--config", repo.folder / "small.toml")
    assert answer["store_bytes"] <= 0.0007 * 2**30 and answer["stored"] >= 3
    assert answer["thinned_out"] and not {repo.good, repo.head} & set(answer["thinned_out"])


def test_with_only_good_built_a_suspect_is_applied_to_it(repo):
    repo.pad(6)
    culprit = repo.commit({"lib/a.sh": BUG})
    bad = repo.pad(6)
    repo.llc(repo.good)
    early = repo.triage("--quick", "--explain")
    assert gist(early) == (culprit, "apply", "investigate")
    assert bad not in [probe["commit"] for probe in early["probes"]]
    assert "s of CPU, predicted" in early["log"]
    assert gist(repo.triage()) == (culprit, "parent", "revert")


def test_a_search_goes_on_in_the_folder_that_build_has_compiled(repo):
    culprit = repo.commit({"lib/a.sh": BUG})
    repo.pad(1)
    repo.llc(repo.good)
    assert gist(repo.triage("--quick")) == (culprit, "apply", "investigate")
    # The culprit is built on top of good, and then in a new folder. Good is not built again.
    assert repo.count() == 2


@pytest.mark.parametrize("fix", [None, "", "# The bug is gone.\n"])
def test_a_suspect_that_fails_alone_is_not_blamed_if_a_later_commit_has_ended_that(repo, fix):
    first = repo.commit({"lib/a.sh": BUG})
    repo.revert(first) if fix is None else repo.commit({"lib/a.sh": fix})
    repo.pad(3)
    culprit = repo.commit({"lib/b.sh": BUG})
    repo.pad(3)
    repo.llc(repo.good)
    assert repo.triage("--quick")["culprit"] == culprit


@pytest.mark.parametrize("built, evidence", [("good", "apply"), ("head", "revert")])
def test_a_culprit_that_does_not_revert_cleanly_is_an_early_answer_too(repo, built, evidence):
    repo.pad(4)
    culprit = repo.commit({"lib/a.sh": BUG + "# clflush\n"})
    repo.commit({"lib/a.sh": BUG + "# Reworded.\n"})
    repo.pad(4)
    repo.llc(getattr(repo, built))
    answer = repo.triage("--quick")
    assert answer["culprit"] == culprit and answer["evidence"] in (evidence, "parent")


def test_a_document_that_the_build_reads_is_an_input(tmp_path):
    repo = Counted(tmp_path, {"lib/help.md": "help=1\n", "CMakeLists.txt": CMAKE_LISTS.replace(
        "add_custom_command", "list(APPEND parts ${CMAKE_SOURCE_DIR}/lib/help.md)\n"
                              "add_custom_command")})
    repo.commit({"lib/help.md": "help=2\n"})
    repo.warm()
    assert "help=2" in repo.llc("HEAD")


@pytest.mark.parametrize("built", [None, "head", "good"])
def test_a_commit_to_a_document_that_the_build_reads_can_be_the_culprit(tmp_path, built):
    repo = Counted(tmp_path, {"lib/help.md": "", "CMakeLists.txt": CMAKE_LISTS.replace(
        "add_custom_command", "list(INSERT parts 1 ${CMAKE_SOURCE_DIR}/lib/help.md)\n"
                              "add_custom_command")})
    repo.commit({"lib/b.sh": "# Harmless.\n"})
    culprit = repo.commit({"lib/help.md": BUG})
    if built:
        repo.llc(getattr(repo, built))
    assert gist(repo.triage()) == (culprit, "parent", "revert")


def test_build_gives_all_back_ends_unless_some_are_named(tmp_path):
    repo = Counted(tmp_path, {"CMakeLists.txt": CMAKE_LISTS.replace(
        "COMMAND sh", "COMMAND echo targets=${LLVM_TARGETS_TO_BUILD}. >> llc.sh COMMAND sh")})
    repo.run("build", "--commit", "HEAD", "--target", "ARM")
    assert "targets=." in repo.llc("HEAD")
    assert "makes no bin/help" in repo.run("build", "--commit", "HEAD", "help", status=2)["log"]


def test_with_the_tip_built_a_suspect_is_reverted_there(repo):
    repo.pad(4)
    culprit = repo.commit({"lib/a.sh": BUG})
    bad = repo.pad(3)
    repo.commit({"lib/c.sh": "c=1\n"})
    repo.llc("HEAD")
    answer = repo.triage("--quick", bad=bad)
    assert gist(answer) == (culprit, "revert", "revert")
    assert bad not in [probe["commit"] for probe in answer["probes"]]


def test_cmake_runs_again_only_if_a_file_that_it_reads_has_changed(tmp_path):
    repo = Counted(tmp_path, {"lib/setting": "one"})
    lists = (repo.path / "CMakeLists.txt").read_text().replace("add_custom_command", """\
file(READ lib/setting setting)
file(CONFIGURE OUTPUT setting.sh CONTENT "setting=${setting}\\n")
list(INSERT parts 1 ${CMAKE_BINARY_DIR}/setting.sh)
add_custom_command""")
    assert "setting=one" in repo.llc(repo.commit({"CMakeLists.txt": lists}))
    assert "a=1" in repo.llc(repo.commit({"lib/a.sh": "a=1\n"}))
    assert repo.count("configures") == 1
    assert "setting=two" in repo.llc(repo.commit({"lib/setting": "two"}))


def test_tablegen_runs_again_only_if_its_binary_or_a_file_that_it_includes_has_changed(tmp_path):
    generator = ("#!/bin/sh\n# the option -d must be used together with -o\n"
                 f'echo >> {tmp_path}/runs\nexec {LLVM_BIN}/llvm-tblgen "$@"\n')
    repo = Counted(tmp_path, {"CMakeLists.txt": TABLEGEN, "lib/generator.sh": generator,
                              "lib/top.td": 'include "inner.td"\n', "lib/inner.td": "def first;\n"})
    assert "def first" in repo.llc("HEAD")
    assert "def first" in repo.llc(repo.commit({"lib/a.sh": "a=1\n"}))
    assert repo.count("runs") == 1
    assert "def second" in repo.llc(repo.commit({"lib/inner.td": "def second;\n"}))
    assert "def third" in repo.llc(repo.commit({"lib/near/inner.td": "def third;\n"}))
    as_json = generator.replace('"$@"', '-dump-json "$@"')
    assert "third" in json.loads(repo.llc(repo.commit({"lib/generator.sh": as_json})))
