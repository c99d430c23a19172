"""Work in a worktree other than the one that the agent is in."""

import copy

import pytest
from support.harness import TAG
from support.team import BREAK, NOTE, ask, ending, with_team

FAILED = "validator_failed tests_failed"
RUNNING = [{"type": "subagent", "status": "running"}]


@pytest.fixture
def team(project):
    return with_team(project)


def subagent(project):
    """The same conversation, seen from a new worktree."""
    project.sh("git worktree add -q .claude/worktrees/a")
    inside = copy.copy(project)
    inside.cwd = project.root / ".claude/worktrees/a"
    return inside


def stop_of(agent):
    return agent.send("SubagentStop", agent_id="a", stop_hook_active=False)


@pytest.mark.parametrize("work", [BREAK, f"{BREAK}; git commit -qam work"])
def test_a_subagent_can_repair_its_work_and_the_run_is_the_parents(team, work):
    ask(team)
    agent = subagent(team)
    agent.agent(work, agent_id="a")
    assert "test_value" in stop_of(agent).reason
    agent.agent(f"git checkout -q main lib.py; {NOTE}", agent_id="a")
    assert not stop_of(agent).blocked
    assert ending(team) == "verified"
    assert {(r["session_id"], r["run_id"]) for r in team.receipts()} == {
        (team.session, team.last["run_id"])
    }


def test_a_subagent_that_only_read_or_shares_the_parents_tree_is_left_alone(team):
    ask(team)
    agent = subagent(team)
    agent.agent("cat lib.py", agent_id="a")
    team.agent(BREAK, agent_id="b")
    assert not stop_of(agent).blocked
    assert not stop_of(team).blocked
    assert not team.receipts()


def test_a_tagged_suite_guards_the_subagents_worktree_too(project):
    ask(with_team(project, "artifacts: {it: {tests: pytest -q}}"), TAG)
    agent = subagent(project)
    agent.agent(BREAK, agent_id="a")
    assert stop_of(agent).blocked
    assert ending(project) == f"verified, {FAILED}"


@pytest.mark.parametrize(
    "work", [f"cd ../other && {BREAK}", "git -C ../other rm -q lib.py", "rm ../other/lib.py"]
)
def test_a_worktree_that_the_agent_edits_from_outside_is_checked(team, work):
    team.sh("git worktree add -q ../other")
    ask(team)
    team.agent(work)
    assert ending(team).startswith("validator_failed")
    assert f"report in {team.root.parent}/other " in team.reply.reason


def test_the_users_own_work_in_another_worktree_is_not_the_agents(team):
    team.sh(f"git worktree add -q ../other; cd ../other; {BREAK}; sleep 0.05")
    ask(team)
    team.agent("cat ../other/lib.py")
    assert ending(team) == ""


def test_a_background_subagent_that_outlives_the_next_prompt_is_checked(team):
    ask(team)
    agent = subagent(team)
    agent.agent(f"{BREAK}; git commit -qam work; sleep 1", agent_id="a")
    assert ending(team, background_tasks=RUNNING) == ""
    team.prompt("a question", works=False)
    assert ending(team, background_tasks=RUNNING) == ""
    assert stop_of(agent).blocked


def test_a_worktree_that_was_removed_is_no_fault(team):
    ask(team)
    agent = subagent(team)
    agent.agent(NOTE, agent_id="a")
    assert not stop_of(agent).blocked
    team.agent("git worktree remove --force .claude/worktrees/a")
    assert ending(team) == ""
