"""From a merge to a comment, with a real Buildbot and a real Gitea."""

import html
import re

from support.buildbot import checking
from support.daemon import MARKER
from support.project import BUG, FLUSH_MESSAGE, FLUSH_PATH
from support.scenes import wait_for_state
from support.service import request


def test_a_bad_pull_request_gets_one_comment_which_later_says_fixed(
        project, gitea, start_buildbot, serve):
    def land(title, files):
        number = gitea.open(project, title, files)
        return number, gitea.merge(project, number)

    buildbot = start_buildbot(checking(gitea.clone_url, project.check_script))
    daemon = serve({**gitea.settings(), "buildbot.url": buildbot.url})
    assert buildbot.build(project.good)[0]["results"] == 0

    before, first = land("Add a note", {"lib/b.sh": "note=1\n"})
    guilty, culprit = land(f"Choose fewer features (#{before})", {"lib/a.sh": BUG})
    after, last = land("Add another note", {"lib/c.sh": "note=2\n"})
    red, = buildbot.build(first, culprit, last)
    assert red["results"] == 2

    comment, = daemon.wait_until(lambda: gitea.comments(guilty), "there was a comment")
    body = comment["body"]
    assert comment["user"]["login"] == "culprit"
    assert body.startswith(MARKER)
    assert body.index("Verdict: regression") < body.index("Advice: revert") < body.index("<details")
    for fact in (culprit[:10], FLUSH_PATH.removeprefix("test/"), FLUSH_MESSAGE, "llc-x86",
                 f"builders/{red['builderid']}/builds/{red['number']}", "```llvm"):
        assert fact in body
    assert "@sum" not in body, "the reproducer is not reduced"
    case, = daemon.cases()
    assert (case["culprit"], case["evidence"], case["open"]) == (culprit, "parent", True)
    assert (case["good"], case["bad"]) == (project.good, last)

    reverting, revert = land("Revert the choice of features", {"lib/a.sh": ""})
    assert buildbot.build(revert)[0]["results"] == 0
    daemon.wait_until(lambda: "Verdict: fixed" in gitea.comments(guilty)[0]["body"], "it was fixed")
    edited, = gitea.comments(guilty)
    assert edited["id"] == comment["id"]
    assert revert[:10] in edited["body"]
    assert "Advice: revert" not in edited["body"]
    daemon.wait_for_case(case["id"], lambda one: not one["open"])
    assert len(daemon.cases()) == 1
    assert [gitea.comments(number) for number in (before, after, reverting)] == [[], [], []]


def test_a_commit_in_the_midst_of_a_rebased_pull_request_is_traced_to_it(project, gitea, serve):
    guilty = gitea.open(project, "Choose fewer features", {"lib/a.sh": BUG}, {"lib/b.sh": "b=1\n"})
    project.pad()
    gitea.push(project)
    bad = gitea.merge(project, guilty, "rebase")
    gitea.api("POST", f"issues/{guilty}/comments", {"body": f"{MARKER}\nThe author's own words"})

    daemon = serve(gitea.settings())
    case = daemon.triage(project.lit_report(), good=project.good, bad=bad)
    assert case["culprit"] == project.git("rev-parse", "HEAD~")
    assert wait_for_state(daemon, case["id"], "posted")["pull_request"] == guilty
    theirs, ours = gitea.comments(guilty)
    assert theirs["body"].endswith("The author's own words")
    assert "Verdict: regression" in ours["body"]

    # The board's links lead to pages that the forge has.
    links = re.findall(f'href="({gitea.url}[^"]*)"', daemon.request("GET", "/").text)
    assert len(links) == 3
    for link in links:
        reply = request("GET", html.unescape(link))
        assert reply.status == 200 and "Choose fewer features" in reply.text, link
