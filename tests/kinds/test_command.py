"""The `command` kind, and how programs are run."""

import pytest


@pytest.mark.parametrize(
    ("spec", "verdict"),
    [
        ("command: true", "verified"),
        ("command: false | cat", "validator_failed nonzero_exit"),
        ("command: 'false; true'", "validator_failed nonzero_exit"),
        ("command: [test, '$HOME', '=', '$HOME']", "verified"),
        ("command: [echo, 'a;b'], contains: 'a;b'", "verified"),
        ("command: echo 3 rows, contains: 4 rows", "validator_failed text_absent"),
        ("command: exit 75", "waiting check_pending"),
        ("command: no-such-program", "unverified cannot_start"),
        ("command: [no-such-program]", "unverified cannot_start"),
        ("command: 'sh -c \"kill -9 \\$\\$\"; true'", "unverified killed"),
        ("command: test -f contracts/report.yaml", "verified"),
        ("command: test $A = 1.10, env: {A: 1.10}", "verified"),
    ],
)
def test_state(project, spec, verdict):
    project.artifact(f"{{{spec}}}")
    project.cwd = project.root / "validators"
    project.prompt()
    assert project.verdict() == verdict


def test_the_projects_virtual_environment_comes_first(project):
    project.write(".venv/pyvenv.cfg", "")
    project.write(".venv/bin/python3", "#!/bin/sh\necho from the venv").chmod(0o755)
    project.artifact("{command: [python3], contains: from the venv}")
    assert project.verdict() == "verified"


def test_the_hosts_key_is_passed_only_on_purpose(project):
    key = {"ANTHROPIC_API_KEY": "sk-a-long-secret"}
    project.artifact("{command: 'test -z \"$ANTHROPIC_API_KEY\"'}")
    assert project.verdict(env=key) == "verified"
    project.artifact("{command: 'echo got $ANTHROPIC_API_KEY; false', env: [ANTHROPIC_API_KEY]}")
    project.prompt()
    assert project.verdict(env=key) == "validator_failed nonzero_exit"
    assert "got ***" in project.reply.reason


@pytest.mark.quick
def test_feedback_is_bounded_and_keeps_the_next_step(project):
    artifacts = "".join(f"  a{n}: {{command: 'seq 100000; false'}}\n" for n in range(40))
    project.contract(f"artifacts:\n{artifacts}")
    reply = project.complete()
    assert len(reply.reason) <= 4000
    assert "complete the task again (attempt 1 of 3)" in reply.reason
    assert reply.stderr == reply.reason + "\n"


@pytest.mark.quick
def test_a_script_in_validators_is_pinned_and_any_other_gets_advice(project):
    script = project.write("validators/check.sh", "false")
    project.write("other.sh", "true")
    project.artifact("{command: sh other.sh && sh validators/check.sh}")
    assert ["other.sh" in advice for advice in project.json("lint")["advice"]] == [True]
    project.prompt()
    script.write_text("true")
    assert project.verdict() == "uncertain pin_changed"
