"""The repository as a Claude Code plugin, in the real client."""

import json
import shutil

import pytest
from support.client import CLAUDE, bash, claude, complete, create, drive
from support.harness import GOOD, REPOSITORY, TAG

from outcome_gate import __version__
from outcome_gate.setup import registration

pytestmark = pytest.mark.slow
STEPS = [create(TAG), complete(), bash(f"mkdir out; echo '{GOOD}' > out/report.json"), complete()]
TASKS = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}


@pytest.fixture
def plugin(tmp_path):
    """The files that a clone would have."""
    shutil.copytree(
        REPOSITORY,
        tmp_path / "the plugin",
        ignore=shutil.ignore_patterns(".git", ".venv", "node_modules", ".*cache"),
    )
    return tmp_path / "the plugin"


def test_it_is_valid_and_current(bare, plugin):
    assert (plugin / "hooks/hooks.json").read_text() == registration.plugin_hooks()
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["version"] == __version__
    for target in (plugin, plugin / ".claude-plugin/plugin.json"):
        session = drive(bare, [CLAUDE, "plugin", "validate", target, "--strict"], [])
        assert session.status == 0, session.output


@pytest.mark.parametrize("with_settings", [False, True])
def test_it_gates_a_task_and_each_event_is_judged_once(report, plugin, with_settings):
    if not with_settings:
        report.cli("uninstall")
    session = drive(report, claude("go", "--plugin-dir", plugin), STEPS, env=TASKS)
    assert session.tasks == {"1": "completed"}
    assert [receipt.get("state") for receipt in report.receipts()] == [
        None,
        "missing",
        "verified",
        "verified",
    ]
    assert "write-contract" in str(session.requests[0])


def test_it_installs_from_the_repository_as_a_marketplace(report, plugin):
    report.cli("uninstall")
    for words in (["marketplace", "add", plugin], ["install", "outcome-gate@outcome-gate"]):
        assert drive(report, [CLAUDE, "plugin", *words], []).status == 0
    drive(report, claude("go"), STEPS, env=TASKS)
    assert report.states() == ["missing", "verified", "verified"]
    assert report.cli("doctor", env=TASKS).returncode == 0


@pytest.mark.parametrize(("gated", "status"), [(True, "pending"), (False, "completed")])
def test_without_the_tool_it_blocks_only_in_a_gated_project(bare, plugin, gated, status):
    if gated:
        bare.write(".outcome-gate/config.yaml", "")
    session = drive(
        bare,
        claude("go", "--plugin-dir", plugin),
        STEPS[:2],
        env={**TASKS, "PATH": "/usr/bin:/bin"},
    )
    assert session.tasks == {"1": status}
    assert ("install.sh" in session.output) == gated
