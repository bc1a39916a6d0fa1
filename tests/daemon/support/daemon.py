"""The real `culprit serve`, with a configuration of its own."""

import json
import os
import re
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from .service import Reply, Service, request

CULPRIT = Path(os.environ.get("CULPRIT") or Path(__file__).parents[3] / "build/culprit").absolute()
TOKEN = "token-of-the-daemon"
MARKER = "<!-- culprit -->"
URL_LINE = re.compile(r"^(http://\S+)\n", re.MULTILINE)

Json = dict[str, Any]


@dataclass
class Secret:
    """A setting that is written to a file of its own."""
    value: str


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(str(value) if isinstance(value, Path) else value)


class Daemon(Service):
    def __init__(self, folder: Path, repo: Path, settings: Optional[Mapping[str, object]] = None,
                 environment: Optional[Mapping[str, str]] = None) -> None:
        """`settings` has dotted keys, as in {"daemon.max_queue": 2}; None takes a default out."""
        super().__init__(folder / "culprit.log")
        self.folder = folder
        self.config_file = folder / "culprit.toml"
        self.environment = dict(environment or {})
        self.url = ""
        self.settings: dict[str, object] = {
            "repo": repo,
            "state_dir": folder / "state",
            "daemon.listen": "127.0.0.1:0",
            "daemon.poll_seconds": 0.2,
            "daemon.token": Secret(TOKEN),
        }
        self.configure(settings or {})

    @property
    def state_dir(self) -> Path:
        return Path(str(self.settings["state_dir"]))

    def configure(self, settings: Mapping[str, object]) -> None:
        """Takes effect at the next start."""
        self.settings = {k: v for k, v in {**self.settings, **settings}.items() if v is not None}
        if any(key.startswith("forge.") for key in self.settings):
            assert re.match(r"https?://127\.0\.0\.1:", str(self.settings.get("forge.api_url"))), \
                "set forge.api_url to a server of the test, or the daemon would call GitHub"
        lines = []
        for key, value in self.settings.items():
            if isinstance(value, Secret):
                file = self.folder / f"{key}.secret"
                file.touch(0o600)
                file.write_text(value.value + "\n")
                value = {"file": file}
            lines.append(f"{key} = {toml(value)}\n")
        self.config_file.write_text("".join(lines))

    def launch(self, wrapper: Sequence[object] = ()) -> None:
        """Does not wait. `wrapper` is a command that ends by executing its further arguments."""
        # What a killed daemon leaves behind goes away with the test's folder.
        (self.folder / "tmp").mkdir(exist_ok=True)
        self.spawn([*wrapper, CULPRIT, "serve", "--config", self.config_file],
                   env={**os.environ, "TMPDIR": str(self.folder / "tmp"), **self.environment})

    def start(self, wrapper: Sequence[object] = ()) -> "Daemon":
        earlier = len(self.log)
        self.launch(wrapper)
        said = self.wait_until(lambda: URL_LINE.search(self.log, earlier), "it listened")
        self.url = said[1]
        return self

    def restart(self, settings: Optional[Mapping[str, object]] = None) -> None:
        if self.running:
            self.stop()
        self.configure(settings or {})
        self.start()

    def request(self, method: str, path: str, body: object = None,
                headers: Optional[Mapping[str, str]] = None) -> Reply:
        """Sends no token. A path without a leading slash is under /api/v1/."""
        return request(method, self.url + ("" if path.startswith("/") else "/api/v1/") + path, body,
                       headers)

    def get(self, path: str) -> Any:
        return self.request("GET", path).json()

    def post(self, path: str, body: object = b"", headers: Optional[Mapping[str, str]] = None,
             **query: object) -> Reply:
        """Sends the token."""
        return self.request("POST", path + ("?" + urllib.parse.urlencode(query) if query else ""),
                            body, {"Authorization": f"Bearer {TOKEN}", **(headers or {})})

    def report(self, text: str, **query: object) -> int:
        """Posts a report, and returns its number."""
        return int(self.post("reports", text, None, **query).json()["report"])

    def case(self, number: int) -> Json:
        return dict(self.get(f"cases/{number}"))

    def cases(self, state: str = "") -> list[Json]:
        """Oldest first; by default both the open and the closed ones."""
        found = {case["id"]: case for which in ([state] if state else ["open", "closed"])
                 for case in self.get(f"cases?state={which}&limit=100")["cases"]}
        return [found[number] for number in sorted(found)]

    def problems(self) -> str:
        return "\n".join(json.dumps(problem) for problem in self.get("status")["problems"])

    def wait_for_report(self, number: int) -> Json:
        """Waits until it has been read or dropped."""
        def settled() -> Optional[Json]:
            report = self.get(f"reports/{number}")
            return dict(report) if report["state"] != "waiting" else None
        return self.wait_until(settled, f"report {number} was read")

    def wait_for_case(self, number: int,
                      condition: Optional[Callable[[Json], object]] = None) -> Json:
        """Waits for `condition`, by default until the case's run has ended."""
        def reached() -> Optional[Json]:
            case = self.case(number)
            holds = condition(case) if condition else case["state"] not in ("queued", "running")
            return case if holds else None
        return self.wait_until(reached, f"case {number} got there")

    def triage(self, text: str, **query: object) -> Json:
        """Posts a report, and returns its one case once that has run."""
        report = self.wait_for_report(self.report(text, **query))
        assert len(report["cases"]) == 1, report
        return self.wait_for_case(report["cases"][0])
