"""A day on a real Buildbot with builders like LLVM's, and a real Gitea, with no [[builder]]."""

import pytest

from support.monorepo import CMAKE_LISTS, LINKS, LLC, LLD, Monorepo
from support.project import BUG, FLUSH_TEST, Project
from support.scenes import premerge_comment
from support.zorg import lab

FLUSH = "llvm/test/CodeGen/X86/flush.ll"
TABLE = "llvm/test/TableGen/table.test"
# The rule lacks its DEPENDS, so an incremental build keeps the old table.
STALE_RULE = """\
add_custom_command(OUTPUT lib/Table.so
  COMMAND install -D ${CMAKE_SOURCE_DIR}/lib/Table/table.td lib/Table.so)
add_custom_target(Table ALL DEPENDS lib/Table.so)
"""


def table(version):
    return {"llvm/lib/Table/table.td": f"version {version}\n",
            TABLE: f"RUN: FileCheck %s < %shlibdir/Table.so\nCHECK: version {version}\n"}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "luck").write_text("won\n")
    return Monorepo(tmp_path / "project", {
        "llvm/CMakeLists.txt": CMAKE_LISTS + STALE_RULE, **table(1), FLUSH: FLUSH_TEST,
        "lld/test/ELF/gc.s": LINKS,
        "llvm/test/Other/race.test": f"RUN: FileCheck %s < {tmp_path}/luck\nCHECK: won\n"})


def test_each_event_of_a_day_gets_its_comment_or_silence(
        project, gitea, start_buildbot, serve, tmp_path):
    def build(builder, *commits, red=False):
        found, = buildbot.build(*commits, comments=builder)
        assert (found["results"] == 2) == red, builder
        return found

    def race(builder, commit, lost):
        (tmp_path / "luck").write_text("lost\n" if lost else "won\n")
        return build(builder, commit, red=lost)

    def land(title, files):
        number = gitea.open(project, title, files)
        return number, gitea.merge(project, number)

    def own_comments(number):
        return [each["body"] for each in gitea.comments(number)
                if each["user"]["login"] == "culprit"]

    def comment_on(number, saying):
        daemon.wait_until(lambda: saying in "".join(own_comments(number)), f"#{number}: {saying}")
        body, = own_comments(number)
        return body

    def drafts():
        return [pull for pull in gitea.api("GET", "pulls?state=all&limit=50")
                if pull["user"]["login"] == "culprit"]

    # Before the daemon is started: a builder ends red and is retired, and a test comes and goes.
    retirement = tmp_path / "retired"
    buildbot = start_buildbot(lab(gitea.clone_url, Project(tmp_path / "zorg").path, retirement))
    morning = [project.commit({f"llvm/docs/{i}.rst": ""}) for i in range(5)]
    gitea.push(project)
    race("llvm-retired", morning[0], lost=True)
    for i, commit in enumerate(morning):
        race("llvm-racy", commit, lost=i % 2 == 1)
    for builder in ("llvm-expensive-checks", "lld-annotated", "llvm-with-zorg", "llvm-incremental"):
        build(builder, project.head)
    retirement.touch()
    buildbot.close()
    buildbot.start()
    daemon = serve({**gitea.settings(), "buildbot.url": buildbot.url, "forge.bots": ["author"],
                    "revert.automatic": True, "revert.fork": gitea.fork()})

    # The flake is answered from history, with no build.
    unlucky, commit = land("Add a note", {"llvm/docs/note.rst": ""})
    race("llvm-racy", commit, lost=True)
    flake = daemon.wait_for_case(daemon.wait_until(daemon.cases)[0]["id"])
    assert (flake["verdict"], flake["evidence"], flake["probes"]) == ("flaky", "history", [])
    assert flake["builders"] == ["llvm-racy"]
    assert "3 of 6 builds" in comment_on(unlucky, "Not your change")

    # A stacked pull request fails only because of the one below it.
    below = gitea.open(project, "Choose fewer features", {LLC: BUG})
    stacked = gitea.open(project, "Add to the manual", {"llvm/docs/more.rst": ""}, onto=below)
    project.git("checkout", "--quiet", gitea.api("GET", f"pulls/{stacked}")["head"]["sha"])
    checks = premerge_comment(project.builders_log(FLUSH))
    project.git("checkout", "--quiet", "main")
    gitea.api("POST", f"issues/{stacked}/comments", {"body": checks})
    assert "not your change" in comment_on(stacked, "preexisting").lower()

    # Its commit is alone on the blamelist, so Buildbot mails the author, who is then cleared.
    build("llvm-incremental", commit)
    retabled, commit = land("Make a new table", table(2))
    build("llvm-incremental", commit, red=True)
    assert "clean build" in comment_on(retabled, "stale-build")

    # This regression shows only with the builders' own CMake option.
    harmless, before = land("Add a pass", {"llvm/lib/Transforms/opt.sh": "# a pass\n"})
    first, in_llc = land("Check more", {LLC: f'[ "$checks" = 0 ] || {BUG}'})
    build("llvm-with-zorg", before, in_llc, red=True)
    build("llvm-expensive-checks", before, in_llc, red=True)
    body = comment_on(first, "Advice: revert")
    assert in_llc[:10] in body and "LLVM_ENABLE_EXPENSIVE_CHECKS" in body and "```llvm" in body
    draft, = daemon.wait_until(drafts, "there was a draft")
    assert draft["draft"] and in_llc in draft["body"] and "llvm.x86.sse2.clflush" in draft["body"]
    files = gitea.api("GET", f"pulls/{draft['number']}/files")
    assert [file["filename"] for file in files] == [LLC]

    # A person has a revert of the second regression up before its builder has finished.
    second, in_lld = land("Keep all sections", {LLD: "extra=--no-gc-sections\n"})
    theirs = gitea.open(project, f"Revert #{second}", {LLD: ""})
    build("lld-annotated", in_lld, red=True)
    assert "ELF/gc.s" in comment_on(second, "Advice: revert")
    case = next(case for case in daemon.cases() if case["culprit"] == in_lld)
    daemon.wait_for_case(case["id"], lambda one: any(
        f"pull request {theirs} " in (revert["note"] or "") for revert in one["revert_requests"]))

    fixing, fix = land("Check more, and rightly", {LLC: ""})
    build("llvm-expensive-checks", fix)
    assert fix[:10] in comment_on(first, "Verdict: fixed")
    daemon.wait_until(lambda: drafts()[0]["state"] == "closed", "the draft was closed")
    assert [pull["merged"] for pull in drafts()] == [False]
    assert [own_comments(n) for n in (below, harmless, theirs, fixing)] == [[], [], [], []]
    assert [(case["verdict"], sorted(case["builders"])) for case in daemon.cases()] == [
        ("flaky", ["llvm-racy"]), ("preexisting", []), ("stale-build", ["llvm-incremental"]),
        ("fixed", ["llvm-expensive-checks", "llvm-with-zorg"]), ("regression", ["lld-annotated"])]
    assert not daemon.problems()
