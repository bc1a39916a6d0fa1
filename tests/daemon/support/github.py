"""A stub of GitHub's REST API, which records what it is asked and fails on request."""

import contextlib
import json
import re
import ssl
import threading
import time
import urllib.parse
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Optional

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from .daemon import Json, Secret
from .project import Project
from .service import output_of

MAX_COMMENT = 65536


@dataclass
class Answer:
    status: int = 200  # 0 closes the connection with no reply
    body: object = None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Call:
    method: str
    path: str
    query: dict[str, str]
    token: str
    body: Any
    time: float = field(default_factory=time.monotonic)
    status: Optional[int] = None


# Takes a call and the way to carry it out, and answers in the stub's place.
Fault = Callable[[Call, Callable[[], Answer]], Answer]


def refusal(status: int, message: str, **headers: object) -> Answer:
    return Answer(status, {"message": message},
                  {name.replace("_", "-"): str(value) for name, value in headers.items()})


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class GitHub:
    repository = "llvm/llc"
    token = "token-of-the-forge"
    login = "culprit-bot"

    def __init__(self, project: Project, tls: Optional[ssl.SSLContext] = None) -> None:
        self.project = project
        self.locked: set[int] = set()
        self.fork = project.folder / "fork.git"
        self._tls = tls
        self.calls: list[Call] = []
        self.pulls: dict[int, Json] = {}
        self.commits: dict[int, list[str]] = {}  # of each pull request
        self.suggested: dict[str, list[int]] = {}  # the pull requests that go with a commit
        self.tokens = {self.token: (self.login, float("inf"))}  # whose, and until when
        self.token_seconds = 3600.0
        self.page_size = 100
        self._comments: list[Json] = []
        self._last_comment = 5_000_000_000
        self._faults: list[tuple[str, Fault]] = []
        self._key: Optional[rsa.RSAPrivateKey] = None
        self._lock = threading.RLock()
        self._port = 0
        self.start()
        self.url = self.link_url = f"http{'s' if tls else ''}://127.0.0.1:{self._port}"

    def start(self) -> None:
        stub = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self) -> None:
                stub._serve(self)
            do_GET = do_POST = do_PATCH = do_DELETE = serve

            def log_message(self, format: str, *arguments: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), Handler)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self._port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def settings(self) -> dict[str, object]:
        """For a Daemon that posts here."""
        return {"forge.api_url": self.url, "forge.repository": self.repository,
                "forge.token": Secret(self.token), "forge.post": True}

    def app_settings(self) -> dict[str, object]:
        self._key = rsa.generate_private_key(65537, 2048)
        pem = self._key.private_bytes(serialization.Encoding.PEM,
                                      serialization.PrivateFormat.TraditionalOpenSSL,
                                      serialization.NoEncryption()).decode()
        return {**self.settings(), "forge.token": None, "forge.app_id": 42,
                "forge.app_key": Secret(pem)}

    def revert_settings(self) -> dict[str, object]:
        """For a Daemon that also opens reverts, from a fork that is a local repository."""
        output_of("git", "init", "--quiet", "--bare", self.fork)
        return {**self.settings(), "revert.automatic": True, "revert.remote": self.fork,
                "revert.fork": f"{self.login}/llc"}

    def drafts(self) -> list[Json]:
        with self._lock:
            return [pull for pull in self.pulls.values() if pull.get("draft")]

    def open(self, number: int, *commits: str, base: str = "main") -> Json:
        self.commits[number] = list(commits)
        self.pulls[number] = {
            "number": number, "state": "open", "head": {"sha": commits[-1]}, "merged_at": None,
            "merge_commit_sha": None, "created_at": iso_time(time.time()),
            "base": {"ref": base, "repo": {"full_name": self.repository}},
            "html_url": f"{self.url}/{self.repository}/pull/{number}"}
        return self.pulls[number]

    def merged(self, number: int, commit: str, *own: str) -> str:
        """Records a pull request, of the commits `own`, as merged in `commit`. Returns that."""
        self.open(number, *(own or [commit])).update(
            state="closed", merged_at=iso_time(time.time()), merge_commit_sha=commit)
        self.suggested.setdefault(commit, []).append(number)
        return commit

    def add_comment(self, number: int, login: str, body: str) -> Json:
        with self._lock:
            self._last_comment += 1
            self._comments.append({
                "id": self._last_comment, "issue": number, "user": {"login": login}, "body": body,
                "updated_at": iso_time(time.time()),
                "html_url": f"{self.url}/pull/{number}#issuecomment-{self._last_comment}"})
            return self._comments[-1]

    def delete_comment(self, comment: Json) -> None:
        with self._lock:
            self._comments.remove(comment)

    def comments(self, number: Optional[int] = None) -> list[Json]:
        with self._lock:
            return [each for each in self._comments if number in (None, each["issue"])]

    def asked(self, pattern: str) -> list[Call]:
        """The calls whose method and path match, as in "POST .*/comments"."""
        return [call for call in self.calls if re.match(pattern, f"{call.method} {call.path}")]

    def once(self, pattern: str, fault: Fault) -> None:
        """Has `fault` answer the next call that matches."""
        with self._lock:
            self._faults.append((pattern, fault))

    def _serve(self, handler: BaseHTTPRequestHandler) -> None:
        size = int(handler.headers.get("Content-Length", 0))
        if len(data := handler.rfile.read(size)) < size:
            return
        address = urllib.parse.urlsplit(handler.path)
        call = Call(handler.command, address.path, dict(urllib.parse.parse_qsl(address.query)),
                    handler.headers.get("Authorization", "").removeprefix("Bearer "),
                    json.loads(data.decode()) if data else None)
        with self._lock:
            self.calls.append(call)
            due = [f for f in self._faults if re.match(f[0], f"{call.method} {call.path}")][:1]
            for each in due:
                self._faults.remove(each)

        def carry_out() -> Answer:
            with self._lock:
                return self._answer(call)
        answer = due[0][1](call, carry_out) if due else carry_out()
        call.status = answer.status
        if answer.status:
            body = b"" if answer.body is None else json.dumps(answer.body).encode()
            with contextlib.suppress(ConnectionError):
                handler.send_response(answer.status)
                for name, value in {**answer.headers, "Content-Length": str(len(body))}.items():
                    handler.send_header(name, value)
                handler.end_headers()
                handler.wfile.write(body)

    def _answer(self, call: Call) -> Answer:
        # GitHub's own links name a repository by its number.
        path = re.sub(f"^/repos/{self.repository}|^/repositories/1", "/repo", call.path)
        route = f"{call.method} {path}"
        if path.startswith("/app") or path == "/repo/installation":
            return self._answer_app(route, call)
        login, expiry = self.tokens.get(call.token, ("", 0.0))
        if expiry < time.time() and (call.token or call.method != "GET"):
            return refusal(401, f"Bad credentials: {call.token}")
        if route == "GET /user":
            return refusal(403, "Not for Apps") if "[" in login else Answer(200, {"login": login})
        if route == "GET /repo":
            return Answer(200, {"full_name": self.repository})
        if found := re.fullmatch(r"GET /repo/commits/(\w+)(/pulls)?", route):
            if found[2]:
                return self._page(call, [self.pulls[n] for n in self.suggested.get(found[1], [])])
            return Answer(200, self._commit(found[1]))
        if (found := re.fullmatch(r"GET /repo/pulls/(\d+)(/commits)?", route)) and \
                (number := int(found[1])) in self.pulls:
            if found[2]:
                return self._page(call, [self._commit(each) for each in self.commits[number]])
            return Answer(200, self.pulls[number])
        if route == "GET /repo/pulls":
            return self._page(call, list(self.pulls.values())[::-1])
        if route == "POST /repo/pulls":
            return self._open_draft(call.body, login)
        if found := re.fullmatch(r"PATCH /repo/pulls/(\d+)", route):
            self.pulls[int(found[1])].update(call.body)
            return Answer(200, self.pulls[int(found[1])])
        return self._answer_comments(path, call, login)

    def _open_draft(self, wanted: Json, login: str) -> Answer:
        branch = wanted["head"].split(":")[-1]
        if any(pull["head"].get("ref") == branch and pull["state"] == "open"
               for pull in self.pulls.values()):
            return refusal(422, f"A pull request already exists for {wanted['head']}.")
        head = output_of("git", "-C", self.fork, "rev-parse", f"refs/heads/{branch}")
        pull = self.open(max([999_999, *self.pulls]) + 1, head, base=wanted["base"])
        pull["head"]["ref"] = branch
        pull.update({key: wanted[key] for key in ("title", "body", "draft")}, user={"login": login})
        return Answer(201, pull)

    def _answer_comments(self, path: str, call: Call, login: str) -> Answer:
        if call.body and len(call.body["body"]) > MAX_COMMENT:
            return refusal(422, "Body is too long")
        if path == "/repo/issues/comments":
            return self._page(call, [comment for comment in self._comments
                                     if comment["updated_at"] >= call.query["since"]])
        if (found := re.fullmatch(r"/repo/issues/(\d+)/comments", path)) and \
                (number := int(found[1])) in self.pulls:
            if call.method == "POST" and number in self.locked:
                return refusal(403, "Unable to create comment because issue is locked.")
            if call.method == "POST":
                return Answer(201, self.add_comment(number, login, call.body["body"]))
            return self._page(call, self.comments(number))
        for comment in self._comments:
            if path == f"/repo/issues/comments/{comment['id']}":
                # Whoever may write to a repository may change everybody's comments there.
                if call.method == "DELETE":
                    self.delete_comment(comment)
                    return Answer(204)
                comment.update(call.body or {})
                return Answer(200, comment)
        return refusal(404, "Not Found")

    def _answer_app(self, route: str, call: Call) -> Answer:
        assert self._key
        public: Any = self._key.public_key()
        try:
            claims = jwt.decode(call.token, public, ["RS256"], issuer="42")
        except jwt.InvalidTokenError as error:
            return refusal(401, str(error))
        if not claims["iat"] <= time.time() <= claims["exp"] <= time.time() + 600:
            return refusal(401, "The token's times are wrong")
        if route == "POST /app/installations/7/access_tokens":
            token, expiry = f"token-of-the-app-{len(self.calls)}", time.time() + self.token_seconds
            self.tokens[token] = ("culprit[bot]", expiry)
            return Answer(201, {"token": token, "expires_at": iso_time(expiry)})
        known = {"GET /app": {"slug": "culprit"}, "GET /repo/installation": {"id": 7}}
        return Answer(200, known[route]) if route in known else refusal(404, "Not Found")

    def _commit(self, commit: str) -> Json:
        parents, email, date, message = self.project.git(
            "show", "-s", "--format=%P%x00%ae%x00%at%x00%B", commit).split("\0")
        return {"sha": commit, "parents": [{"sha": each} for each in parents.split()], "commit": {
            "message": message, "author": {"email": email, "date": iso_time(int(date))}}}

    def _page(self, call: Call, items: list[Json]) -> Answer:
        size = min(int(call.query.get("per_page", 30)), self.page_size)
        page, last = int(call.query.get("page", 1)), max(1, -(-len(items) // size))
        path = call.path.replace(f"/repos/{self.repository}", "/repositories/1")
        query = urllib.parse.urlencode({k: v for k, v in call.query.items() if k != "page"})
        links = [f'<{self.link_url}{path}?{query}&page={target}>; rel="{name}"'
                 for name, target in (("prev", page - 1), ("next", page + 1), ("last", last))
                 if 1 <= target <= last and target != page]
        return Answer(200, items[(page - 1) * size:page * size],
                      {"Link": ", ".join(links)} if links else {})
