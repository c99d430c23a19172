"""Asserts on a rendered page, with Playwright."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from .. import classify, limits, process
from ..errors import Unmet, extra_missing
from ..model import Fact, Json, Spec
from .http import Response, origin
from .scene import Scene

try:
    from playwright.sync_api import Error, Page, expect, sync_playwright
except ImportError:
    raise extra_missing("browser") from None

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


def rendered(spec: Spec, scene: Scene, response: Response) -> Iterator[Fact]:
    env = scene.environment(spec)
    program = os.environ.get("OUTCOME_GATE_BROWSER") or next(
        filter(None, (process.which(p, env) for p in PROGRAMS)), None
    )
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=program, env=dict(env)).new_page()
            page.set_default_timeout(1000 * min(limits.HTTP_SECONDS, max(1, scene.deadline - time.monotonic())))
            if response.sent:
                send_to_own_origin(page, response)
            page.goto(response.url, wait_until="domcontentloaded")
            facts = list(look(page, scene.fill(spec["browser"])))
    except Error as error:
        absent = "Executable doesn't exist" in error.message
        cause = "no browser was found. Install chromium" if absent else error.message.splitlines()[0]
        raise Unmet("browser_failed", cause) from None
    yield from facts


def send_to_own_origin(page: Page, response: Response) -> None:
    """Headers added through Playwright follow a redirect anywhere. The browser's own protocol asks at each hop."""
    session = page.context.new_cdp_session(page)

    def resume(paused: Json) -> None:
        own = origin(paused["request"]["url"]) == origin(response.url)
        headers = [
            {"name": name, "value": value} for name, value in (paused["request"]["headers"] | response.sent).items()
        ]
        with suppress(Error):  # The page may have closed.
            session.send(
                "Fetch.continueRequest", {"requestId": paused["requestId"]} | ({"headers": headers} if own else {})
            )

    session.on("Fetch.requestPaused", resume)
    session.send("Fetch.enable")


def look(page: Page, wanted: dict[str, list[str]]) -> Iterator[Fact]:
    patience, body = 1000 * limits.RENDER_SECONDS, page.locator("body")
    for key, value in ((key, value) for key, values in wanted.items() for value in values):
        try:
            if key == "visible":
                page.locator(value).count()  # A selector that does not parse is no verdict on the page.
                expect(page.locator(value).filter(visible=True).first).to_be_visible(timeout=patience)
            else:
                expect(body).to_contain_text(value, use_inner_text=True, timeout=patience)
        except AssertionError:
            yield classify.fact(f"browser {key}", "not_rendered", value, f"the page shows: {body.inner_text()}")
            return
        yield classify.fact(f"browser {key}", None, value, "rendered")
