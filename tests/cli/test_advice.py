"""The commands agree with the hook, and advise only what can help."""

import sys

import pytest
from support.harness import GOOD, NO_ROWS
from support.suites import LOSE, suite


def commands(project):
    listed = [*project.json("report")["for_a_person"], *project.json("status")["runs"]]
    return {run["command"].split()[1] for run in listed}


@pytest.mark.quick
def test_check_honours_an_approved_pin(report):
    inside = {"CLAUDE_CODE_SESSION_ID": report.session}
    report.prompt()
    report.write("out/report.json", NO_ROWS)
    report.write("validators/rows.json", '{"required": ["rows"]}')
    report.complete()
    assert report.cli("check", "report", env=inside).returncode == 3
    report.prompt("[approve]")
    assert report.cli("check", "report", env=inside).returncode == 0
    assert report.verdict() == "verified"


def test_check_in_a_terminal_honours_an_approved_loss(project):
    suite(project).prompt()
    project.sh(LOSE)
    project.complete()
    assert project.cli("check", "report").returncode == 3
    project.prompt("[approve]")
    assert project.cli("check", "report").returncode == 0


def test_check_says_approved_where_a_condition_holds_only_by_approval(project):
    suite(project).prompt()
    project.sh(LOSE)
    project.complete()
    project.prompt("[approve]")
    lines = project.cli("check", "report").stdout.splitlines()
    assert [line.split()[0] for line in lines if line.startswith("approved")] == ["approved"]
    assert any(line.startswith("ok ") for line in lines)
    conditions = project.json("check", "report")["conditions"]
    assert {condition["state"] for condition in conditions} == {"verified"}


def test_approve_is_advised_only_while_this_machine_can_act_on_it(report):
    report.write("out/report.json", GOOD, age=100)
    report.prompt()
    report.sh("touch out/report.json")
    report.stop()
    report.stop()
    assert commands(report) == {"approve"}
    report.sh(f"rm -r {report.state}/runs")
    assert commands(report) == {"receipts"}


def test_approve_is_not_advised_beside_a_failure(project):
    project.contract("repair_attempts: 0\nartifacts: {a: {file: a}, b: {file: b}}")
    project.write("a", "old", age=100)
    project.prompt()
    project.sh("touch a")
    project.stop()
    assert commands(project) == {"receipts"}


def test_an_internal_error_is_no_failed_outcome(report):
    crash = "import json; json.dumps = None; from outcome_gate.__main__ import main; main()"
    done = report.run([sys.executable, "-c", crash, "check", "report"])
    assert done.returncode == 3
    assert done.stderr.startswith("outcome-gate: TypeError")
