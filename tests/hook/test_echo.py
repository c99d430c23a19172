"""Gemini CLI and Copilot CLI send a block back as a prompt. Nothing else is taken for one."""

import json

import pytest
from support.harness import TAG

from outcome_gate import hosts


class Chat:
    """Sends a host's events to the commands that `init` registered for it."""

    def __init__(self, project, name):
        assert project.cli("init", "--host", name).returncode == 0
        self.project = project
        self.host = hosts.load(name)
        self.hooks = json.loads((project.root / self.host.SETTINGS["local"]).read_text())["hooks"]

    def send(self, moment, **fields):
        name = next(name for name, its in self.host.EVENTS.items() if its == moment)
        (entry,) = self.hooks[name]
        command = self.host.command_of(entry.get("hooks", [entry])[0])
        payload = {self.host.FIELDS["all"]["session"]: "1", "cwd": str(self.project.root), **fields}
        return json.loads(self.project.run(["sh", "-c", command], input=json.dumps(payload)).stdout)

    def prompt(self, text):
        return self.send("prompt", prompt=text)

    def block(self):
        return self.send("stop").get("reason")


@pytest.fixture(params=["gemini", "copilot"])
def chat(request, report):
    return Chat(report, request.param)


def test_a_prompt_that_mentions_the_gate_after_an_interrupted_turn_is_gated(chat):
    chat.prompt("hello")
    chat.prompt(f"It said outcome-gate: report is missing. Fix it {TAG}")
    assert "report is missing" in chat.block()


def test_a_block_is_an_echo_only_once(chat):
    chat.prompt(TAG)
    block = chat.block()
    assert chat.prompt(block) == {}
    assert "left unverified by the interrupted turn" in str(chat.prompt(block))


def test_a_block_that_never_came_back_is_no_echo_in_a_later_turn(chat):
    chat.prompt(TAG)
    block = chat.block()
    chat.prompt(TAG)
    assert "left unverified by the interrupted turn" in str(chat.prompt(block))


def test_a_faults_block_is_an_echo_too(chat, report):
    chat.prompt(TAG)
    report.sh("mv .outcome-gate/receipts.jsonl log; mkdir .outcome-gate/receipts.jsonl")
    block = chat.block()
    assert "the gate failed" in block
    report.sh("rmdir .outcome-gate/receipts.jsonl; mv log .outcome-gate/receipts.jsonl")
    assert chat.prompt(block) == {}
    assert "report is missing" in chat.block()


def test_the_answer_for_a_gate_that_died_is_an_echo_too(chat):
    chat.prompt(TAG)
    working = chat.hooks
    chat.hooks = json.loads(json.dumps(working).replace("main()", "exit(9)"))
    block = chat.block()
    assert "could not start" in block
    chat.hooks = working
    assert chat.prompt(block) == {}
    assert "report is missing" in chat.block()
