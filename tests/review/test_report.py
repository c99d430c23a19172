"""`report`, `receipts`, `status` and `progress`."""

import json
import re
import signal
import subprocess
import time

import duckdb
import pytest
from playwright.sync_api import sync_playwright
from support import sample_log
from support.harness import BIN, GOOD, NO_ROWS, REPOSITORY

HOSTILE = '</script><img src=x onerror="document.title=1"> [red]x[/red] \x1b[2J | $script'


def with_line(project, **fields):
    receipt = {**project.receipts("outcome")[0], "run_id": "0" * 12, "mac": "0" * 64, **fields}
    project.log.write_text(project.log.read_text() + json.dumps(receipt) + "\n")


@pytest.mark.quick
def test_the_report_leads_with_verified_and_coverage(night):
    text = night.cli("report").stdout
    assert text.startswith("Verified 2/6 (33%)   Coverage 5/7 (71%)\n")
    assert "False completions caught: 7, in 3 runs." in text
    assert "Verified first time: 1. After repair: 1." in text
    assert f"outcome-gate approve {night.ids['approval']}" in text
    assert f"outcome-gate receipts --run {night.ids['given up']}" in text
    figures = night.json("report")
    assert figures["contracts"]["report"] == {
        "verified": 2,
        "needs_human": 1,
        "waived": 1,
        "unfinished": 1,
    }
    assert [
        states["verified"]
        for name, states in figures["validators"].items()
        if "not run" not in name
    ] == [2]
    assert night.cli("report", "--contract", "notes").stdout.startswith(
        "Verified 0/1 (0%)   Coverage 5/7"
    )
    assert [night.json("report", flag, "1h")["expected"] for flag in ("--since", "--until")] == [
        6,
        0,
    ]
    assert "**Verified 2/6 (33%)**" in night.cli("report", "--markdown").stdout


def test_unchecked_work_never_looks_healthy(project):
    assert "nothing is known to have been delivered" in project.cli("report").stdout
    project.artifact("{file: a}")
    project.prompt()
    project.write("a", "x")
    project.complete()
    project.send("TaskCompleted", raw="{", env={"CLAUDE_PROJECT_DIR": str(project.root)})
    text = project.cli("report").stdout
    assert "checks only that a file exists: 1" in text
    assert "Times the gate failed, or its hooks were removed: 1" in text


def test_damage_and_unknown_fields_are_counted(night):
    with_line(night, added_later={"a": 1})
    with night.log.open("ab") as log:
        log.write(
            b'{"v":1,"ki\n\xff\xfe\n[]\n{"v":2,"kind":"outcome"}\n\n' + b"[" * 100_000 + b"\n"
        )
    figures = night.json("report")
    assert (
        figures["verified"],
        figures["damaged_lines"],
        figures["receipts_with_unknown_fields"],
    ) == (3, 5, 1)
    for command in ("report", "receipts", "export"):
        done = night.cli(command)
        assert done.returncode == 0
        assert "cannot read: 5" in done.stdout + done.stderr


def test_an_output_file_never_replaces_a_log(night):
    before = night.log.read_bytes()
    assert night.cli("report", "--markdown", night.log).returncode == 2
    assert night.log.read_bytes() == before


def test_overlapping_logs_count_a_run_once_and_duckdb_agrees(night, monkeypatch):
    lines = night.log.read_text().splitlines(keepends=True)
    night.write("logs/a-copy.jsonl", "".join(lines[:6]))
    night.write("logs/b-whole.jsonl", "".join(lines) + '{"v":1,"torn\n')
    night.write("logs/c-copy.jsonl", "".join(lines[:5]))
    assert night.json("report", *night.root.glob("logs/*"))["false_completions"] == 7
    sample_log.write(night.root / "logs/other.jsonl", 500)
    figures = night.json("report", *night.root.glob("logs/*"))
    query = re.search(r"```sql\n(.*?)```", (REPOSITORY / "docs/receipts.md").read_text(), re.S)[1]
    monkeypatch.chdir(night.root)
    assert duckdb.sql(query).fetchall() == [
        (figures["verified"], figures["expected"], *figures["coverage"].values())
    ]


def test_a_runs_story_has_the_feedback_that_the_agent_saw(night):
    story = night.cli("receipts", "--run", night.ids["after repair"][:8]).stdout
    assert re.search(
        r"start.*missing.*out/report.json.*validator_failed.*/rows.*verified", story, re.S
    )
    listed = night.cli("receipts", "--json", "--state", "needs_human").stdout.splitlines()
    assert {json.loads(line)["run_id"] for line in listed} == {night.ids["given up"]}
    assert len(night.cli("receipts", "-n", "3").stdout.splitlines()) == 3


def test_follow_prints_new_receipts_across_an_archive(report):
    report.prompt()
    command = [BIN / "outcome-gate", "receipts", "--follow"]
    with subprocess.Popen(
        command, cwd=report.root, env=report.env, stdout=subprocess.PIPE, text=True
    ) as follower:
        try:
            assert "start" in follower.stdout.readline()
            report.complete()
            assert "missing" in follower.stdout.readline()
            report.cli("receipts", "--archive", "old.jsonl")
            assert "archive" in follower.stdout.readline()
        finally:
            follower.send_signal(signal.SIGTERM)


def labels(project, command="status"):
    done = project.cli(command, "--json")
    return done.returncode, {
        run["run_id"]: run["status"] for run in json.loads(done.stdout)["runs"]
    }


def test_status_names_what_needs_a_person(night):
    ids = night.ids
    wanted = {
        ids["given up"]: "needs a person",
        ids["approval"]: "needs a person",
        ids["unfinished"]: "working",
    }
    assert labels(night) == (75, wanted)
    for name in ("given up", "approval"):
        night.person("waive", ids[name])
    night.session = "unfinished"
    night.prompt("something else")
    assert labels(night) == (0, {ids["unfinished"]: "dormant"})


def test_activity_is_not_progress_and_a_wait_is_no_stall(report):
    config = ".outcome-gate/config.yaml"
    report.prompt()
    run_id = report.last["run_id"]
    report.write(config, "stalled_after: 1ms")
    report.complete()
    assert labels(report, "progress") == (1, {run_id: "stalled"})
    since = report.json("status")["runs"][0]["last_progress_at"]
    time.sleep(1)
    for content, moved in ((NO_ROWS, True), (NO_ROWS, False), (GOOD, True)):
        report.write("out/report.json", content)
        assert report.json("progress", run_id)["runs"][0]["progressed"] == moved
    assert report.json("status")["runs"][0]["last_progress_at"] > since
    assert len(report.receipts("progress")) == 2
    assert report.json("report")["verified"] == 0
    report.stop("[waiting: a question]")
    assert labels(report) == (0, {run_id: "waiting"})


def test_receipt_text_stays_text_in_the_terminal_and_markdown(night):
    with_line(night, contract=HOSTILE, state="uncertain")
    for command in ("report", "receipts"):
        text = night.cli(command).stdout
        assert "[red]x[/red]" in text
        assert "\x1b" not in text
    row = night.cli("report", "--markdown").stdout.split("### By contract")[1].splitlines()[4]
    assert "img" in row
    assert (row.count("|"), set(row) & set("<[\x1b")) == (4, set())


def test_the_page_in_chromium(night):
    with_line(night, contract=HOSTILE, state="uncertain", reason=HOSTILE)
    night.cli("report", "--html", "small.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=night.sh("command -v chromium"))
        page, trouble = browser.new_page(viewport={"width": 360, "height": 700}, offline=True), []
        page.on(
            "request",
            lambda request: request.url.startswith("file:") or trouble.append(request.url),
        )
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(f"file://{night.root}/small.html")
        assert page.locator(".headline b").all_inner_texts()[2:] == ["2/7 (28%)", "5/7 (71%)"]
        assert "2 verified" in " ".join(
            bar.get_attribute("aria-label") for bar in page.locator(".bar").all()
        )
        assert (page.locator("img").count(), page.title()) == (0, "outcome-gate report")
        assert page.locator("summary .cause").first.text_content() == HOSTILE
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.select_option("#state", label="not verified")
        assert page.locator("details").count() == 7
        page.select_option("#state", "")
        page.fill("#search", night.ids["after repair"])
        page.click("summary")
        assert page.locator("li .state").all_inner_texts() == [
            "✗ missing",
            "✗ failed its check",
            *["✓ verified"] * 2,
        ]
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
        assert trouble == []
