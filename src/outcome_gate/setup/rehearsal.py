"""A scratch project in which a registered command is started as its host would start it."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from outcome_gate import hosts
from outcome_gate.receipts import log
from outcome_gate.rules.events import Moment
from outcome_gate.rules.states import State

if TYPE_CHECKING:
    from outcome_gate.rules.events import TextField

Answer = subprocess.CompletedProcess[bytes]

_SECONDS = 120


class Rehearsal:
    def __init__(self, folder: str, host_name: str, commands: dict[str, str]) -> None:
        """`commands` has the registered command for each of the host's events."""
        self.root = Path(folder, "project").resolve()
        self._host = hosts.load(host_name)
        self._commands = commands
        self._env = _environment_without_ours()
        self._env["XDG_STATE_HOME"] = f"{folder}/state"
        self._env["CLAUDE_PROJECT_DIR"] = str(self.root)
        self.write(".outcome-gate/config.yaml", "")

    def write(self, name: str, text: str) -> Path:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def prompt(self, session: str, text: str) -> Answer:
        return self._send(Moment.PROMPT, {"session": session, "text": text})

    def claim(self, moment: Moment, session: str, subject: str = "") -> Answer:
        if moment is Moment.TASK_DONE:
            return self._send(moment, {"session": session, "task": "1", "text": subject})
        return self._send(moment, {"session": session})

    def states(self) -> list[State]:
        """Of the outcomes in its log."""
        file = Path(log.path_of(str(self.root)))
        if not file.exists():
            return []
        receipts = map(json.loads, file.read_bytes().splitlines())
        return [State(receipt["state"]) for receipt in receipts if receipt["kind"] == "outcome"]

    def _send(self, moment: Moment, fields: dict[TextField, str]) -> Answer:
        name = next(name for name, its in self._host.EVENTS.items() if its is moment)
        keys = self._host.FIELDS["all"] | self._host.FIELDS.get(moment, {})
        payload = {keys[field]: value for field, value in fields.items()}
        payload["hook_event_name"] = name
        payload[keys["cwd"]] = str(self.root)
        return subprocess.run(
            self._commands[name],
            shell=True,
            input=json.dumps(payload).encode(),
            cwd=self.root,
            env=self._env,
            capture_output=True,
            timeout=_SECONDS,
        )


def _environment_without_ours() -> dict[str, str]:
    names = [name for name in os.environ if not name.startswith("OUTCOME_GATE_")]
    return {name: os.environ[name] for name in names}
