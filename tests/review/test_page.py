"""The morning review in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import morning, sample_log
from support.morning import TITLES

from outcome_gate.runs import works

HOSTILE = '</script><img src=x onerror="document.title=1"> $script'
LISTED = {
    "person": [11, 10, 9],
    "repaired": [2],
    "no_contract": [13, 7],
    "nothing": [8],
    "agents": [12, 4],
    "guard_caught": [9, 6],
    "disclosed": [5],
    "unchecked": [13, 10, 9, 7, 6, 5],
    "verified": [12, 4, 3, 2, 1],
    "covered": [11, 12, 4, 3, 2, 1],
}


@pytest.fixture
def page():
    """At a phone's width, and offline."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(
            viewport={"width": 360, "height": 700}, has_touch=True, offline=True
        )
        trouble = []
        page.on("request", lambda sent: sent.url.startswith("file:") or trouble.append(sent.url))
        page.on("pageerror", lambda error: trouble.append(error))
        yield page
        assert trouble == []


def show(page, project):
    assert project.cli("report", "--titles", "--html", "page.html").returncode == 0
    page.goto((project.root / "page.html").as_uri())


def expect_listed(page, numbers):
    expect(page.locator("summary b")).to_have_text([TITLES[number] for number in numbers])
    bars = " ".join(bar.get_attribute("aria-label") for bar in page.locator(".bar").all())
    assert sum(map(int, re.findall(r"[:,] (\d+) ", bars))) == len(numbers)


def test_each_figure_filters_the_list_and_the_chart(page, project):
    show(page, morning.write(project))
    expect(page.locator(".headline b")).to_have_text(["3", "6", "5/6 (83%)", "6/12 (50%)"])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for figure, numbers in LISTED.items():
        page.click(f"#figure-{figure}")
        expect_listed(page, numbers)


def test_back_and_the_address_restore_a_view(page, project):
    show(page, morning.write(project))
    page.select_option("#contract", "monthly-report")
    expect(page.locator(".headline b")).to_have_text(["0", "0", "1/1 (100%)", "1/1 (100%)"])
    page.select_option("#contract", "tests")
    page.select_option("#state", "held")
    expect_listed(page, [6, 5])
    page.type("#search", "csv")
    page.reload()
    expect_listed(page, [5])
    expect(page.locator("#search")).to_have_value("csv")
    for _ in range(3):
        page.go_back()
    expect_listed(page, [3])
    expect(page.locator("#contract")).to_have_value("monthly-report")
    expect(page.locator("#state")).to_have_value("")


def test_a_bar_tells_its_numbers_by_touch_and_keyboard(page, project):
    show(page, morning.write(project))
    page.locator(".bar").nth(1).tap()
    expect(page.locator(".readout")).to_have_text("2026-12-23 05:00: 1 verified")
    page.keyboard.press("Tab")
    expect(page.locator(".readout")).to_have_text("2026-12-23 06:00: 2 verified")


def test_a_title_stays_text(page, project):
    with morning.state_of(morning.write(project)):
        works.note(str(project.root), works.Work(id=sample_log.work_id(11), title=HOSTILE))
    show(page, project)
    expect(page.locator("summary b").first).to_have_text(HOSTILE)
    assert (page.locator("img").count(), page.title()) == (0, "outcome-gate report")


def test_a_long_log_has_the_figures_of_the_terminal(page, project):
    sample_log.write(project.log, 20_000)
    show(page, project)
    _, _, verified, coverage = page.locator(".headline b").all_inner_texts()
    assert project.cli("report").stdout.startswith(f"Verified {verified}   Coverage {coverage}\n")
    page.click("#figure-repaired")
    page.click(".more")
    expect(page.locator("details")).to_have_count(100)
