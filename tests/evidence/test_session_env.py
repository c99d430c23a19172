"""Checks see the variables that Claude Code gives the agent's shell."""

import json

import pytest
from support.client import bash, claude, complete, create, drive
from support.harness import TAG

SECRET = "a-secret-from-the-file"


@pytest.mark.slow
def test_the_checks_see_what_the_real_clients_shell_sees(project):
    own = project.write("../home/env.sh", "export ORDER=user")
    line = """echo 'export ORDER="$ORDER {0}"' >> "$CLAUDE_ENV_FILE" """
    hooks = [{"type": "command", "command": line.format(number)} for number in range(11)]
    settings = {"hooks": {"SessionStart": [{"hooks": hooks}]}}
    project.write(".claude/settings.json", json.dumps(settings))
    project.artifact("{command: 'printenv ORDER | cmp - seen'}")
    steps = [create(TAG), bash("printenv ORDER > seen"), complete()]
    drive(project, claude("go"), steps, env={"CLAUDE_ENV_FILE": str(own)})
    assert project.sh("cat seen") == "user 0 1 2 3 4 5 6 7 8 9 10"
    assert project.states() == ["verified", "verified"]


def with_file(project, text):
    return {"CLAUDE_ENV_FILE": str(project.write("../home/env.sh", text))}


@pytest.mark.quick
def test_a_secret_can_come_from_the_file_and_is_masked(project):
    env = with_file(project, f"echo noise; export WORD={SECRET} MY_TOKEN=other-{SECRET[::-1]}")
    project.artifact("{command: 'echo got ${env:WORD} and $MY_TOKEN; false'}")
    assert project.verdict(env=env) == "validator_failed nonzero_exit"
    assert "got *** and ***" in project.reply.reason


def test_the_hosts_credentials_are_still_removed_and_an_unset_variable_is_gone(project):
    env = with_file(project, f"export GH_TOKEN={SECRET} A=1; unset B")
    project.artifact("""{command: 'test "$GH_TOKEN$A$B" = 1'}""")
    assert project.verdict(env={**env, "B": "2"}) == "verified"


def test_a_file_that_ends_the_shell_is_named_and_one_that_is_absent_is_no_fault(project):
    project.artifact("{command: 'true'}")
    assert project.verdict(env=with_file(project, "exit 1")) == "unverified cannot_start"
    assert "env.sh" in project.reply.reason
    assert project.verdict(env={"CLAUDE_ENV_FILE": str(project.home / "absent")}) == "verified"
