"""What the daemon does with its cores: several cases at once, and storing commits while idle."""

import re

import pytest

from support.project import BUG, COUNT_BUG, COUNT_PATH, COUNT_TEST
from support.scenes import Gate, break_main

pytestmark = pytest.mark.imitation


@pytest.mark.parametrize("slots", [1, 2])
def test_a_long_case_does_not_hold_up_a_new_breakage(project, serve, slots):
    shut, reached = project.folder / "shut", project.folder / "reached"
    project.commit({COUNT_PATH: COUNT_TEST, "lib/d.sh": f"""\
case "$later$*" in -*sse2*) while [ -e {shut} ]; do touch {reached}; sleep 0.1; done; esac\n"""})
    first = break_main(project)
    project.commit({"lib/c.sh": "later=yes\n"})
    second = break_main(project, bug=COUNT_BUG, part="b")
    daemon = serve({"build.slots": slots, "test.timeout": 600})
    shut.touch()
    long = first.send(daemon)
    daemon.wait_until(reached.exists, "the first case ran")
    new = max(daemon.wait_for_report(
        daemon.report(second.report, good=first.good, bad=second.bad))["cases"])
    assert daemon.wait_for_case(new)["culprit"] == second.culprit
    assert (f"case {long} is stopped" in daemon.log) == (slots == 1)
    shut.unlink()
    assert daemon.wait_for_case(long)["culprit"] == first.culprit


def test_a_running_case_takes_the_intersection_of_the_builders_ranges(project, serve):
    gate = Gate(project)
    wide = {"good": project.head}
    project.pad(6)
    breakage = break_main(project)
    wide["bad"] = project.pad(6)
    daemon = serve()
    gate.shut()
    case = breakage.send(daemon, **wide)
    daemon.wait_until(gate.is_reached, "the case ran")
    assert breakage.send(daemon, builder="later", bad=wide["bad"]) == case
    assert breakage.send(daemon, builder="earlier", good=wide["good"]) == case
    gate.open()
    done = daemon.wait_for_case(case)
    assert (done["good"], done["bad"], done["culprit"]) == (breakage.good, breakage.bad,
                                                            breakage.culprit)


def test_each_commit_that_lands_is_stored_and_the_newest_first(project, serve):
    daemon = serve({"daemon.warm": True})
    daemon.wait_until(lambda: f"the tip {project.good[:12]} is built" in daemon.log, "it was warm")
    daemon.stop()
    landed = [project.commit({"lib/a.sh": text}) for text in ("a=1\n", BUG, BUG + "a=3\n")]
    daemon.start()
    daemon.wait_until(lambda: f"{landed[0][:12]} is built" in daemon.log, "it had caught up")
    assert re.findall(r"(\w+) is built", daemon.log)[1:] == [one[:12] for one in reversed(landed)]
    case = daemon.triage(project.lit_report(), good=project.good, bad=project.head)
    assert (case["culprit"], case["evidence"]) == (landed[1], "parent")
    assert all(probe["clean"] for probe in case["probes"] if not probe["reverts"])
