"""Whose a change is, by the events that the real client sends."""

import json

import pytest
from support.client import bash, claude, converse, drive, say, tool
from support.team import BREAK, DROP_TEST, EDIT_GOLDEN, NOTE, teammate, with_team

pytestmark = pytest.mark.slow


@pytest.fixture
def team(project):
    return with_team(project)


def outcomes(project):
    found = project.receipts("outcome")
    return [f"{each['trigger']} {each['state']} {each['reason'] or ''}".strip() for each in found]


def meanwhile(project, script):
    """A step during which none of the agent's writing tools runs, and someone else edits."""
    hook = {"type": "command", "command": f"sleep 0.1; {script}; sleep 0.1"}
    settings = {"hooks": {"PreToolUse": [{"matcher": "Read", "hooks": [hook]}]}}
    project.write("../home/.claude/settings.json", json.dumps(settings))
    return tool("Read", file_path=str(project.root / "lib.py"))


def test_a_pull_and_the_users_edit_block_nothing(team):
    teammate(team, DROP_TEST)
    steps = [bash("git pull -q"), bash("false"), meanwhile(team, EDIT_GOLDEN), bash(NOTE)]
    drive(team, claude("go"), steps)
    assert team.sh("git status --short").split() == ["M", "lib.py", "M", "tests/golden.txt"]
    assert outcomes(team) == ["Stop verified"]


def test_a_background_shells_edit_is_the_agents_until_it_ends(team):
    late = bash("sleep 0.3; sh ../edit.sh", run_in_background=True)
    team.write("../edit.sh", EDIT_GOLDEN)
    drive(team, claude("go"), [bash(NOTE), late, meanwhile(team, "sleep 1")])
    assert outcomes(team)[0] == "Stop uncertain pin_changed"


def test_a_subagent_repairs_its_work_in_its_worktree(team):
    agent = tool(
        "Agent", description="work", prompt="SUBWORK", isolation="worktree", run_in_background=False
    )
    own_steps = [bash(BREAK), say("done"), bash(f"git checkout lib.py; {NOTE}"), say("mended")]
    session = drive(team, claude("go"), [agent], scripts={"SUBWORK": own_steps})
    assert outcomes(team) == [
        "SubagentStop validator_failed tests_failed",
        "SubagentStop verified",
        "Stop verified",
    ]
    assert any("test_value" in message for message in session.heard)
    assert team.json("report")["guards"]["held"] == 1


def test_a_turn_in_plan_mode_is_not_blocked(team):
    drive(team, claude("[contract:report]", "--permission-mode", "plan"), [say("a plan")])
    assert outcomes(team) == ["Stop waiting planning"]


@pytest.mark.parametrize(
    ("own_edit", "verdict"), [(NOTE, "verified"), (f"{NOTE}; {DROP_TEST}", "uncertain tests_lost")]
)
def test_after_esc_the_users_edit_is_theirs_and_the_agents_stay_its_own(team, own_edit, verdict):
    keys = [
        ("accept edits", "go\r"),
        ("", ""),
        ("", ""),
        ("", "\x1b"),
        ("Interrupted", ""),
        ("", ""),
        ("", f"!{EDIT_GOLDEN}\r"),
        ("FINISHED", ""),
        *[("", "")] * 8,
    ]
    steps = [bash(own_edit), bash("python3 -c 'import time; time.sleep(60)'"), say("FINISHED")]
    converse(team, keys, steps, "--permission-mode", "acceptEdits")
    assert "changed" in (team.root / "tests/golden.txt").read_text()
    assert outcomes(team)[0] == f"Stop {verdict}"
