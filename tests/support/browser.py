"""Chromium, driven as a person would."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import PATIENCE
from tests.support.web import PASSWORD

# Chromium logs every answer of 400 or more, also a refusal that the page then explains.
_REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of (403|409|422)")
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")  # The first is the quickest.
_DESKTOP, _PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    assert program, "Chromium is missing: scripts/ensure-servers.sh installs it."
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """One person's browser. `faults` holds console errors, dialogs and requests to other hosts."""

    def __init__(self, browser, url, **options):
        self.url, self.faults = url, []
        self.warnings = 0
        """How often a page has warned of losing typed text."""
        self._context = browser.new_context(base_url=url, **{"viewport": _DESKTOP} | options)
        self._context.set_default_timeout(PATIENCE * 1000)
        self.page = page = self._context.new_page()
        page.on("console", self._logged)
        page.on("pageerror", self.faults.append)
        page.on("dialog", self._asked)
        page.on("request", lambda request: request.url.startswith((url, "data:")) or self.faults.append(request.url))

    def _asked(self, dialog):
        if dialog.type == "beforeunload":
            self.warnings += 1
            dialog.accept()
        else:
            self.faults.append(dialog.message)
            dialog.dismiss()

    def _logged(self, message):
        if message.type == "error" and not _REFUSAL.match(message.text):
            self.faults.append(f"{self.page.url}: {message.text}")

    def go(self, path):
        self.page.goto(path)
        return self

    def join(self, link, name=None):
        self.go(link)
        if name:
            self.fill("Name", name)
        self.fill("Password", PASSWORD).fill("Repeat it", PASSWORD).page.keyboard.press("Enter")
        return self.sees("Welcome")

    def field(self, label, within=None):
        """The visible control whose label begins with `label`."""
        return self._part(within).get_by_label(re.compile(rf"^\s*{re.escape(label)}")).filter(visible=True)

    def fill(self, label, text):
        self.field(label).fill(text)
        return self

    def click(self, label, within=None):
        """A link or a button; `within` is a text of the list's row that holds it."""
        controls = self._part(within).locator("a, button, summary").filter(visible=True)
        controls.filter(has_text=re.compile(rf"^\s*{re.escape(label)}\s*\d*\s*$")).last.click()
        self.page.wait_for_load_state()
        return self

    def press(self, *keys):
        self.page.wait_for_load_state()
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def sees(self, *texts):
        for text in texts:
            expect(self.page.locator("main")).to_contain_text(text, use_inner_text=True)
        return self

    @property
    def text(self):
        return self.page.locator("main").inner_text()

    def inspect(self):
        """axe-core finds nothing serious in light at a desk or in dark on a phone, and nothing scrolls sideways."""
        self.page.wait_for_load_state()
        for scheme, viewport in (("dark", _PHONE), ("light", _DESKTOP)):
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size(viewport)
            self._photograph(scheme)
            violations = Axe().run(self.page, options={"preload": False, "resultTypes": ["violations"]})
            serious = [
                (violation["id"], [node["html"][:200] for node in violation["nodes"][:3]])
                for violation in violations.response["violations"]
                if violation["impact"] in ("serious", "critical")
            ]
            assert not serious, (self.page.url, scheme, serious)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], self.page.url
        return self

    def close(self):
        self._context.close()

    def _part(self, within):
        return self.page.locator("li, tr").filter(has_text=within) if within else self.page

    def _photograph(self, scheme):
        if folder := os.environ.get("SCREENSHOTS"):
            number = len(list(Path(folder).glob(f"*-{scheme}.png")))
            name = re.sub(r"\W+", "-", urlsplit(self.page.url).path)[:30]
            self.page.screenshot(path=Path(folder, f"{number:03}{name}-{scheme}.png"), full_page=True, caret="initial")
