"""The end of the demo with --serve: the daemon triages the report, and shows it on its board."""

import contextlib
import http.client
import json
import os
import secrets
import signal
import subprocess
import sys
import urllib.parse
import webbrowser
from pathlib import Path

import history


def send_report(url: str, token: str, report: Path, commits: history.History) -> None:
    query = urllib.parse.urlencode({"builder": "demo-x86_64", "good": commits.good,
                                    "bad": commits.bad})
    with contextlib.closing(http.client.HTTPConnection(url.removeprefix("http://"))) as link:
        link.request("POST", f"/api/v1/reports?{query}", report.read_bytes(),
                     {"Authorization": f"Bearer {token}"})
        reply = link.getresponse()
        if reply.status != 202:
            sys.exit(f"the daemon has refused the report: {reply.read().decode()}")


def serve(culprit: Path, folder: Path, report: Path, commits: history.History) -> int:
    """Runs until Ctrl-C."""
    token = secrets.token_urlsafe(12)
    config = folder / "culprit.toml"
    config.write_text('repo = "repo"\nstate_dir = "state"\n\n[daemon]\nlisten = "127.0.0.1:0"\n'
                      'token = { env = "CULPRIT_TOKEN" }\n')
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    # In a session of its own, so that Ctrl-C reaches it only once.
    with subprocess.Popen([culprit, "serve", "--json", "--config", config], stdout=subprocess.PIPE,
                          env={**os.environ, "CULPRIT_TOKEN": token},
                          start_new_session=True) as daemon:
        try:
            assert daemon.stdout
            if not (line := daemon.stdout.readline()):
                return 1
            url = json.loads(line)["url"]
            send_report(url, token, report, commits)
            print(f"\nThe board:  {url}\nThe token:  {token}\n"
                  f"The planted commit is {commits.planted[:12]}. Ctrl-C stops the daemon.\n",
                  flush=True)
            if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
                webbrowser.open(url)
            daemon.wait()
            return 1
        except KeyboardInterrupt:
            return 0
        finally:
            daemon.terminate()
