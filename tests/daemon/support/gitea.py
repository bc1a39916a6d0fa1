"""A real Gitea, with one repository, its author, and an account for Culprit."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Optional

from .daemon import Secret
from .project import Files, Project
from .service import Reply, Service, answers, free_port, output_of, request

SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
DOMAIN = 127.0.0.1
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_CHECK_PWN = false
[service]
DISABLE_REGISTRATION = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[openid]
ENABLE_OPENID_SIGNIN = false
ENABLE_OPENID_SIGNUP = false
[log]
MODE = console
LEVEL = Warn
""" + "".join(f"[{part}]\nENABLED = false\n" for part in (
    "cron", "cron.update_checker", "mailer", "actions", "packages", "mirror", "federation"))

NOBODY = 65534


def find_gitea() -> Optional[str]:
    return shutil.which(os.environ.get("GITEA") or "gitea")


class Gitea(Service):
    repository = "author/llc"

    def __init__(self, folder: Path, program: str) -> None:
        super().__init__(folder / "gitea.log")
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.clone_url = f"{self.url}/{self.repository}.git"
        self.tokens: dict[str, str] = {}
        # Gitea refuses to run as root, and another user cannot enter root's folders.
        self._home = Path(tempfile.mkdtemp(prefix="culprit-gitea-"))
        (self._home / "app.ini").write_text(SETTINGS.format(port=port))
        self._options: dict[str, Any] = {
            "cwd": self._home, "env": {"PATH": os.defpath, "HOME": str(self._home)}}
        if os.geteuid() == 0:
            program = shutil.copy(program, self._home / "gitea")
            for path in (self._home, self._home / "app.ini"):
                os.chown(path, NOBODY, NOBODY)
            self._options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        self._command = [Path(program).absolute(), "-w", self._home, "-c", self._home / "app.ini"]

    def start(self) -> "Gitea":
        if not self.tokens:
            output_of(*self._command, "migrate", **self._options)
            for name in ("author", "culprit"):
                said = output_of(*self._command, "admin", "user", "create", "--username", name,
                                 "--email", f"{name}@localhost.localdomain", "--random-password",
                                 "--must-change-password=false", "--access-token", **self._options)
                self.tokens[name] = next(line.split()[-1] for line in said.splitlines()
                                         if line.startswith("Access token"))
        self.spawn([*self._command, "web"], **self._options)
        self.wait_until(lambda: answers(f"{self.url}/api/v1/version"), "it answered")
        return self

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self._home)

    def settings(self) -> dict[str, object]:
        """For a Daemon that follows the repository and posts there."""
        return {"daemon.remote": self.clone_url, "forge.kind": "gitea", "forge.post": True,
                "forge.api_url": f"{self.url}/api/v1", "forge.repository": self.repository,
                "forge.token": Secret(self.tokens["culprit"])}

    def _send(self, method: str, path: str, body: object = None, user: str = "author") -> Reply:
        return request(method, f"{self.url}/api/v1/{path}", body,
                       {"Authorization": f"token {self.tokens[user]}"})

    def fork(self) -> str:
        """Makes Culprit's own fork, and returns its name."""
        reply = self._send("POST", f"repos/{self.repository}/forks", {}, "culprit")
        return str(reply.json()["full_name"])

    def api(self, method: str, path: str, body: object = None) -> Any:
        """Calls a path under the repository, as its author."""
        return self._send(method, f"repos/{self.repository}/{path}", body).json()

    def push(self, project: Project, refspec: str = "main") -> None:
        header = f"http.extraHeader=Authorization: token {self.tokens['author']}"
        project.git("-c", header, "push", "--quiet", self.clone_url, refspec)

    def host(self, project: Project) -> None:
        self._send("POST", "user/repos", {"name": "llc", "default_branch": "main"}).json()
        self.push(project)

    def open(self, project: Project, title: str, *commits: Files, onto: int = 0) -> int:
        """Opens a pull request on top of main, or of the one `onto`, and returns its number."""
        base = self.api("GET", f"pulls/{onto}")["head"] if onto else {"sha": "main", "ref": "main"}
        project.git("checkout", "--quiet", "--detach", base["sha"])
        for files in commits:
            project.commit(files, title)
        branch = f"change-{project.head[:12]}"
        self.push(project, f"HEAD:refs/heads/{branch}")
        project.git("checkout", "--quiet", "main")
        wanted = {"title": title, "head": branch, "base": base["ref"]}

        def opened() -> Optional[int]:
            reply = self._send("POST", f"repos/{self.repository}/pulls", wanted)
            # Gitea learns of a pushed branch a moment later.
            return None if reply.status == 404 else int(reply.json()["number"])
        return self.wait_until(opened, "it knew the branch")

    def merge(self, project: Project, number: int, style: str = "squash") -> str:
        """Merges a pull request, brings the project up to date, and returns the new head."""
        path = f"repos/{self.repository}/pulls/{number}/merge"
        # It answers 405 while it still looks for conflicts.
        self.wait_until(lambda: self._send("POST", path, {"Do": style}).status != 405, "a merge")
        assert self.api("GET", f"pulls/{number}")["merged"]
        project.git("pull", "--quiet", "--ff-only", self.clone_url, "main")
        return project.head

    def comments(self, number: int) -> list[dict[str, Any]]:
        return list(self.api("GET", f"issues/{number}/comments"))
