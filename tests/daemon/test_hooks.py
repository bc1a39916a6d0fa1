"""Which deliveries of Buildbot and GitHub become reports, and what those hold."""

import contextlib
import hashlib
import hmac
import json
import sqlite3

import pytest

from support.daemon import TOKEN, Secret
from support.github import GitHub
from support.service import free_port

SECRET = "secret-of-the-hook"


@pytest.fixture
def daemon(serve, github):
    return serve({**github.settings(), "forge.webhook_secret": Secret(SECRET),
                  "forge.bots": ["github-actions[bot]"], "buildbot.push_token": Secret(SECRET),
                  "buildbot.url": f"http://127.0.0.1:{free_port()}",
                  "buildbot.builders": ["llc-*"]})


def stored(daemon, columns):
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "culprit.sqlite")) as database:
        return database.execute(f"SELECT {columns} FROM reports ORDER BY id").fetchall()


def signature(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def deliver(daemon, event, payload, **headers):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return daemon.request("POST", "/hooks/github", body, {
        "X-GitHub-Event": event, "X-Hub-Signature-256": signature(body), **headers})


def comment(action="created", author="github-actions[bot]", sender="GitHub-Actions[bot]",
            repository=GitHub.repository, issue=None, **more):
    return {"action": action, "repository": {"full_name": repository}, "sender": {"login": sender},
            "issue": issue or {"number": 7, "pull_request": {"url": ""}},
            "comment": {"id": 5_000_000_001, "user": {"login": author}, "body": "It fails.",
                        "html_url": "https://forge.example/pull/7#issuecomment-1",
                        "updated_at": "2001-09-09T01:46:40Z", **more}}


def test_each_version_of_a_bots_comment_is_one_report(daemon):
    first = deliver(daemon, "issue_comment", comment())
    assert first.status == 202
    assert deliver(daemon, "issue_comment", comment()).json() == first.json()
    deliver(daemon, "issue_comment", comment("edited", body="It still fails."))
    deliver(daemon, "issue_comment", comment("edited", updated_at="2001-09-09T03:46:41+02:00",
                                             html_url="javascript:alert(1)"))
    url = "https://forge.example/pull/7#issuecomment-1"
    assert stored(daemon, "source, pull_request, url, written") == [
        ("comment", 7, url, 1e9), ("comment", 7, url, 1e9), ("comment", 7, "", 1e9 + 1)]


def test_a_new_head_or_a_closing_is_a_push(daemon):
    for action in ["opened", "synchronize", "labeled", "closed"]:
        for _ in range(2):
            deliver(daemon, "pull_request",
                    {"action": action, "number": 8, "repository": {"full_name": GitHub.repository}},
                    **{"X-GitHub-Delivery": action}).json()
    assert stored(daemon, "source, pull_request") == [("push", 8)] * 2


def test_all_else_from_github_is_ignored_or_refused(daemon):
    for event, payload in [
            ("ping", {"zen": "Keep it simple."}), ("issues", comment()),
            ("issue_comment", comment("deleted")),
            ("issue_comment", comment(author="someone")),
            ("issue_comment", comment("edited", sender="someone")),
            ("issue_comment", comment(repository="someone/llc")),
            ("issue_comment", comment(issue={"number": 7})),
            ("issue_comment", comment(issue={"number": 7, "pull_request": None})),
            ("issue_comment", comment(body="<!-- culprit -->\nIt fails."))]:
        assert deliver(daemon, event, payload).json()["ignored"]
    for payload in [b"payload=%7B%7D", b"[]", b"[" * 100_000, comment(updated_at="yesterday"),
                    comment(id="1"), comment(issue={"number": -1, "pull_request": {}})]:
        assert deliver(daemon, "issue_comment", payload).status == 400
    body = json.dumps(comment()).encode()
    for wrong in ["", "sha256=", signature(body, "other"), signature(body + b" ")]:
        reply = deliver(daemon, "issue_comment", body, **{"X-Hub-Signature-256": wrong})
        assert reply.status == 401
    assert deliver(daemon, "ping", b" " * (2 << 20) + b"{}").status == 413
    assert stored(daemon, "id") == []


def test_only_a_finished_build_of_a_watched_builder_is_a_report(daemon):
    def push(token=SECRET, name="llc-x86", **more):
        build = {"buildid": 41, "number": 3, "complete": True, "builder": {"name": name}, **more}
        return daemon.request("POST", "/hooks/buildbot", build,
                              {"Authorization": f"Bearer {token}"})
    assert push(TOKEN).status == 401
    assert push(complete=False).json()["ignored"]
    assert push(name="docs").json()["ignored"]
    assert push(buildid=None).status == 400
    assert stored(daemon, "id") == []
    assert push().json() == push().json()
    assert stored(daemon, "source, build, builder, delivery") == [
        ("build", 41, "llc-x86", "build:41")]


def test_a_hook_without_its_secret_is_off(serve):
    daemon = serve()
    assert daemon.post("/hooks/buildbot", {}).status == 403
    assert deliver(daemon, "ping", b"{}", **{"X-Hub-Signature-256": signature(b"{}", "")}
                   ).status == 403
