"""`doctor` on variables that switch hooks off, and on a registration that `init` would improve."""

import json

import pytest
from support.client import claude, drive
from support.harness import TAG

from outcome_gate.hosts import claude as dialect
from outcome_gate.rules.events import CLAIMS, Moment
from outcome_gate.setup import doctor_hooks, registration

VARIABLES = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"]
FIRST_EVENTS = doctor_hooks._ESSENTIAL_EVENTS["claude"]


@pytest.mark.slow
@pytest.mark.parametrize("name", VARIABLES)
@pytest.mark.parametrize(("value", "is_on"), [("1", True), ("Yes", True), ("0", False)])
def test_it_names_a_variable_exactly_when_the_real_client_skips_hooks(report, name, value, is_on):
    drive(report, claude(TAG), [], env={name: value})
    done = report.cli("doctor", env={name: value})
    assert (not report.receipts(), done.returncode == 1, name in done.stdout) == (is_on,) * 3


@pytest.mark.parametrize("name", VARIABLES)
def test_it_names_the_settings_that_set_one(report, name):
    report.prompt("hello")
    file = report.write("../home/.claude/settings.json", json.dumps({"env": {name: "1"}}))
    done = report.cli("doctor")
    assert done.returncode == 1
    assert f"{name}, which switches hooks off, is set in {file.resolve()}" in done.stdout
    assert report.send("ConfigChange").blocked


def test_a_first_registration_is_a_note_and_init_upgrades_it(report):
    current = report.settings.read_text()
    old = json.loads(current)
    old["hooks"] = {name: old["hooks"][name] for name in FIRST_EVENTS}
    old["hooks"]["PostToolUse"][0]["matcher"] = "TaskCreate"
    del old["hooks"]["Stop"][0]["hooks"][0]["statusMessage"]
    report.settings.write_text(json.dumps(old))
    done = report.cli("doctor")
    assert done.returncode == 0
    for name in {"PostToolUse", "Stop", *dialect.EVENTS.keys() - FIRST_EVENTS}:
        assert name in done.stdout.partition("`init` would")[2]
    report.cli("init")
    assert json.loads(report.settings.read_text()) == json.loads(current)
    assert "`init` would" not in report.cli("doctor").stdout


def test_an_event_of_a_later_release_is_a_note(report):
    later = (
        "from outcome_gate.hosts import claude\n"
        "claude.EVENTS['Later'] = claude.EVENTS['Stop']\n"
        "from outcome_gate.__main__ import main; main()"
    )
    done = report.run(["python", "-c", later, "doctor"])
    assert done.returncode == 0
    assert f"`init` would add events to {report.settings}: Later" in done.stdout


@pytest.mark.quick
def test_every_claim_but_a_tasks_has_the_shell_text_of_stop():
    commands = registration.commands("claude", registration.Origin.SHARED)
    for name, moment in dialect.EVENTS.items():
        ends_work = moment in CLAIMS and moment is not Moment.TASK_DONE
        assert ("stop_hook_active" in commands[name]) == ends_work
