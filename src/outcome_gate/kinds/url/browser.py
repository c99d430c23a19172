"""Asserts on a rendered page, with Playwright."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.url.http import Response, joined_cookies, origin
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.record import Json
from outcome_gate.rules.states import Reason
from outcome_gate.system import process
from outcome_gate.system.extras import extra_missing

if TYPE_CHECKING:
    from outcome_gate.rules.specs import UrlSpec

try:
    from playwright.sync_api import Error, Page, expect, sync_playwright
except ImportError:
    raise extra_missing("browser") from None

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
# On macOS a browser is not on PATH.
_APPLICATIONS = ("Google Chrome", "Chromium")
_APPLICATION_FOLDERS = ("/Applications", "~/Applications")


def rendered(spec: UrlSpec, context: CheckContext, response: Response) -> Iterator[Fact]:
    env = context.environment(spec)
    program = _find_browser(env)
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program, env=dict(env))
            page = browser.new_page()
            seconds_left = max(1, context.deadline - time.monotonic())
            page.set_default_timeout(1000 * min(limits.HTTP_SECONDS, seconds_left))
            if response.sent:
                _send_to_own_origin(page, response)
            page.goto(response.url, wait_until="domcontentloaded")
            facts = list(_look(page, context.fill(spec["browser"])))
    except Error as error:
        cause = error.message.splitlines()[0]
        if "Executable doesn't exist" in error.message:
            cause = "no browser was found. Install Chrome or Chromium"
        raise Unmet(Reason.BROWSER_FAILED, cause) from None
    yield from facts


def _find_browser(env: dict[str, str]) -> str | None:
    """None leaves the choice to Playwright, which may have a browser of its own."""
    if chosen := os.environ.get("OUTCOME_GATE_BROWSER"):
        return chosen
    for name in _PROGRAMS:
        if program := process.which(name, env):
            return program
    for folder, name in product(_APPLICATION_FOLDERS, _APPLICATIONS):
        program = os.path.expanduser(f"{folder}/{name}.app/Contents/MacOS/{name}")
        if os.access(program, os.X_OK):
            return program
    return None


def _send_to_own_origin(page: Page, response: Response) -> None:
    """Playwright's own headers follow a redirect anywhere. Chrome's protocol asks at each hop."""
    session = page.context.new_cdp_session(page)

    def resume(paused: Json) -> None:
        request = paused["request"]
        continued = {"requestId": paused["requestId"]}
        if origin(request["url"]) == origin(response.url):
            headers = _with_sent(request["headers"], response.sent)
            continued["headers"] = [{"name": name, "value": headers[name]} for name in headers]
        with suppress(Error):  # The page may have closed.
            session.send("Fetch.continueRequest", continued)

    session.on("Fetch.requestPaused", resume)
    session.send("Fetch.enable")


def _with_sent(from_page: dict[str, str], sent: dict[str, str]) -> dict[str, str]:
    headers = {name.lower(): value for name, value in from_page.items()}
    cookies_of_page = headers.get("cookie")
    headers |= sent
    if cookies_of_page:
        headers["cookie"] = joined_cookies(headers["cookie"], cookies_of_page)
    return headers


def _look(page: Page, wanted: dict[str, list[str]]) -> Iterator[Fact]:
    """Up to the first that fails, since each failure is waited for."""
    for key, values in wanted.items():
        condition = f"browser {key}"
        for value in values:
            if not _appears(page, key, value):
                seen = f"the page shows: {page.locator('body').inner_text()}"
                yield Fact(condition, Reason.NOT_RENDERED, value, seen)
                return
            yield Fact(condition, None, value, "rendered")


def _appears(page: Page, key: str, value: str) -> bool:
    patience_ms = 1000 * limits.RENDER_SECONDS
    try:
        if key == "visible":
            matches = page.locator(value)
            matches.count()  # A selector that does not parse is no verdict on the page.
            expect(matches.filter(visible=True).first).to_be_visible(timeout=patience_ms)
        else:
            body = page.locator("body")
            expect(body).to_contain_text(value, use_inner_text=True, timeout=patience_ms)
    except AssertionError:
        return False
    return True
