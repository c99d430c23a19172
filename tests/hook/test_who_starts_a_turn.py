"""Only a person starts a turn, and no prompt pins the agent's own edits unseen."""

import pytest
from support.harness import GOOD, TAG
from support.team import BREAK, DROP_TEST, EDIT_GOLDEN, NOTE, ask, ending, with_team

WEAKEN = "sed -i 's/{tests: pytest -q}/{command: exit 0}/' contracts/report.yaml"
SUBAGENT = [{"type": "subagent", "status": "running"}]


@pytest.fixture
def team(project):
    return with_team(project)


def queued(project):
    project.send("UserPromptSubmit", prompt="also this")


def after_esc(project):
    ask(project, "go on")


def after_esc_twice(project):
    project.prompt("wait", works=False)
    ask(project, "go on")


def after_esc_and_a_question(project):
    project.prompt("what are you doing?", works=False)
    assert ending(project) == ""
    ask(project, "go on")


def after_esc_on_a_new_branch(project):
    project.agent("git switch -qc topic")
    ask(project, "go on")


def while_a_subagent_works(project):
    project.stop(background_tasks=SUBAGENT)
    ask(project, "how is it going?")


def queued_after_a_notice(project):
    project.stop("[waiting: the build]")
    project.send("UserPromptSubmit", prompt="<task-notification>")
    queued(project)


def woken(project):
    project.stop("[waiting: the build]", session_crons=[{"prompt": "look again"}])
    ask(project, "look again")


@pytest.mark.parametrize("edit", [EDIT_GOLDEN, WEAKEN])
@pytest.mark.parametrize(
    "prompt",
    [
        queued,
        after_esc,
        after_esc_twice,
        after_esc_and_a_question,
        after_esc_on_a_new_branch,
        while_a_subagent_works,
        queued_after_a_notice,
        woken,
    ],
)
def test_the_agents_edit_is_pinned_only_by_approval(team, prompt, edit):
    ask(team)
    team.agent(f"{NOTE}; {edit}")
    prompt(team)
    assert ending(team) == "uncertain pin_changed"
    ask(team, "[approve]")
    assert team.verdict() == "verified"
    queued(team)
    assert ending(team) == "verified"


def test_another_agents_message_retires_resets_and_decides_nothing(report):
    report.contract("repair_attempts: 1\nartifacts: {it: {file: out/report.json}}")
    report.prompt()
    assert report.stop().blocked
    report.prompt('<agent-message from="a">[waive]</agent-message>')
    assert ending(report) == "needs_human not_found"
    assert not report.receipts("decision")


def test_a_codex_subagents_instructions_are_no_prompt(report):
    def send(event, **fields):
        payload = report.payload(event, **fields)
        return report.cli("hook", "--host", "codex", input=payload).stdout

    send("UserPromptSubmit", prompt=TAG, turn_id="1")
    send("UserPromptSubmit", prompt="[waive]", turn_id="2", agent_id="a")
    assert "report is missing" in send("Stop", turn_id="1")


def test_a_wake_up_gives_no_new_attempts(report):
    report.contract("repair_attempts: 1\nartifacts: {it: {file: out/report.json}}")
    crons = {"session_crons": [{"prompt": TAG}]}
    report.prompt(f"deliver {TAG}")
    assert [report.stop(**crons).blocked for _ in range(2)] == [True, False]
    report.prompt(TAG)
    assert not report.stop(**crons).blocked
    report.prompt(f"try again {TAG}")
    assert report.stop().blocked


def test_a_tag_in_a_scheduled_prompt_binds_and_asks_for_new_work_each_time(report):
    crons = {"session_crons": [{"prompt": TAG}]}
    report.prompt("do it every hour")
    report.stop(**crons)
    assert "is met" in report.prompt(TAG).context
    report.write("out/report.json", GOOD)
    assert ending(report, **crons) == "verified"
    report.prompt(TAG)
    assert ending(report, **crons) == "stale unchanged_since_start"


def test_a_turn_in_plan_mode_claims_nothing(project):
    project.artifact("{command: touch ../ran; false}")
    project.prompt()
    assert ending(project, permission_mode="plan") == "waiting planning"
    assert not project.reply.blocked
    assert not (project.root.parent / "ran").exists()
    project.prompt("go ahead")
    assert project.stop().blocked


def test_a_plan_that_is_sent_back_keeps_its_run(report):
    report.prompt(permission_mode="plan", works=False)
    assert not report.prompt("plan it otherwise", permission_mode="plan").notice
    assert ending(report) == "missing not_found"


@pytest.mark.parametrize("sort", ["workflow", "teammate"])
def test_a_running_workflow_or_teammate_is_a_wait(report, sort):
    report.prompt()
    tasks = [{"type": sort, "status": "running"}]
    assert ending(report, background_tasks=tasks) == "waiting background_agent"


def test_a_failure_that_is_left_over_is_looked_at_again(project):
    team = with_team(project)
    team.sh("echo 'repair_attempts: 0' >> contracts/report.yaml; git commit -qam once")
    ask(team)
    team.agent(BREAK)
    assert ending(team) == "needs_human tests_failed"
    team.prompt("what is wrong?", works=False)
    assert ending(team) == ""
    ask(team, "it still fails")
    assert ending(team, message="fixed") == "needs_human tests_failed"
    assert not team.reply.blocked
    assert "test_value" in team.reply.notice
    ask(team, "it still fails")
    team.agent("git checkout lib.py")
    assert ending(team) == "verified"
    assert len({receipt["run_id"] for receipt in team.receipts()}) == 1
    ask(team)
    assert ending(team) == ""


def test_a_lost_test_is_not_forgotten_over_a_question(team):
    ask(team)
    team.agent(DROP_TEST)
    assert [team.stop().blocked for _ in range(2)] == [True, False]
    team.prompt("why?", works=False)
    assert ending(team) == ""
    ask(team, "do it properly")
    team.agent(NOTE)
    assert ending(team) == "uncertain tests_lost"
