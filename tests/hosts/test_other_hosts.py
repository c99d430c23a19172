"""Codex, Gemini CLI and Copilot CLI, from their makers' packages, against a scripted model."""

import json
import sys

import pytest
from support.client import drive, say, tool
from support.harness import GOOD, REPOSITORY, TAG

from outcome_gate import hosts

pytestmark = pytest.mark.slow
CLIENTS = REPOSITORY / "tests/node_modules/.bin"
WRITE = f"mkdir -p out; echo '{GOOD}' > out/report.json"
PROVIDER = 'model_providers.mock={name="mock",base_url="{model}/v1",wire_api="responses"}'
REPAIR = {
    "codex": tool("exec_command", cmd=WRITE),
    "gemini": tool("run_shell_command", command=WRITE),
    "copilot": tool("bash", command=WRITE, description="write"),
}


def talk(project, host, *steps):
    if host == "codex":
        project.write(
            "../home/.codex/config.toml", f'[projects."{project.root}"]\ntrust_level = "trusted"\n'
        )
        argv = ["exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "-m", "mock"]
        argv, env = [*argv, "-c", "model_provider=mock", "-c", PROVIDER, TAG], {}
    elif host == "gemini":
        project.write(
            "../home/.gemini/settings.json",
            '{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
        )
        argv = ["-p", TAG, "--yolo", "-m", "mock"]
        env = {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": "{model}",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
    else:
        argv, env = (
            ["-p", TAG, "--allow-all-tools"],
            {"COPILOT_OFFLINE": "true", "COPILOT_ALLOW_ALL": "true"},
        )
        env |= {"COPILOT_PROVIDER_BASE_URL": "{model}/v1", "COPILOT_MODEL": "mock"}
    return drive(project, [CLIENTS / host, *argv], steps, env=env)


@pytest.fixture(params=REPAIR)
def host(request, report):
    """Registered beside Claude Code's hooks, which Copilot CLI also reads."""
    report.commit()
    assert report.cli("init", "--host", request.param).returncode == 0
    return request.param


def test_a_false_done_is_blocked_and_a_repair_passes(report, host):
    session = talk(report, host, say("done"), REPAIR[host])
    assert "out/report.json has new content" in session.heard[0]
    assert "report is missing" in session.heard[1]
    assert [receipt.get("state") for receipt in report.receipts()] == [None, "missing", "verified"]


def test_an_agent_that_never_repairs_is_let_go(report, host):
    assert len(talk(report, host).heard) == 4
    assert report.states() == ["missing"] * 3 + ["needs_human"]


def test_a_declared_wait_ends_the_turn(report, host):
    assert len(talk(report, host, say("Which month? [waiting: the month]")).heard) == 1
    assert report.states() == ["waiting"]


def test_a_gate_that_cannot_start_blocks_once(report, host):
    report.cli("uninstall", "--host", "claude")
    report.sh(
        f"grep -rl {sys.executable} .codex .gemini .github -s "
        f"| xargs sed -i 's|{sys.executable}|/gone|'"
    )
    assert ["unverified, because" in message for message in talk(report, host).heard] == [
        False,
        True,
    ]


def test_copilot_is_gated_by_claude_codes_settings_alone(report):
    report.commit()
    talk(report, "copilot", say("done"), REPAIR["copilot"])
    assert report.states() == ["missing", "verified"]
    report.settings.write_text(report.settings.read_text().replace(sys.executable, "/gone"))
    assert ["unverified, because" in message for message in talk(report, "copilot").heard] == [
        False,
        True,
    ]


def test_doctor_and_uninstall(report, host):
    results = report.json("doctor", "--host", host)
    assert (results["ok"], results["results"][0]["level"]) == (True, "ok")
    assert report.sh("git status --porcelain") == ""
    report.cli("init", "--host", host, "--shared")
    assert report.sh("git status --porcelain") != ""
    report.cli("uninstall", "--host", host)
    assert report.sh("git status --porcelain") == ""
    assert report.cli("doctor", "--host", host).returncode == 1
    assert report.settings.exists()


def test_committed_settings_get_no_personal_path(report):
    file = report.write(".gemini/settings.json", '{"theme": "dark"}')
    report.commit()
    report.cli("init", "--host", "gemini")
    assert json.loads(file.read_text())["theme"] == "dark"
    assert sys.executable not in file.read_text()


def test_a_declared_wait_after_a_block_ends_the_turn(report, host):
    talk(report, host, say("done"), say("Which month? [waiting: the month]"))
    assert report.states() == ["missing", "waiting"]


def test_a_block_that_gemini_joins_to_another_hooks_keeps_the_run_gated(report):
    report.commit()
    report.cli("init", "--host", "gemini")
    block = """echo '{"decision": "block", "reason": "another hook objects"}'"""
    once = f"test -e ~/objected || {{ touch ~/objected; {block}; }}"
    dialect = hosts.load("gemini")
    file = report.root / dialect.SETTINGS["local"]
    settings = json.loads(file.read_text())
    settings["hooks"]["AfterAgent"].append(dialect.entry("AfterAgent", once, 30))
    file.write_text(json.dumps(settings))
    session = talk(report, "gemini", say("done"), say("done"), REPAIR["gemini"])
    assert "another hook objects" in session.heard[1]
    assert "report is missing" in session.heard[1]
    assert report.states() == ["missing", "missing", "verified"]
