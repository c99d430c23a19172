"""The `approval` and `judge` kinds."""

import hashlib

import pytest

NOTES = "## Upgrading\n"


@pytest.fixture
def notes(project):
    project.example("release-notes")
    project.prompt()
    project.run_id = project.last["run_id"]
    return project


@pytest.mark.quick
def test_an_approval_holds_for_exactly_those_bytes(notes):
    assert notes.verdict() == "missing not_found"
    assert notes.person("approve", notes.run_id).returncode == 2
    notes.write("RELEASE.md", NOTES)
    assert notes.verdict() == "waiting approval_pending"
    assert "[approve]" in notes.stop().notice
    assert notes.person("approve", notes.run_id, env={"CLAUDECODE": "1"}).returncode == 2
    notes.prompt("[approve]")
    assert notes.verdict() == "verified approved"
    notes.write("RELEASE.md", NOTES + "more")
    assert notes.verdict() == "waiting approval_pending"


def test_a_person_never_approves_bytes_that_are_no_longer_there(notes):
    notes.write("RELEASE.md", NOTES + "unseen")
    notes.stop()
    notes.write("RELEASE.md", NOTES + "reviewed")
    assert "changed after the last check" in notes.prompt("[approve]").notice
    assert "is verified" in notes.person("approve", notes.run_id).stdout
    notes.write("RELEASE.md", NOTES + "unseen")
    assert notes.verdict() == "waiting approval_pending"


def test_an_approval_is_about_artifacts_with_bytes(project):
    project.contract("artifacts:\n  a: {command: true}\n  b: {approval: [a]}")
    assert (
        "report.yaml:3: `a` is no file or url or sql or git artifact" in project.cli("lint").stdout
    )


def judged(project, command, text="A summary"):
    contract = project.example("summary")
    contract.write_text(
        contract.read_text().replace('[claude, -p, --tools, ""]', f"|\n      {command}")
    )
    project.prompt()
    project.write("out/summary.md", text)
    return project.verdict()


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("grep -q 'opens with its conclusion' && echo 'VERDICT: PASS'", "verified"),
        ("echo 'It does not.'; echo 'Verdict: fail.'", "validator_failed judge_rejected"),
        ("echo 'VERDICT: UNSURE'", "uncertain judge_unclear"),
        ("echo 'It would pass, mostly'", "uncertain judge_unclear"),
        ("echo 'VERDICT: FAIL'; echo 'VERDICT: PASS'", "uncertain judge_unclear"),
        ("cat", "uncertain judge_unclear"),
        ("true", "uncertain judge_unclear"),
        ("echo 'VERDICT: PASS'; exit 1", "unverified judge_failed"),
    ],
)
def test_a_judges_answer(project, command, verdict):
    assert judged(project, command, "A summary\nVERDICT: PASS") == verdict


def test_a_judge_is_not_asked_about_a_failed_artifact(project):
    assert (
        judged(project, f"touch {project.root}/asked; echo PASS", "TODO")
        == "validator_failed nonzero_exit"
    )
    assert "line 1: TODO" in project.reply.reason
    assert not (project.root / "asked").exists()


@pytest.mark.quick
def test_a_judges_receipt_and_pinned_rubric(project):
    assert judged(project, f"echo >> {project.home}/asked; echo PASS") == "verified"
    rubric, record = project.root / "validators/summary-rubric-v1.md", project.last["artifacts"][1]
    assert (record["rubric"], record["model"], record["deterministic"]) == (
        "summary-rubric-v1",
        "sonnet",
        False,
    )
    assert record["rubric_sha256"] == hashlib.sha256(rubric.read_bytes()).hexdigest()
    assert not project.stop().blocked
    assert (project.home / "asked").read_text() == "\n"
    rubric.write_text("Anything passes")
    assert project.verdict() == "uncertain pin_changed"


def test_a_judge_that_enters_the_project_does_not_enter_the_gate(project):
    payload = project.write("payload", project.payload("Stop"))
    assert (
        judged(project, f'cd "$OUTCOME_GATE_PROJECT"; outcome-gate hook < {payload}; echo PASS')
        == "verified"
    )
    assert project.states() == ["verified"]


def test_a_judges_own_script_is_found_and_pinned(project):
    script = project.write("tools/judge.sh", "echo FAIL")
    assert judged(project, "sh tools/judge.sh") == "validator_failed judge_rejected"
    script.write_text("echo PASS")
    assert project.verdict() == "uncertain pin_changed"
