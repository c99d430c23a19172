"""A binding survives a fork, and a plan that is accepted with a cleared context."""

import json
import re
import shutil
from datetime import UTC, datetime

import pytest
from support.client import bash, claude, complete, converse, create, drive, say, tool
from support.harness import GOOD, TAG
from support.team import DROP_TEST, NOTE, ask, ending, with_team

WRITE = bash(f"mkdir -p out; printf %s '{GOOD}' > out/report.json")
WAIT = "Which month? [waiting: the month]"
FORK = ("--continue", "--fork-session")


def outcomes(project):
    return [(each["run_id"], each["state"]) for each in project.receipts("outcome")]


def run_ids(project):
    return list(dict.fromkeys(each["run_id"] for each in project.receipts()))


def figures(project):
    found = project.json("report")
    return found["verified"], found["expected"]


@pytest.mark.slow
def test_an_accepted_plan_goes_on_with_its_run_and_a_plain_clear_with_none(report):
    report.write("../home/.claude/settings.json", '{"showClearContextOnPlanAccept": true}')
    first = drive(report, claude("hello", "--permission-mode", "plan"), [])
    plan_file = re.search(r"/\S+/plans/[\w-]+\.md", json.dumps(first.requests))[0]
    (transcript,) = report.home.glob(".claude/projects/*/*.jsonl")
    keys = [
        ("plan mode on", f"plan it {TAG}\r"),
        ("clear context", "\r"),
        ("PAUSED", "/clear\r"),
        ("", "something else\r"),
        ("FINISHED", ""),
    ]
    planning = [tool("Write", file_path=plan_file, content="Write it."), tool("ExitPlanMode")]
    working = [bash("true"), say("done"), say(f"PAUSED {WAIT}")]
    steps = [*planning, *working, bash("true"), say("FINISHED")]
    session = converse(report, keys, steps, "--permission-mode", "plan", "-r", transcript.stem)
    (run,) = run_ids(report)
    assert outcomes(report) == [(run, "missing"), (run, "waiting")]
    assert report.last["session_id"] != transcript.stem
    assert "out/report.json" in "".join(session.heard[2:5])  # The transcript may be written late.


@pytest.mark.slow
def test_a_branch_typed_in_the_client_goes_on_with_the_run(report):
    keys = [
        ("accept edits", f"{TAG}\r"),
        ("Which month", "/branch\r"),
        ("Branched", "May\r"),
        ("FINISHED", ""),
    ]
    steps = [say(WAIT), bash("true"), say("done"), WRITE, say("FINISHED"), say("FINISHED")]
    converse(report, [*keys, ("", ""), ("", "")], steps, "--permission-mode", "acceptEdits")
    assert report.states() == ["waiting", "missing", "verified"]
    assert figures(report) == (1, 1)


@pytest.mark.slow
def test_a_fork_and_its_parent_go_on_apart(report):
    drive(report, claude(TAG), [say(WAIT)])
    parent = report.last["session_id"]
    drive(report, claude("unrelated"), [bash("true")])
    assert report.states() == ["waiting"]

    drive(report, claude("May", "-r", parent, "--fork-session"), [bash("true"), say("done"), WRITE])
    assert report.states() == ["waiting", "missing", "verified"]
    assert figures(report) == (1, 1)

    drive(report, claude("June", "-r", parent), [bash("rm out/report.json"), say("done"), WRITE])
    assert report.states()[3:] == ["missing", "verified"]
    assert figures(report) == (2, 2)


@pytest.mark.slow
@pytest.mark.parametrize("prompt", ["go on", TAG])
def test_a_fork_of_a_fork_keeps_the_first_baseline(report, prompt):
    drive(report, claude(TAG), [WRITE, say(WAIT)])
    drive(report, claude("think", *FORK), [bash("true"), say(WAIT)])
    drive(report, claude(prompt, *FORK), [bash("true")])
    assert report.states() == ["waiting", "waiting", "verified"]


@pytest.mark.slow
def test_a_fork_after_a_compaction_goes_on_with_the_run(report):
    drive(report, claude(TAG), [say(WAIT)])
    drive(report, claude("/compact", "--continue"), [])
    drive(report, claude("May", *FORK), [bash("true"), say("done"), WRITE])
    assert report.states() == ["waiting", "missing", "verified"]


@pytest.mark.slow
@pytest.mark.parametrize("is_named_list", [True, False])
def test_task_bindings_go_along_only_with_the_task_list(report, is_named_list):
    env = {"CLAUDE_CODE_TASK_LIST_ID": "team"} if is_named_list else {}
    drive(report, claude("go"), [create(TAG), WRITE, say(WAIT)], env=env)
    own_task = [] if is_named_list else [create("another")]
    drive(report, claude("on", *FORK), [bash("sleep 0.5"), *own_task, complete()], env=env)
    (completion,) = (each for each in report.receipts("outcome") if each["task_id"])
    assert completion["run_id"] == (run_ids(report)[0] if is_named_list else None)
    assert completion["decision"] == "allow"


def begin(project, session, **link):
    """Go on as a new conversation, whose transcript has the client's row with this link."""
    row = {"message": {"role": "assistant"}, "timestamp": datetime.now(UTC).isoformat(), **link}
    file = project.write(f"../home/{session}.jsonl", json.dumps(row, separators=(",", ":")))
    project.session, project.prompt_id = session, None
    return {"transcript_path": str(file)}


def fork(project, session="fork"):
    return begin(project, session, requestSessionId=project.session)


def accept_plan(project):
    text = (
        f"Implement: see /x/other.jsonl\n\nread the full transcript at: /x/{project.session}.jsonl"
    )
    return begin(project, "work", planContent="see /x/other.jsonl", message={"content": text})


def test_an_accepted_plan_keeps_the_pins_and_the_start_of_its_turn(project):
    project.artifact("{command: 'false'}", top="when: {changed: src/}")
    project.commit()
    project.prompt("plan it", works=False)
    link = accept_plan(project)
    project.send("PreToolUse", tool_name="Bash", **link)
    project.write("src/a.py", "x = 1")
    project.artifact("{command: 'true'}")
    assert project.stop(**link).blocked
    assert project.last["state"] == "uncertain"


def test_an_accepted_plans_run_is_recovered_when_its_state_is_lost(report):
    report.prompt()
    link = accept_plan(report)
    assert "out/report.json" in report.send("PreToolUse", tool_name="Bash", **link).context
    shutil.rmtree(report.state / "sessions/claude-work")
    assert "state for this conversation was lost" in report.stop(**link).reason
    assert "report is missing" in report.stop(**link).reason


@pytest.mark.parametrize("was_checked", [True, False])
def test_a_fork_does_not_pin_what_its_parent_weakened(report, was_checked):
    report.prompt()
    report.write("validators/rows.json", "{}")
    report.write("out/report.json", GOOD)
    if was_checked:
        report.stop(WAIT)
    link = fork(report)
    report.prompt()
    assert report.stop(**link).blocked
    assert report.last["state"] == "uncertain"


def test_a_fork_remembers_a_fault_from_before_a_question(project):
    team = with_team(project)
    ask(team)
    team.agent(DROP_TEST)
    assert [team.stop().blocked for _ in range(2)] == [True, False]
    team.prompt("why?", works=False)
    team.stop()
    link = fork(team)
    ask(team, "do it properly")
    team.agent(NOTE)
    assert ending(team, **link) == "uncertain tests_lost"


def test_a_fork_pins_what_the_user_changed_since(report):
    report.prompt()
    report.stop(WAIT)
    report.artifact("{command: 'true'}")
    link = fork(report)
    report.prompt("go on")
    assert not report.stop(**link).blocked
    assert report.last["state"] == "verified"


def test_a_waiver_in_a_fork_leaves_the_parent_gated(report):
    report.prompt()
    report.stop(WAIT)
    link = fork(report)
    assert "waived report" in report.prompt("[waive]", **link).notice
    assert not report.stop(**link).blocked
    report.session = "session-1"
    report.prompt("go on")
    assert "report is missing" in report.stop().reason


def test_a_parent_at_work_keeps_its_run_and_the_fork_is_told(report):
    report.prompt()
    parents_prompt = report.prompt_id
    link = fork(report)
    report.prompt("something else")
    assert "report was unfinished" in report.stop(**link).notice
    report.session, report.prompt_id = "session-1", parents_prompt
    assert report.stop().blocked
    assert len(run_ids(report)) == 1


def test_a_fork_takes_nothing_that_its_parent_began_later(report):
    report.prompt("hello")
    report.stop()
    link = fork(report)
    report.session = "session-1"
    report.prompt()
    report.stop(WAIT)
    report.session = "fork"
    report.prompt("go on", **link)
    assert not report.stop(**link).blocked
    assert report.states() == ["waiting"]


@pytest.mark.parametrize(
    "link",
    [
        {"requestSessionId": "unknown"},
        {"forkedFrom": 3},
        {"requestSessionId": "session-1", "timestamp": None},
        {"toolUseResult": {"requestSessionId": "session-1"}},
        {"session_id": "session-1"},  # The client leaves this after a plain /clear.
    ],
)
def test_a_row_that_is_no_link_inherits_nothing(report, link):
    report.prompt()
    report.stop(WAIT)
    transcript = begin(report, "new", **link)
    report.prompt("go on", **transcript)
    assert report.stop(**transcript).output == {}
