"""Things that happen to a project, for the daemon to find out about."""

import re
from dataclasses import dataclass
from typing import Optional

from .daemon import MARKER, Daemon, Json
from .github import GitHub
from .project import BUG, Project


@dataclass
class Breakage:
    good: str
    culprit: str
    bad: str
    report: str

    def send(self, daemon: Daemon, **query: object) -> int:
        """Reports it, and returns the number of its case."""
        query = {"good": self.good, "bad": self.bad, "builder": "llc-x86", **query}
        report = daemon.wait_for_report(daemon.report(self.report, **query))
        assert len(report["cases"]) == 1, report
        return int(report["cases"][0])


def break_main(project: Project, github: Optional[GitHub] = None, number: int = 7,
               bug: str = BUG, part: str = "a") -> Breakage:
    """Lands `bug`, as the pull request `number`, and a harmless commit after it."""
    good = project.head
    culprit = project.commit({f"lib/{part}.sh": bug}, "Choose fewer features")
    if github:
        github.merged(number, culprit)
    return Breakage(good, culprit, project.pad(), project.lit_report())


def premerge_comment(lit_report: str) -> str:
    """What LLVM's premerge checks would write about the failures in lit's output."""
    failures = re.findall(r"(?s)\*+ TEST 'LLVM :: (\S+)' FAILED \*+\n(.*?)\n\*{20}\n", lit_report)
    assert failures
    return ("<!--PREMERGE ADVISOR COMMENT: Linux-->\n# :penguin: Linux x64 Test Results\n\n"
            "## Failed Tests\n\n### LLVM\n" + "".join(
                f"<details>\n<summary>LLVM.{test}</summary>\n\n```\n{output}\n```\n</details>\n"
                for test, output in failures))


class Gate:
    """Holds every llc that is built from now on, while it is shut, so that a case stays running."""

    def __init__(self, project: Project) -> None:
        self._shut = project.folder / "gate-shut"
        self._reached = project.folder / "gate-reached"
        project.commit({"lib/d.sh": f"while [ -e {self._shut} ]; do\n"
                                    f"  touch {self._reached}; sleep 0.05\ndone\n"})

    def shut(self) -> None:
        self._reached.unlink(missing_ok=True)
        self._shut.touch()

    def open(self) -> None:
        self._shut.unlink(missing_ok=True)

    def is_reached(self) -> bool:
        return self._reached.exists()


def wait_for_comment(daemon: Daemon, github: GitHub, number: int, saying: str = "") -> Json:
    """Waits until Culprit's comment on a pull request has the words, and checks that it is one."""
    def own() -> list[Json]:
        return [comment for comment in github.comments(number)
                if comment["user"]["login"].startswith("culprit")
                and comment["body"].startswith(MARKER)]
    daemon.wait_until(lambda: any(saying in comment["body"] for comment in own()),
                      f"#{number} had a comment saying {saying!r}")
    assert len(own()) == 1
    return own()[0]


def wait_for_state(daemon: Daemon, case: int, state: str, noting: str = "") -> Json:
    """Waits until the daemon has a comment of the case in that state, and returns its record."""
    def found(one: Json) -> list[Json]:
        return [comment for comment in one["comments"]
                if comment["state"] == state and noting in (comment["note"] or "")]
    return found(daemon.wait_for_case(case, found))[0]
