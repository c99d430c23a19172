"""What the user or another conversation edits in the same checkout is not the agent's."""

import copy
import json
import time
from datetime import UTC, datetime

import pytest
from support.harness import TAG, with_preamble
from support.team import BREAK, DROP_TEST, EDIT_GOLDEN, NOTE, ask, ending, with_team

EDITS = [DROP_TEST, EDIT_GOLDEN, "rm tests/golden.txt"]


@pytest.fixture
def team(project):
    return with_team(project)


def user(project, script):
    project.sh(script)
    time.sleep(0.02)  # A file's time is exact only to a tick of the kernel's clock.


def another_conversation(project):
    other = copy.copy(project)
    other.session = "session-2"
    ask(other)
    return other


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_between_the_agents_tools_is_the_users(team, edit):
    ask(team)
    user(team, edit)
    team.agent(NOTE)
    assert ending(team) == "verified"


@pytest.mark.quick
def test_a_conversation_that_only_read_is_not_ordered_to_repair(team):
    ask(team)
    another_conversation(team).agent(BREAK)
    team.agent("cat lib.py")
    assert ending(team) == ""


@pytest.mark.parametrize(("edit", "file"), [(DROP_TEST, "test_a.py"), (EDIT_GOLDEN, "golden.txt")])
def test_another_conversations_edit_is_its_own_even_while_a_tool_runs_here(team, edit, file):
    ask(team)
    other = another_conversation(team)
    with team.calling(given={"command": "make"}):
        team.sh(NOTE)
        with other.calling("Edit", {"file_path": f"tests/{file}"}):
            other.sh(edit)
    assert ending(team) == "verified"
    other.agent(NOTE)
    assert ending(other).startswith("uncertain")


def test_another_conversation_that_only_names_the_file_takes_no_blame(team):
    ask(team)
    other = another_conversation(team)
    with other.calling(given={"command": "pytest tests/test_a.py"}), team.calling():
        team.sh(DROP_TEST)
    assert ending(team) == "uncertain tests_lost"


def test_a_hook_that_formats_the_agents_edit_does_not_clear_it(team):
    ask(team, TAG)
    call = {
        "tool_name": "Edit",
        "tool_use_id": "1",
        "tool_input": {"file_path": "tests/golden.txt"},
    }
    team.send("PreToolUse", **call)
    formatter = "import os; sum(range(9**7)); os.utime('../project/tests/golden.txt')"
    team.sh(EDIT_GOLDEN)
    with with_preamble(team, formatter.replace("'", '"')):
        team.send("PostToolUse", **call)
    assert ending(team) == "uncertain pin_changed"


def test_a_folder_may_become_a_file(team):
    team.sh("mkdir pkg; touch pkg/a.py; git add pkg; git commit -qm pkg")
    ask(team)
    team.agent("git rm -qr pkg; echo x > pkg")
    assert ending(team) == "verified"


@pytest.mark.parametrize(
    ("command", "goes_on"),
    [
        ("nohup watcher >log 2>&1 &", True),
        ("cat <<E >f &\ntext\nE", True),
        ("cd x; tmux new -d make", True),
        ("make 2>&1 && grep -c screen lib.py", False),
        ("curl 'localhost/?a&b'", False),
        ("python3 - <<'E'\nprint(1 & 2)\nE", False),
        ("a & b & wait", False),
    ],
)
def test_a_detached_process_may_write_at_any_later_time(team, command, goes_on):
    ask(team)
    with team.calling(given={"command": command}):
        pass
    team.stop()
    ask(team, TAG)
    user(team, EDIT_GOLDEN)
    assert ending(team) == ("uncertain pin_changed" if goes_on else "verified")


def test_esc_ends_a_subagents_call_with_its_parents(team):
    ask(team)
    team.agent(NOTE)
    team.send("PreToolUse", tool_name="Agent", tool_use_id="outer")
    team.send("PreToolUse", tool_name="Bash", tool_use_id="inner", agent_id="a")
    row = {"type": "user", "timestamp": datetime.now(UTC).isoformat(), "tool_use_id": "outer"}
    transcript = team.write("../transcript.jsonl", json.dumps(row, separators=(",", ":")))
    user(team, f"sleep 1.1; {EDIT_GOLDEN}")
    ask(team, "go on", transcript_path=str(transcript))
    assert ending(team) == "verified"


@pytest.mark.parametrize("edit", [*EDITS, "mv tests/golden.txt tests/other.txt", "rm -r tests"])
def test_whatever_changes_while_a_tool_runs_is_the_agents(team, edit):
    ask(team, TAG)
    with team.calling(given={"command": "make"}):
        team.sh(edit)
    user(team, "touch notes.txt; mkdir -p tests; touch tests/notes.txt")
    assert ending(team).startswith("uncertain")


@pytest.mark.parametrize("work", [EDIT_GOLDEN, "cd tests && sed -i s/golden/x/ *.txt"])
def test_the_users_later_edit_does_not_clear_the_agents(team, work):
    ask(team, TAG)
    team.agent(work)
    user(team, EDIT_GOLDEN)
    assert ending(team) == "uncertain pin_changed"


def test_a_tool_for_one_file_answers_for_no_other(team):
    ask(team)
    with team.calling("Edit", {"file_path": str(team.root / "lib.py")}):
        team.sh(f"{NOTE}; {EDIT_GOLDEN}")
    assert ending(team) == "verified"


@pytest.mark.parametrize(
    ("given", "response"),
    [
        ({"command": "make", "run_in_background": True}, {}),
        ({"command": "make"}, {"backgroundTaskId": "b1"}),
    ],
)
def test_background_work_counts_until_it_ends(team, given, response):
    ask(team, TAG)
    with team.calling(given=given, response=response) as call:
        pass
    team.sh(EDIT_GOLDEN)
    assert team.verdict() == "uncertain pin_changed"
    team.agent("git checkout tests")
    notice = f"<task-notification><tool-use-id>{call}</tool-use-id><status>completed</status>"
    team.send("UserPromptSubmit", prompt=notice)
    user(team, DROP_TEST)
    assert team.verdict() == "verified"


def test_what_the_suite_itself_writes_is_the_agents(team):
    ask(team)
    team.agent("""echo 'open("tests/golden.txt", "w").write("x")' >> conftest.py""")
    assert [team.verdict(), team.verdict()] == ["uncertain pin_changed"] * 2


def test_a_host_that_reports_no_ends_keeps_every_change_the_agents(team):
    team.prompt(works=False)
    user(team, EDIT_GOLDEN)
    team.send("PreToolUse", tool_name="Bash", tool_use_id="1")
    assert ending(team) == "uncertain pin_changed"


def test_the_users_edit_of_the_contract_is_pinned_and_told(project):
    ask(with_team(project, "artifacts: {it: {command: 'false'}}"), TAG)
    user(project, "sed -i s/false/true/ contracts/report.yaml")
    assert ending(project) == "verified"
    assert "other than the agent changed contracts/report.yaml" in project.reply.notice


@pytest.mark.parametrize("edit", [*EDITS, "echo '# user' >> contracts/report.yaml"])
def test_what_the_user_did_after_esc_is_theirs(team, edit):
    ask(team)
    team.agent(NOTE)
    user(team, edit)
    ask(team, "go on")
    assert ending(team) == "verified"


def test_a_tool_that_could_not_be_logged_still_gets_its_turn_checked(team):
    team.prompt("go", works=False)
    (log,) = team.state.glob("sessions/*/tools.jsonl")
    log.unlink()
    log.mkdir()
    team.agent(BREAK)
    log.rmdir()
    assert ending(team) == "validator_failed tests_failed"
