"""Chromium, headless and without any traffic of its own."""

import os
import shutil
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from .service import wait_until


def start_chromium(profile: Path) -> Any:
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert browser and driver, "put chromium and chromedriver on the PATH"
    options: Any = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.add_experimental_option("prefs", {"download.default_directory": str(profile / "files")})
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(driver), options=options)


def emulate(browser: Any, width: int, height: int, scheme: str = "light") -> None:
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "features": [{"name": "prefers-color-scheme", "value": scheme}]})


class Page:
    """The browser's current tab."""

    def __init__(self, browser: Any, downloads: Path) -> None:
        self.browser = browser
        self.run = browser.execute_script
        self.downloads = downloads

    def all(self, selector: str) -> list[Any]:
        return list(self.browser.find_elements("css selector", selector))

    def one(self, selector: str) -> Any:
        return wait_until(lambda: self.all(selector), selector)[0]

    def text(self, selector: str = "main") -> str:
        return str(self.run("return document.querySelector(arguments[0])?.innerText ?? ''",
                            selector))

    def links(self, selector: str = "main") -> dict[str, str]:
        """Their addresses, by their texts."""
        return dict(self.run("return [...document.querySelectorAll(arguments[0] + ' a[href]')]"
                             ".map((a) => [a.textContent, a.href])", selector))

    def wait_for(self, words: str, selector: str = "main") -> None:
        wait_until(lambda: words in self.text(selector), f"{selector} to say {words!r}")

    def paste(self, selector: str, text: str) -> None:
        self.run("arguments[0].value = arguments[1]", self.one(selector), text)

    def download(self, link: str) -> str:
        shutil.rmtree(self.downloads, ignore_errors=True)
        anchor = self.browser.find_element("link text", link)
        file = self.downloads / str(anchor.get_dom_attribute("download"))
        anchor.click()
        return wait_until(lambda: file.read_text() if file.exists() else "",
                          f"{file.name} to arrive")

    def log_in(self, token: str) -> None:
        wait_until(self.one("#token").is_displayed, "the dialog")
        self.one("#token").clear()
        self.one("#token").send_keys(token + "\n")
