"""The end of the demo with --serve: the daemon gets the reports, and shows them on its board."""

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

# A route of the API, its parameters and its body.
Delivery = tuple[str, dict[str, str], str]


def send(url: str, token: str, delivery: Delivery) -> None:
    route, query, body = delivery
    with contextlib.closing(http.client.HTTPConnection(url.removeprefix("http://"))) as link:
        link.request("POST", f"/api/v1/{route}?{urllib.parse.urlencode(query)}", body.encode(),
                     {"Authorization": f"Bearer {token}"})
        reply = link.getresponse()
        if reply.status != 202:
            sys.exit(f"the daemon has refused the report: {reply.read().decode()}")


def serve(culprit: Path, folder: Path, deliveries: list[Delivery]) -> int:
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
            for delivery in deliveries:
                send(url, token, delivery)
            print(f"\nThe board:  {url}\nThe token:  {token}\n"
                  "The cases fill in as you watch. Ctrl-C stops the daemon.\n", flush=True)
            if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
                webbrowser.open(url)
            daemon.wait()
            return 1
        except KeyboardInterrupt:
            return 0
        finally:
            daemon.terminate()
