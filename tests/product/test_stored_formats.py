"""Receipts, state and hooks that format version 1 stored. See tests/stored/make_format_1.py."""

import pytest
from support.harness import GOOD, OTHER_GOOD
from support.stored import StoredProject

LOGS = [".outcome-gate/receipts-old.jsonl", ".outcome-gate/receipts.jsonl"]


@pytest.fixture
def stored(tmp_path):
    return StoredProject(tmp_path)


def assert_intact(project):
    audit = project.json("audit", *LOGS)
    assert [(log["ok"], log["notes"]) for log in audit["logs"]] == [(True, [])] * 2


def do_the_release(project, serve):
    project.session, project.prompt_id = "open", "the-open-turn"
    project.env["SITE"] = serve({"/": (200, {}, b"release 2.0")}).url
    project.write("out/2.0.json", GOOD)
    project.write("NOTES.md", "What is new in 2.0")
    project.write("lib.py", "def value(): return 2\n")
    project.sh("git commit -qm fix lib.py")


def test_the_receipts_open_whole(stored):
    assert_intact(stored)
    figures = stored.json("report", *LOGS)
    assert figures["contracts"] == {
        "draft": {"waiting": 1},
        "release": {"missing": 1},
        "report": {"verified": 1, "needs_human": 1, "waived": 1},
    }
    assert (figures["verified"], figures["expected"], figures["false_completions"]) == (1, 5, 6)
    assert figures["coverage"] == {"runs": 5, "total": 6}
    assert figures["warnings"] == []
    assert stored.json("lint")["errors"] == []


def test_the_open_runs_and_their_feedback_are_there(stored):
    runs = stored.json("status")["runs"]
    assert [(run["contract"], run["state"]) for run in runs] == [
        ("report", "needs_human"),
        ("draft", "waiting"),
        ("release", "missing"),
    ]
    assert (
        "has less than 1 item" in stored.cli("receipts", *LOGS, "--run", runs[0]["run_id"]).stdout
    )


def test_the_run_that_is_open_in_mid_turn_finishes_through_the_old_hooks(stored, serve):
    run_id = stored.last["run_id"]
    do_the_release(stored, serve)
    assert stored.verdict(subject="renamed") == "verified"
    assert (stored.last["run_id"], stored.last["attempt"]) == (run_id, 2)
    assert len(stored.last["artifacts"]) == 8
    assert not stored.stop().blocked
    assert (stored.last["run_id"], stored.last["state"]) == (run_id, "verified")
    assert_intact(stored)


def test_the_open_run_keeps_its_start_and_its_pins(stored, serve):
    do_the_release(stored, serve)
    stored.sh("rm tests/test_uncommitted.py")
    assert stored.verdict(subject="renamed") == "verified"
    assert {"removed_tests": 1} in [each.get("disclosed") for each in stored.last["artifacts"]]
    stored.sh("echo other > LICENSE")
    assert stored.verdict(subject="renamed") == "uncertain pin_changed"


def test_the_waiting_run_takes_its_approval(stored):
    stored.session = "waiting"
    stored.prompt("[approve]")
    assert not stored.stop().blocked
    assert (stored.last["contract"], stored.last["state"]) == ("draft", "verified")


def test_the_failed_run_resumes_in_its_conversation(stored):
    stored.session = "failed"
    stored.prompt()
    stored.write("out/report.json", OTHER_GOOD)
    assert stored.verdict() == "verified"
    assert stored.json("report", *LOGS)["contracts"]["report"] == {"verified": 2, "waived": 1}
