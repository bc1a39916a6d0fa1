"""What the server does past each of its limits."""

import contextlib
import os
import re
import select
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.daemon import TOKEN, Secret
from support.scenes import break_main
from support.service import PATIENCE, answers

MIB = 1 << 20
POST = f"POST /api/v1/reports HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n"
ASK_FIRST = "Expect: 100-continue\r\n\r\n"


class Client:
    """Speaks HTTP by hand."""

    def __init__(self, daemon, text=""):
        self.socket = socket.create_connection(("127.0.0.1", int(daemon.url.split(":")[2])),
                                               PATIENCE)
        self.stream = self.socket.makefile("rb")
        self.send(text)

    def send(self, text):
        self.socket.sendall(text.encode())
        return self

    def status(self, has_body=True):
        """Reads one response."""
        status = int(self.stream.readline().split()[1])
        head = b"".join(iter(self.stream.readline, b"\r\n"))
        if has_body and (length := re.search(rb"Content-Length: (\d+)", head)):
            self.stream.read(int(length[1]))
        return status

    def has_answer(self, seconds=0):
        return bool(select.select([self.socket], [], [], seconds)[0])

    def is_closed(self):
        return self.stream.read() == b""

    def close(self):
        self.stream.close()
        self.socket.close()


@pytest.fixture
def connect():
    with contextlib.ExitStack() as clients:
        yield lambda *arguments: clients.enter_context(contextlib.closing(Client(*arguments)))


def chunked(size):
    chunks = f"400\r\n{'x' * 1024}\r\n" * (size // 1024) + "1\r\nx\r\n" * (size % 1024)
    return f"{POST}Transfer-Encoding: chunked\r\n\r\n{chunks}0\r\n\r\n"


def test_bodies(serve, connect):
    daemon = serve({"daemon.max_body_mib": 1})
    assert daemon.post("reports", "x" * MIB).status == 202
    refused = daemon.post("reports", "x" * (MIB + 1))
    assert refused.status == 413 and str(MIB) in refused.text
    assert connect(daemon, chunked(MIB)).status() == 202
    assert connect(daemon, chunked(MIB + 1)).status() == 413
    assert connect(daemon, f"{POST}Content-Length: {1 << 60}\r\n\r\n").status() == 413
    assert daemon.request("GET", "/healthz", "x").status == 413
    assert sum(daemon.get("status")["reports"].values()) == 2


def test_a_body_is_asked_for_only_once_the_head_has_passed(serve, connect):
    daemon = serve({"daemon.max_body_mib": 1})
    client = connect(daemon, f"{POST}Content-Length: 4\r\n{ASK_FIRST}")
    assert client.status() == 100
    assert client.send("text").status() == 202
    assert client.send(f"{POST}Content-Length: {MIB + 1}\r\n{ASK_FIRST}").status() == 413
    for end in [ASK_FIRST, "\r\n"]:
        stranger = connect(daemon, f"POST /api/v1/reports HTTP/1.1\r\nContent-Length: 99\r\n{end}")
        assert stranger.status() == 401
        assert stranger.send("GET /healthz HTTP/1.1\r\n\r\n").is_closed()


def test_all_bodies_together(serve, github, connect):
    daemon = serve({**github.settings(), "forge.webhook_secret": Secret("secret"),
                    "forge.bots": ["bot"], "daemon.max_body_mib": 1,
                    "daemon.client_seconds": PATIENCE})
    large = f"Content-Length: {MIB}\r\n{ASK_FIRST}"
    hook = "POST /hooks/github HTTP/1.1\r\nX-Hub-Signature-256: unchecked\r\n"
    assert [connect(daemon, hook + large).status() for _ in range(2)] == [100, 429]
    senders = [connect(daemon, POST + large) for _ in range(4)]
    assert [sender.status() for sender in senders] == [100] * 4
    assert connect(daemon, POST + large).status() == 429
    assert connect(daemon, chunked(1)).status() == 429
    assert daemon.get("/healthz")["ok"]
    senders[0].close()
    daemon.wait_until(lambda: daemon.post("reports", "x" * MIB).status == 202)


def test_heads(serve, connect):
    daemon = serve()
    assert daemon.request("GET", "/healthz", None, {"Cookie": "x" * 15_000}).status == 200
    assert daemon.request("GET", "/healthz", None, {"Cookie": "x" * 17_000}).status == 431
    assert connect(daemon, "GET / HTTP/1.1\r\n" + "A: b\r\n" * 20_000 + "\r\n").status() == 431
    for text in ["\x16\x03\x01 no HTTP\r\n\r\n", f"{POST}Content-Length: -1\r\n\r\n",
                 f"{POST}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
                 f"{POST}Transfer-Encoding: chunked\r\n\r\nzz\r\n",
                 f"{POST}Transfer-Encoding: chunked\r\n\r\n1;{'x' * MIB}"]:
        client = connect(daemon, text)
        assert client.status() == 400 and client.is_closed(), text[:200]
    client = connect(daemon, "HEAD / HTTP/1.1\r\n\r\nGET /absent HTTP/1.0\r\n\r\n")
    assert (client.status(has_body=False), client.status()) == (200, 404) and client.is_closed()


def test_connections(serve, connect):
    daemon = serve({"daemon.max_connections": 3, "daemon.client_seconds": PATIENCE})
    held = [connect(daemon, "GET /healthz HTTP/1.1\r\n\r\n") for _ in range(3)]
    assert [client.status() for client in held] == [200] * 3
    refused = daemon.request("GET", "/healthz")
    assert refused.status == 429 and int(refused.headers["retry-after"]) > 0

    sockets = 0
    for link in Path(f"/proc/{daemon.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if os.readlink(link).startswith("socket:"):
                info = (link.parents[1] / "fdinfo" / link.name).read_text()
                assert int(re.search(r"flags:\s*(\d+)", info)[1], 8) & os.O_CLOEXEC
                sockets += 1
    assert sockets >= 4
    held[0].close()
    daemon.wait_until(lambda: answers(daemon.url + "/healthz"))


def test_the_queue(project, serve, tmp_path):
    breakage = break_main(project)
    daemon = serve({"daemon.max_queue": 2, "daemon.remote": tmp_path / "absent"})
    replies = [daemon.post("reports", breakage.report, bad=breakage.bad) for _ in range(3)]
    assert [reply.status for reply in replies] == [202, 202, 429]
    assert "daemon.max_queue" in replies[2].text and int(replies[2].headers["retry-after"]) > 0


def test_reports_that_share_a_sync_succeed_or_fail_each_by_itself(project, serve, tmp_path):
    breakage = break_main(project)
    daemon = serve({"daemon.max_queue": 20, "daemon.remote": tmp_path / "absent"})

    def send(n):
        return daemon.post("reports", breakage.report, bad=breakage.bad, builder=n)
    with ThreadPoolExecutor(8) as senders:
        replies = list(senders.map(send, range(60)))
    assert sorted(reply.status for reply in replies) == [202] * 20 + [429] * 40
    daemon.kill()
    daemon.start()
    assert daemon.get("status")["reports"] == {"waiting": 20}
    for n, reply in enumerate(replies):
        if reply.status == 202:
            assert daemon.get(f"reports/{reply.json()['report']}")["builder"] == str(n)


def test_slow_writers(serve, connect):
    daemon = serve({"daemon.client_seconds": 0.5})
    silent = connect(daemon)
    for start in ["GET / HTTP/1.1\r\nCookie: ", f"{POST}Content-Length: {MIB}\r\n\r\n"]:
        assert connect(daemon, start).status() == 408
        dripping = connect(daemon, start)
        with contextlib.suppress(ConnectionError):
            while not dripping.has_answer(0.05):
                dripping.send("x")
        assert dripping.status() == 408
    assert silent.is_closed()
    assert daemon.get("status")["reports"] == {}


def test_slow_readers(serve, connect):
    daemon = serve({"daemon.client_seconds": 0.5, "daemon.max_connections": 1})
    asked = 3000  # whose answers are more than the kernel's buffers hold
    deaf = connect(daemon)
    with contextlib.suppress(ConnectionError):
        deaf.send("GET /assets/board.css HTTP/1.1\r\n\r\n" * asked)
    daemon.wait_until(lambda: answers(daemon.url + "/healthz"), "the connection was free again")
    metrics = daemon.wait_until(lambda: re.search(r'code="200"\} (\d+)',
                                                  daemon.request("GET", "/metrics").text))
    assert 1 < int(metrics[1]) < asked


def test_writes_that_wait_hold_up_no_read_and_end_as_503(serve, connect):
    daemon = serve()
    file = daemon.state_dir / "culprit.sqlite"
    with contextlib.closing(sqlite3.connect(file, PATIENCE)) as other:
        other.execute("BEGIN IMMEDIATE")
        writers = [connect(daemon, f"{POST}Content-Length: 1\r\n\r\nx") for _ in range(8)]
        assert daemon.get("cases")["cases"] == []
        assert daemon.request("GET", "/").status == 200
        assert not all(writer.has_answer() for writer in writers)
        daemon.wait_until(lambda: any(writer.has_answer() for writer in writers))
    statuses = [writer.status() for writer in writers]
    assert set(statuses) - {202} == {503}
    assert sum(daemon.get("status")["reports"].values()) == statuses.count(202)
