"""The board and a case's page, in Chromium."""

import contextlib
import itertools
import sqlite3
import time

from selenium.webdriver import ActionChains

from support.browser import emulate
from support.daemon import TOKEN
from support.project import BUG, COUNT_BUG, COUNT_PATH, COUNT_TEST, FLUSH_MESSAGE, FLUSH_TEST
from support.scenes import Gate, break_main, wait_for_comment, wait_for_state
from support.service import wait_until

MARKUP = "<img src=x class=injected onerror=alert(1)>{{id}}"


def test_markup_stays_text_and_the_pages_fit_a_phone(project, serve, page):
    project.commit({"test/CodeGen/X86/flush.ll": None,
                    f"test/{MARKUP}.ll": FLUSH_TEST.replace("%s", '"%s"', 2)})
    good = project.head
    project.pad(3)
    culprit = project.commit({"lib/a.sh": f"echo '</pre>{MARKUP}' >&2\n{BUG}"}, f"{MARKUP} (#7)")
    bad = project.pad(3)
    project.pad()
    daemon = serve()
    case = daemon.triage(project.lit_report(), good=good, bad=bad, builder=MARKUP + "x" * 100)
    assert case["culprit"] == culprit

    page.browser.get(daemon.url)
    row = page.text(f"#case-{case['id']}")
    assert "regression" in row and "Advice: revert" in row and row.count(MARKUP) == 3
    assert not page.all(".injected")
    emulate(page.browser, 340, 700)
    assert page.run("return document.documentElement.scrollWidth") <= 340

    page.one("#open h3 a").click()
    page.wait_for(f'{culprit[:12]} "{MARKUP} (#7)" broke {MARKUP}.ll', "#answer")
    assert MARKUP in page.browser.title
    marks = page.all(".range .mark")
    assert len(marks) == len(case["probes"])
    assert len(page.all(".range .mark.revert")) == sum(bool(p["reverts"]) for p in case["probes"])
    assert page.all(".range .elsewhere")  # for the probes at the tip
    page.one(".range .mark.fails").click()
    page.wait_for(FLUSH_MESSAGE, ".probe[open] pre")
    assert f"</pre>{MARKUP}" in page.text(".probe[open] pre")
    page.run("for (const fold of document.querySelectorAll('details')) fold.open = true")
    assert "@llvm.x86.sse2.clflush" in page.text("#reduction-0")
    assert page.all(".sizes path") and "Revert" in page.text("#patch-0")
    assert "**Verdict: regression.**" in page.text("#preview")
    assert not page.all(".injected")

    assert page.run("return document.documentElement.scrollWidth") <= 340
    boxes = page.run("return [...document.querySelectorAll('.range .mark rect')]"
                     ".map((mark) => mark.getBoundingClientRect().toJSON())")
    for a, b in itertools.combinations(boxes, 2):
        assert abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"]
    colours = "return getComputedStyle(document.body).backgroundColor"
    light = page.run(colours)
    emulate(page.browser, 340, 700, "dark")
    assert page.run(colours) != light
    assert all(name.startswith(daemon.url + "/") for name in page.run(
        "return performance.getEntriesByType('resource').map((entry) => entry.name)"))

    with contextlib.closing(sqlite3.connect(daemon.state_dir / "culprit.sqlite")) as database:
        database.executescript("UPDATE cases SET url = 'https://ci.example/\"><b>';"
                               "UPDATE sightings SET url = 'javascript:alert(1)//http://a'")
    page.browser.refresh()
    assert page.one("#case-heading a").get_dom_attribute("href") == 'https://ci.example/"><b>'
    assert MARKUP in page.text("#reports") and not page.all("#reports a")


def test_pages_update_by_themselves_and_show_the_early_answer(project, serve, page):
    shut, ticket = project.folder / "shut", project.folder / "ticket"
    good = project.commit({"lib/d.sh": f"while [ -e {shut} ] && ! rm {ticket} 2>/dev/null; do\n"
                                       "  sleep 0.02\ndone\n"})
    project.pad(6)
    # The culprit names what fails, so its revert is tried first.
    (project.path / "lib/Target/X86").mkdir(parents=True)
    (project.path / "lib/Target/X86/X86Flush.td").write_text("int_x86_sse2_clflush\n")
    breakage = break_main(project)
    breakage.bad = project.pad(6)
    daemon = serve()
    page.browser.get(daemon.url)
    page.wait_for("Nothing is red")
    page.run("window.unchanged = true")
    shut.touch()
    number = breakage.send(daemon, good=good)
    page.wait_for("running", f"#case-{number}")
    # llc may run once for each ticket, so the case goes no further than its early answer.
    daemon.wait_until(lambda: daemon.case(number)["culprit"] or ticket.touch())
    page.wait_for("early answer", f"#case-{number}")
    assert page.run("return window.unchanged") and page.browser.title.startswith("1 red")

    emulate(page.browser, 1100, 300)
    page.browser.get(f"{daemon.url}/cases/{number}")
    assert "early answer" in page.text("#answer") and breakage.culprit[:12] in page.text("#answer")
    fold = page.one(".probe summary")
    fold.click()
    log = wait_until(lambda: page.text(".probe[open] pre"))
    place = "return document.activeElement.getBoundingClientRect().top"
    page.run("arguments[0].scrollIntoView()", fold)
    before = page.run(place)
    shut.unlink()
    page.wait_for("regression", "#answer")
    assert "early answer" not in page.text()
    assert page.browser.switch_to.active_element == fold and page.text(".probe[open] pre") == log
    assert page.run("return scrollY") > 0 and abs(page.run(place) - before) < 2

    assert not page.one("#offline").is_displayed()
    daemon.stop()
    wait_until(page.one("#offline").is_displayed)


def test_the_buttons_work_with_the_token_and_not_without(project, github, serve, page):
    gate = Gate(project)
    breakage = break_main(project, github)
    daemon = serve({**github.settings(), "forge.post": False})
    gate.shut()
    number = breakage.send(daemon)
    daemon.wait_until(gate.is_reached)
    page.browser.get(f"{daemon.url}/cases/{number}")
    page.one("#cancel").click()
    page.log_in("not the token")
    page.wait_for("That is not the token", "#token-error")
    assert daemon.case(number)["state"] == "running"
    page.log_in(TOKEN)
    page.wait_for("cancelled by a person")
    assert daemon.case(number)["state"] == "cancelled"

    gate.open()
    page.one("#retry").click()
    wait_for_state(daemon, number, "held")
    page.wait_for("held", "#comment-7")
    # A token that has been replaced since is asked for again.
    page.run("localStorage.setItem('token', 'stale')")
    page.one("#post").click()
    wait_until(page.one("#token").is_displayed)
    assert github.comments(7) == [] and daemon.case(number)["comments"][0]["state"] == "held"
    page.log_in(TOKEN)
    wait_for_comment(daemon, github, 7, "regression")
    page.wait_for("posted", "#comment-7")
    assert not page.all("#post")

    page.one("#login").click()
    page.one("#cancel").click()
    assert page.one("#token").is_displayed() and daemon.case(number)["open"]


def test_two_culprits_are_shown_each_with_whom_to_ask_and_with_its_own_range(
        project, github, serve, page):
    good = project.commit({COUNT_PATH: COUNT_TEST})
    # The subject names another pull request than the forge does.
    crashing = github.merged(7, project.commit({"lib/a.sh": BUG}, "Choose fewer features (#3)"))
    project.pad()
    counting = github.merged(8, project.commit({"lib/b.sh": COUNT_BUG}, "Count by hand"))
    daemon = serve(github.revert_settings() | {"revert.automatic": False})
    build = "http://127.0.0.1:1/#/builders/1/builds/2"
    case = daemon.triage(project.lit_report(), good=good, bad=project.pad(), builder="x86",
                         url=build)
    wait_for_comment(daemon, github, 8)

    page.browser.get(daemon.url)
    row = page.text("#case-1")
    assert "red since" in row and row.count("Advice: revert") == 2 and row.count("by Test") == 2
    site = f"{github.url}/{github.repository}"
    links = page.links("#case-1")
    assert links.pop("Test").startswith(f"{github.url}/search?q=repo%3Allvm%2Fllc%20author-name")
    assert links == {case["title"]: f"{daemon.url}/cases/1", "x86": build,
                     crashing[:12]: f"{site}/commit/{crashing}",
                     "pull request #7": f"{site}/pull/7",
                     counting[:12]: f"{site}/commit/{counting}",
                     "pull request #8": f"{site}/pull/8"}

    page.one("#open h3 a").click()
    page.run("for (const fold of document.querySelectorAll('details')) fold.open = true")
    for index, finding in enumerate(case["findings"]):
        assert finding["culprit"][:12] in page.text(f"#search-{index} .range").split("culprit")[1]
        marked, = [line for line in page.text(f"#commits-{index}").splitlines()
                   if "culprit" in line]
        assert marked.startswith(finding["culprit"][:12])

    assert "CHECK: popcntl" in page.text("#answer .expected")
    assert "count:" in page.text("#answer .actual")
    assert "popcntl" not in page.text("#answer .actual")
    assert "popcnt" in page.text("#work .expected mark")
    assert "popcnt" not in page.text("#work .actual")
    expected, actual = (page.one(f"#answer .{side}").rect for side in ("expected", "actual"))
    assert expected["y"] == actual["y"] and expected["x"] < actual["x"]

    page.one("#revert-1").click()
    page.log_in(TOKEN)
    page.wait_for("Pull request #", "#revert-request-1")
    draft, = github.drafts()
    assert case["findings"][1]["culprit"] in draft["body"]
    page.browser.get(daemon.url)
    assert page.text("#case-1").count("waits for review") == 1
    assert f"Draft #{draft['number']}" in page.links("#case-1")


def test_a_double_click_is_done_once_and_a_new_tab_is_still_logged_in(project, serve, page):
    gate = Gate(project)
    breakage = break_main(project)
    daemon = serve()
    gate.shut()
    number = breakage.send(daemon)
    daemon.wait_until(gate.is_reached)
    page.browser.get(daemon.url)
    page.one("#login").click()
    page.log_in(TOKEN)
    page.wait_for("Log out", "#login")

    first = page.browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    page.browser.get(f"{daemon.url}/cases/{number}")
    for pause in (0, 1):
        for button, is_open in (("#cancel", False), ("#retry", True)):
            wait_until(page.one(button).is_enabled)
            page.run("performance.clearResourceTimings()")
            ActionChains(page.browser).click(page.one(button)).pause(pause).click().perform()
            wait_until(lambda: not page.one(button).is_enabled(), "the page to change")
            assert daemon.case(number)["open"] == is_open
            assert page.run("return performance.getEntriesByType('resource')"
                            ".filter((entry) => entry.name.includes('/api/')).length") == 1
    page.one("#login").click()
    page.browser.close()
    page.browser.switch_to.window(first)
    page.wait_for("Log in", "#login")


def test_an_old_case_has_its_age_of_today_and_nothing_promises_a_post_without_a_forge(
        project, serve, page):
    good = project.head
    culprit = project.commit({"lib/a.sh": BUG}, "Choose fewer features (#7)")
    daemon = serve()
    case = daemon.triage(project.lit_report(), good=good, bad=culprit)
    assert "under an hour old. It was committed at 20" in case["comment"]
    wait_for_state(daemon, case["id"], "held")
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "culprit.sqlite")) as database:
        database.execute("UPDATE findings SET json = json_set(json, ?, ?)",
                         [f'$[0].commits."{culprit}".time', int(time.time()) - 9 * 86400])
        database.commit()
    page.browser.get(f"{daemon.url}/cases/{case['id']}")
    assert "9 days old" in page.text("#answer") and "an hour old" not in page.text("#answer")
    assert "no forge" in page.text("#comment") and not page.all("#post")
    assert "be posted" not in page.browser.page_source
    assert page.links("#answer") == {"Test": f"{daemon.url}/search?author=Test"}
    page.browser.get(daemon.url)
    assert "No forge" in page.text("#open-heading") and "ask its author" in page.text("#open")


def test_a_wrong_address_gets_a_page_that_leads_back(serve, page):
    daemon = serve()
    for path, words in [("/nothing/at/all", "nothing at this path"), ("/cases/9", "no case 9"),
                        ("/cases/x", "nothing at this path"), ("/?before=x", "must be a number")]:
        page.browser.get(daemon.url + path)
        assert words in page.text()
        assert page.links()["See what is red now"] == daemon.url + "/"
    assert daemon.request("GET", "/nothing").status == 404
    assert daemon.request("GET", "nothing").headers["content-type"] == "application/json"
