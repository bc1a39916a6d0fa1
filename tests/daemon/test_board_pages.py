"""The board's search, its lists and its forms, in Chromium."""

import contextlib
import sqlite3
import time
from urllib.parse import quote

import pytest
from selenium.webdriver import ActionChains, Keys

from support import archive
from support.browser import emulate
from support.buildbot import checking
from support.daemon import TOKEN
from support.project import BUG, FLUSH_MESSAGE, FLUSH_TEST
from support.scenes import Gate, break_main
from support.service import wait_until

FAILING = "llc -mtriple=i386 -mattr=-sse2"


@pytest.fixture
def old_daemon(serve):
    daemon = serve()
    archive.fill(daemon.state_dir / "culprit.sqlite", 130)
    return daemon


def listed(page):
    return page.run("return [...document.querySelectorAll('article')]"
                    ".map((row) => Number(row.id.slice(5)))")


def press(page, *keys):
    ActionChains(page.browser).send_keys(*keys).perform()


def tab_to(page, selector):
    for _ in range(40):
        press(page, Keys.TAB)
        if page.run("return document.activeElement.matches(arguments[0])", selector):
            return
    pytest.fail(f"the keyboard does not reach {selector}")


def test_the_api_finds_cases_by_each_filter_and_by_free_text(old_daemon):
    def found(query):
        return [case["id"] for case in old_daemon.get(f"cases?{query}")["cases"]]

    for query in ["test=TEST-42.ll", "pull_request=1042", f"commit={archive.hash_of(42)[:8]}",
                  f"commit={archive.hash_of(42, 2).upper()}", "q=test-42.ll", "q=%231042", "q=1042",
                  f"q={archive.hash_of(42)[:10]}", "q=area0+number+42+builder-0+fixed"]:
        assert found(query) == [42], query
    for pasted in ["FAIL: LLVM :: Area0/test-42.ll (7 of 9)", "'llvm/test/Area0/test-42.ll'",
                   "(#1042)", "https://forge.example/llvm/llc/pull/1042/files",
                   f"https://forge.example/llvm/llc/commit/{archive.hash_of(42)}"]:
        assert found(f"q={quote(pasted)}") == [42], pasted
    assert found("author=author+2&builder=builder-0&verdict=fixed") == [102, 72, 42, 12]
    assert found("q=100%25_sure") == found("q=cannot+select") == [1]
    for query in ["", "q=test&state=open", "q=%23104", "q=_%25", "q=%27+OR+1+--",
                  f"commit={archive.hash_of(42, 0)}"]:
        assert found(query) == [], query
    first = old_daemon.get("cases?verdict=flaky&limit=20")
    rest = old_daemon.get(f"cases?verdict=flaky&limit=20&before={first['next']}")
    assert [case["id"] for case in first["cases"] + rest["cases"]] == list(range(126, 0, -5))
    assert rest["next"] is None
    for query, words in [("verdict=bad", "bad-test"), ("commit=main", "hexadecimal"),
                         ("pull_request=x", "a number"), ("q=" + "a+" * 11, "fewer")]:
        reply = old_daemon.request("GET", f"cases?{query}")
        assert reply.status == 400 and words in reply.text


def test_a_case_without_an_answer_is_found_by_its_message_and_its_suspects(project, serve, page):
    gate = Gate(project)
    breakage = break_main(project)
    bad = project.commit({"docs/a.rst": ""}, "Add a note (#12)")
    daemon = serve()
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "culprit.sqlite")) as database:
        database.executemany(
            "INSERT INTO builds (builder, result, finished) VALUES ('x86', ?, ?)",
            [(result, time.time() - days * 86400 - 60) for days, result in
             [(9, "unread"), (8, "green"), (3, "unread"), (1, "unread")]])
        database.commit()
    log = project.lit_report()
    gate.shut()
    daemon.report(log, good=breakage.good, bad=bad, builder="x86")
    daemon.wait_until(gate.is_reached)
    for query in ["q=clflush", "author=test", "pull_request=12"]:
        assert [case["id"] for case in daemon.get(f"cases?{query}")["cases"]] == [1], query
    page.browser.get(daemon.url)
    assert "red since 3 days ago" in page.text("#case-1")
    gate.open()
    daemon.wait_for_case(1)
    assert daemon.get("cases?pull_request=12")["cases"] == []


def test_a_search_by_keyboard_has_pages_and_an_address_to_share(old_daemon, page):
    page.browser.get(old_daemon.url)
    tab_to(page, "nav a[href$=search]")
    press(page, Keys.ENTER)
    page.one("#search")
    tab_to(page, "[name=q]")
    press(page, "change number", Keys.ENTER)
    wait_until(lambda: page.browser.current_url.endswith("/search?q=change+number"))
    seen = listed(page)
    while page.all("a#older"):
        page.browser.get(page.links("#pages")["Older cases"])
        seen += listed(page)
    assert seen == list(range(130, 0, -1))

    tab_to(page, "#filters summary")
    press(page, Keys.ENTER)
    tab_to(page, "[name=author]")
    press(page, "Author 2")
    tab_to(page, "[name=verdict]")
    press(page, "fixed")
    tab_to(page, "[name=state]")
    page.one("[name=builder]").send_keys("builder-0\n")
    wait_until(lambda: listed(page) == [102, 72, 42, 12], "the four cases")
    page.browser.get(page.browser.current_url)
    assert listed(page) == [102, 72, 42, 12]
    assert page.one("[name=verdict]").get_attribute("value") == "fixed"

    page.browser.get(f"{old_daemon.url}/search?commit=%22%3E%3Cb%3E")
    assert "hexadecimal" in page.text("#search-error")
    assert page.one("[name=commit]").get_attribute("value") == '"><b>'


def test_flaky_tests_unhealthy_builders_and_dropped_reports_are_listed(old_daemon, page):
    with contextlib.closing(sqlite3.connect(old_daemon.state_dir / "culprit.sqlite")) as database:
        database.executemany(
            "INSERT INTO builds (builder, result, is_flake, finished) VALUES (?, ?, ?, ?)",
            [(builder, result, int(result == "red"), time.time())
             for builder, result in 4 * [("racy", "red"), ("racy", "green"), ("far", "lost"),
                                         ("sound", "green")]])
        database.commit()
    page.browser.get(f"{old_daemon.url}/flaky")
    unhealthy = page.text("#unhealthy")
    assert "4 of its last 8 builds were flakes" in unhealthy and "sound" not in unhealthy
    assert "4 of its last 4 builds were lost" in unhealthy
    page.browser.get(page.links("#flaky-tests")["Area0/test-126.ll"])
    assert listed(page) == [126]

    old_daemon.wait_for_report(old_daemon.report("All is well.", builder="<b>x86"))
    page.browser.get(f"{old_daemon.url}/dropped")
    assert "no failure in it" in page.text("#report-1") and "<b>x86" in page.text("#report-1")


def test_a_crash_is_shrunk_from_a_file_and_from_an_issue(serve, page, tmp_path):
    daemon = serve()
    file = tmp_path / "my crash (1).ll"
    file.write_text(FLUSH_TEST)
    page.browser.get(f"{daemon.url}/shrink")
    page.one("#submit").click()
    page.wait_for("nothing to send", "#send-error")
    page.one("#file").send_keys(str(file))
    page.one("#command").send_keys(f"$ build/bin/{FAILING} < crash.ll\n")
    page.log_in(TOKEN)
    page.wait_for("Download the lit test")
    assert page.browser.current_url == f"{daemon.url}/cases/1"
    assert FLUSH_MESSAGE in page.text() and "2 instructions" in page.text(".sizes .last")
    assert "@sum" not in (small := page.download("Download")) and "clflush" in small
    assert page.download("Download the lit test").startswith("; RUN: llc")

    def paste(text):
        page.browser.get(f"{daemon.url}/shrink")
        page.paste("#text", text)
        ActionChains(page.browser).double_click(page.one("#submit")).perform()

    code = FLUSH_TEST[FLUSH_TEST.index("define"):]
    paste(f"This crashes with `{FAILING} a.ll`:\n\n```llvm\n{code}```\n")
    page.wait_for("Download the lit test")
    paste(FLUSH_TEST)
    page.wait_for("the input does not fail", "#state")
    assert len(daemon.cases()) == 3

    page.browser.get(f"{daemon.url}/shrink")
    page.paste("#text", code)
    page.one("#command").send_keys(f"; RUN: not --crash {FAILING} <%s 2>&1 | FileCheck %s\n")
    page.wait_for("Download the lit test")
    page.browser.get(f"{daemon.url}/search?q=clflush")
    assert listed(page) == [4, 2, 1] and FLUSH_MESSAGE in page.text("#case-4")


@pytest.mark.imitation
def test_a_log_or_a_link_is_triaged_and_a_failure_says_why(project, start_buildbot, serve, page):
    def send(text, **fields):
        page.browser.get(f"{daemon.url}/triage")
        page.paste("#text", text)
        for name, value in fields.items():
            page.one(f"#{name}").send_keys(value)
        page.one("#submit").click()

    buildbot = start_buildbot(checking(project.path, project.check_script))
    buildbot.build(project.good)
    daemon = serve({"buildbot.url": buildbot.url, "daemon.poll_seconds": 3600})
    culprit = project.commit({"lib/a.sh": BUG})
    red, = buildbot.build(culprit, project.pad())

    send(f" {buildbot.page_of(red)}\n")
    page.log_in(TOKEN)
    page.wait_for("regression", "#answer")
    assert culprit[:12] in page.text("#answer")
    assert page.links("#reports")["llc-x86"].endswith(f"/builds/{red['number']}")
    send(project.lit_report(), bad=f" {culprit[:10]} ", builder="mine")
    page.wait_for("mine", "#reports")

    send(project.lit_report(), bad="main")
    page.wait_for("a commit's hash", "#send-error")
    for text, why in [(project.lit_report(), "names no commit"),
                      (buildbot.page_of({**red, "number": 99}), "no such build"),
                      ("http://127.0.0.1:1/#/builders/1/builds/2", "not followed")]:
        send(text)
        page.wait_for(why, "#state")


def test_every_page_fits_a_phone_and_can_be_read_in_the_dark(old_daemon, page):
    report = old_daemon.wait_for_report(old_daemon.report("All is well.", builder="x" * 200))
    # The least contrast of any text with the nearest background behind it, as WCAG computes it.
    contrast = """
        const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
        const light = (colour) => {
          pixel.fillStyle = colour;
          pixel.fillRect(0, 0, 1, 1);
          const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((c) => (c / 255) ** 2.2);
          return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const behind = (node) => {
          const colour = getComputedStyle(node).backgroundColor;
          return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
        };
        const nodes = document.querySelectorAll("body :not(svg, svg *, option)");
        return Math.min(...[...nodes].map((node) => {
          const ratio = light(getComputedStyle(node).color) / light(behind(node));
          return Math.max(ratio, 1 / ratio);
        }));"""
    for scheme in ("light", "dark"):
        emulate(page.browser, 340, 700, scheme)
        for path in ["", "search?author=Author", "cases/1", "flaky", "dropped", "shrink", "triage",
                     f"reports/{report['id']}", "nothing"]:
            page.browser.get(f"{old_daemon.url}/{path}")
            assert page.run("return document.documentElement.scrollWidth") <= 340, path
            assert page.run(contrast) >= 4.5, (scheme, path)
