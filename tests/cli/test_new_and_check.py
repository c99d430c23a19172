"""`new` and `check`."""

import pytest
from support.harness import GOOD, NO_ROWS

from outcome_gate import kinds


@pytest.mark.parametrize("kind", kinds.NAMES)
def test_a_new_contract_is_valid_and_does_not_pass_by_itself(project, kind):
    assert project.cli("new", "job", "--kind", kind).returncode == 0
    assert project.json("lint") == {"contracts": ["job"], "errors": [], "advice": []}
    pointer = (
        (project.root / "contracts/job.yaml").read_text().splitlines()[0].partition("$schema=")[2]
    )
    assert (project.root / "contracts" / pointer).is_file()
    assert project.cli("new", "job").returncode == 2
    if kind != "url":  # Its address is no server of this test's.
        assert project.cli("check", "job").returncode in (1, 3)


def test_a_schema_from_an_example_accepts_its_like_and_no_less(project):
    project.write("out/report.json", GOOD.encode("utf-16"))
    project.cli("new", "job", "--from", "out/report.json")
    for text, status in (
        (GOOD, 0),
        (NO_ROWS, 1),
        ('{"rows": [1]}', 1),
        ('{"kind": "a", "rows": ["1"]}', 1),
    ):
        project.write("out/report.json", text)
        assert project.cli("check", "job").returncode == status


@pytest.mark.quick
def test_check_shows_each_condition_and_what_needs_a_run(report):
    report.write("out/report.json", NO_ROWS, age=100)
    rows = {row["condition"]: row for row in report.json("check", "report")["conditions"]}
    assert {name: row["state"] for name, row in rows.items()} == {
        "exists": "verified",
        "identity /kind": "verified",
        "validator rows": "validator_failed",
        "fresh": "not judged",
    }
    assert (rows["identity /kind"]["expected"], rows["identity /kind"]["seen"]) == (
        '"monthly"',
        '"monthly"',
    )
    assert report.cli("check", "absent").returncode == 2
    assert report.receipts() == []


def test_inside_an_agent_check_uses_the_runs_baseline_and_no_attempt(report):
    report.write("out/report.json", GOOD, age=100)
    report.prompt()
    done = report.cli("check", "report", env={"CLAUDE_CODE_SESSION_ID": report.session})
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "report: stale.")
    assert "attempt 1 of 3" in report.complete().reason
