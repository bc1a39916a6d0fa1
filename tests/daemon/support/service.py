"""What all servers in the tests share: a process with a log, HTTP calls, and waiting."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import time
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, TypeVar

T = TypeVar("T")

# Far longer than anything should take, even with sanitizers on a busy machine.
PATIENCE = 180.0


def wait_until(condition: Callable[[], Optional[T]], what: str = "a condition") -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + float(os.environ.get("CULPRIT_PATIENCE", PATIENCE))
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def output_of(*argv: object, **options: Any) -> str:
    """The output of a program that has to succeed."""
    done = subprocess.run([str(word) for word in argv], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, f"{argv} failed:\n{done.stdout}{done.stderr}"
    return str(done.stdout.strip())


@dataclass
class Reply:
    status: int
    headers: dict[str, str]  # by their names in lower case
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        assert 200 <= self.status < 300, f"HTTP {self.status}: {self.text}"
        return json.loads(self.body)


def request(method: str, url: str, body: object = None,
            headers: Optional[Mapping[str, str]] = None) -> Reply:
    """Uses no proxy and follows no redirect. A body that is not text or bytes goes as JSON."""
    address = urllib.parse.urlsplit(url)
    assert address.hostname == "127.0.0.1", f"{url} is not a server of the tests"
    headers = dict(headers or {})
    if body is not None and not isinstance(body, (str, bytes)):
        body = json.dumps(body)
        headers.setdefault("Content-Type", "application/json")
    data = body.encode() if isinstance(body, str) else body
    target = address.path + ("?" + address.query if address.query else "")
    with contextlib.closing(http.client.HTTPConnection(address.netloc, timeout=PATIENCE)) as link:
        link.request(method, target, data, headers)
        reply = link.getresponse()
        return Reply(reply.status, {k.lower(): v for k, v in reply.getheaders()}, reply.read())


def answers(url: str) -> bool:
    try:
        return request("GET", url).status == 200
    except (OSError, http.client.HTTPException):
        return False


class Service:
    """A program in the background. Its log lasts through restarts."""

    def __init__(self, log_file: Path) -> None:
        log_file.parent.mkdir(parents=True, exist_ok=True)
        log_file.touch()
        self.log_file = log_file
        self.process: Optional[subprocess.Popen[bytes]] = None

    @property
    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def spawn(self, argv: Sequence[object], **options: Any) -> None:
        assert not self.running
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen([str(word) for word in argv], stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, **options)

    def wait_until(self, condition: Callable[[], Optional[T]], what: str = "a condition") -> T:
        """Gives up at once if the program ends."""
        def checked() -> Optional[T]:
            assert self.running, f"{self.log_file.stem} ended before {what}:\n{self.log[-4000:]}"
            return condition()
        return wait_until(checked, what)

    def stop(self, how: int = signal.SIGTERM) -> Optional[int]:
        """Returns the exit status, or None if it never ran."""
        if self.process is None:
            return None
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)
