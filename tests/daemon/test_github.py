"""The daemon against a stub of GitHub that pages, limits, expires and loses replies."""

import ssl
import time

import pytest

from support.daemon import MARKER, Secret
from support.github import Answer, GitHub, refusal
from support.project import BUG
from support.scenes import break_main, premerge_comment, wait_for_comment, wait_for_state
from support.service import output_of

pytestmark = pytest.mark.imitation

POST = "POST .*/comments"


def lose_reply(call, carry_out):
    carry_out()
    return Answer(0)


def fail_afterwards(call, carry_out):
    carry_out()
    return refusal(502, "Server Error")


def test_its_comment_is_found_on_the_last_page_and_those_of_others_are_left(project, github, serve):
    breakage = break_main(project, github)
    for i in range(250):
        github.add_comment(7, "reviewer", f"{MARKER}\nA copy, number {i}")
    github.add_comment(7, github.login, f"Another tool of this account quotes {MARKER}")
    others = [dict(comment) for comment in github.comments(7)]
    earlier = github.add_comment(7, github.login, f"{MARKER}\nFrom a lost database")

    daemon = serve(github.settings())
    wait_for_state(daemon, breakage.send(daemon), "posted")
    assert "Verdict: regression" in earlier["body"]
    assert github.comments(7) == others + [earlier]
    assert {call.query.get("page") for call in github.asked("GET .*/comments")} == {None, "2", "3"}
    assert not github.asked(POST)


def test_a_next_page_on_another_server_is_not_fetched(project, github, serve):
    breakage = break_main(project, github)
    for i in range(101):
        github.add_comment(7, "reviewer", "A remark")
    other = GitHub(project)
    try:
        github.link_url = other.url
        daemon = serve(github.settings())
        wait_for_state(daemon, breakage.send(daemon), "pending", "another host")
        assert not other.calls and not github.asked(POST)
    finally:
        other.stop()


def test_nothing_is_sent_for_as_long_as_a_limit_says(project, github, serve):
    free_again = {}

    def limit(status, by_reset=False):
        def answer(call, carry_out):
            if not by_reset:
                free_again[len(github.calls)] = time.monotonic() + 2
                return refusal(status, "Slow down", retry_after=2)
            reset = int(time.time()) + 3
            free_again[len(github.calls)] = time.monotonic() + reset - time.time() - 0.01
            return refusal(status, "No more", x_ratelimit_remaining=0, x_ratelimit_reset=reset)
        return answer

    github.once("GET .*/pulls", limit(403, by_reset=True))
    github.once("GET .*/comments", limit(429))
    github.once(POST, limit(403))
    daemon = serve(github.settings())
    break_main(project, github).send(daemon)
    wait_for_comment(daemon, github, 7, "Verdict: regression")
    assert [github.calls[i - 1].status for i in free_again] == [403, 429, 403]
    for next_call, moment in free_again.items():
        assert github.calls[next_call].time >= moment


def test_a_limit_that_names_no_time_stops_other_work_on_the_forge_too(project, github, serve):
    github.once(POST, lambda *_: refusal(403, "You have exceeded a secondary rate limit"))
    daemon = serve(github.settings())
    breakage = break_main(project, github)
    wait_for_state(daemon, breakage.send(daemon), "pending", "rate limit")
    github.open(8, project.pull_request(8, {"lib/b.sh": BUG}, base=project.good))
    report = daemon.report(premerge_comment(breakage.report), pull_request=8)
    daemon.wait_until(lambda: "rate limit" in (daemon.get(f"reports/{report}")["note"] or ""))
    refused, = github.asked(POST)[:1]
    assert not [call for call in github.calls if 0 < call.time - refused.time < 60]


def test_an_app_token_that_has_expired_is_replaced(project, github, serve):
    def expire(call, carry_out):
        github.tokens[call.token] = ("culprit[bot]", 0)
        return carry_out()

    github.once(POST, expire)
    daemon = serve(github.app_settings())
    break_main(project, github).send(daemon)
    assert wait_for_comment(daemon, github, 7)["user"]["login"] == "culprit[bot]"
    refused, accepted = github.asked(POST)
    assert refused.status == 401 and refused.token != accepted.token
    assert [call.body for call in github.asked("POST /app/")] == 2 * [{"repositories": ["llc"]}]


def test_an_app_token_is_replaced_before_it_expires(project, github, serve):
    github.token_seconds = 200
    daemon = serve(github.app_settings())
    break_main(project, github).send(daemon)
    wait_for_comment(daemon, github, 7)
    assert github.asked("GET .*/pulls")[0].token != github.asked(POST)[0].token
    assert not [call for call in github.calls if call.status == 401]


@pytest.mark.parametrize("fault", [lose_reply, fail_afterwards])
def test_a_post_that_took_effect_unseen_is_not_sent_again(project, github, serve, fault):
    github.once("GET .*/comments", lambda *_: refusal(503, "Try again"))
    github.once(POST, fault)
    daemon = serve(github.settings())
    record = wait_for_state(daemon, break_main(project, github).send(daemon), "posted")
    comment, = github.comments()
    assert record["url"] == comment["html_url"]
    assert len(github.asked(POST)) == 1


def test_a_post_that_was_lost_on_its_way_is_sent_again(project, github, serve):
    github.once(POST, lambda *_: Answer(0))
    daemon = serve(github.settings())
    wait_for_state(daemon, break_main(project, github).send(daemon), "posted")
    assert len(github.comments()) == 1
    lost, sent = github.asked(POST)
    assert sent.time - lost.time >= 1, "GitHub asks for a second between writes"
    assert [call for call in github.asked("GET .*/comments") if lost.time < call.time < sent.time]


def test_a_post_that_is_overtaken_by_the_second_leaves_one_comment(project, github, serve):
    def delay(call, first):
        github.once(POST, lambda _, second: first() and second())
        return Answer(0)

    github.once(POST, delay)
    daemon = serve(github.settings())
    record = wait_for_state(daemon, break_main(project, github).send(daemon), "posted")
    assert len(github.asked(POST)) == 2
    assert [comment["html_url"] for comment in github.comments()] == [record["url"]]


def test_a_wrong_token_is_named_and_can_be_replaced_without_a_restart(project, github, serve):
    daemon = serve({**github.settings(), "forge.token": Secret("a-revoked-token")})
    case = break_main(project, github).send(daemon)
    daemon.wait_for_case(case)
    daemon.wait_until(lambda: "check forge.token" in daemon.problems(), "it named the key")
    assert "a-revoked-token" not in daemon.problems() + daemon.log + str(daemon.case(case))
    daemon.configure(github.settings())
    wait_for_comment(daemon, github, 7)
    daemon.wait_until(lambda: not daemon.problems(), "the problem was gone")


@pytest.mark.parametrize("style", ["merge", "rebase"])
def test_the_comment_goes_to_the_pull_request_that_was_merged(project, github, serve, style):
    project.git("checkout", "--quiet", "-b", "side")
    own = [project.commit({"lib/a.sh": BUG}, "Choose (#1)"), project.commit({"lib/b.sh": "b=1\n"})]
    project.git("checkout", "--quiet", "main")
    project.pad()
    if style == "merge":
        project.git("merge", "--no-edit", "side")
    else:
        project.git("cherry-pick", *own)
    daemon = serve(github.settings(), start=False)
    landed = project.git("rev-list", "--first-parent", "-2", "HEAD").split()
    github.open(1, landed[0])["merge_commit_sha"] = landed[0]
    github.merged(2, landed[1])
    github.pulls[2]["base"] = {"repo": {"full_name": "fork/llc"}}
    github.merged(3, project.head, *own)
    github.suggested = {commit: [1, 2, 3] for commit in own + landed}

    case = daemon.start().triage(project.lit_report(), good=project.good, bad=project.head)
    assert wait_for_state(daemon, case["id"], "posted")["pull_request"] == 3
    assert len(github.comments()) == 1


def test_a_locked_pull_request_is_tried_once(project, github, serve):
    breakage = break_main(project, github)
    github.locked.add(7)
    daemon = serve(github.settings())
    wait_for_state(daemon, breakage.send(daemon), "held", "locked")
    assert len(github.asked("POST")) == 1 and not daemon.problems()


def test_a_lost_post_that_lands_long_after_the_second_is_removed(project, github, serve):
    breakage = break_main(project, github)
    late = []
    github.once("POST", lambda call, carry_out: late.append(carry_out) or Answer(0))
    daemon = serve(github.settings())
    wait_for_state(daemon, breakage.send(daemon), "posted")
    kept, = github.comments()
    late[0]()
    daemon.wait_until(lambda: github.comments() == [kept], "the twin was removed")


def test_checks_that_failed_during_downtime_are_run_on_their_own_base(project, github, serve):
    # The branch is sound. A release branch has the bug, and a backport to it is harmless.
    project.git("branch", "release/1.x", project.pull_request(1, {"lib/a.sh": BUG}))
    head = project.pull_request(5, {"lib/b.sh": "note=1\n"}, "release/1.x")
    github.open(5, head, base="release/1.x")
    daemon = serve({**github.settings(), "forge.bots": ["checks[bot]"]})
    daemon.wait_until(lambda: github.asked("GET .*/issues/comments"), "it had polled")
    daemon.stop()
    github.page_size = 2
    for author in ("reviewer", "reviewer", "reviewer", "checks[bot]"):
        github.add_comment(5, author, premerge_comment(project.lit_report(head)))
    daemon.start()
    assert "Not your change" in wait_for_comment(daemon, github, 5, "preexisting")["body"]
    case, = daemon.cases()
    assert case["good"] == project.git("rev-parse", "release/1.x")
    assert daemon.get("status")["reports"] == {"read": 1}


def test_it_posts_over_https_to_a_certificate_that_it_trusts_and_no_other(project, serve, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    output_of("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
              "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    github = GitHub(project, tls)
    try:
        daemon = serve(github.settings())
        break_main(project, github).send(daemon)
        daemon.wait_until(lambda: "certificate" in daemon.problems(), "it distrusted the server")
        assert github.calls == []
        daemon.environment["SSL_CERT_FILE"] = str(certificate)
        daemon.restart()
        wait_for_comment(daemon, github, 7, "Advice: revert")
    finally:
        github.stop()
