"""A scratch project in which a registered command is started as its host would start it."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.receipts import log
from outcome_gate.rules.events import Moment
from outcome_gate.rules.record import Json


class Rehearsal:
    def __init__(self, folder: str, host_name: str) -> None:
        self.root, self.host = Path(folder, "project").resolve(), hosts.load(host_name)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("OUTCOME_GATE_")
        }
        self.env |= {"XDG_STATE_HOME": f"{folder}/state", "CLAUDE_PROJECT_DIR": str(self.root)}
        self.write(".outcome-gate/config.yaml", "")

    def write(self, name: str, text: str) -> Path:
        (file := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def send(
        self, commands: dict[str, str], moment: Moment, **fields: str
    ) -> subprocess.CompletedProcess[bytes]:
        name = next(name for name, its in self.host.EVENTS.items() if its == moment)
        keys = self.host.FIELDS["all"] | self.host.FIELDS.get(moment, {})
        payload = {"hook_event_name": name} | {
            keys[f]: v for f, v in {**fields, "cwd": str(self.root)}.items()
        }
        data = json.dumps(payload).encode()
        return subprocess.run(
            commands[name],
            shell=True,
            input=data,
            cwd=self.root,
            env=self.env,
            capture_output=True,
            timeout=120,
        )

    def claim(
        self, commands: dict[str, str], moment: Moment, session: str, subject: str
    ) -> subprocess.CompletedProcess[bytes]:
        task = {"task": "1", "text": subject} if moment == "task_done" else {}
        return self.send(commands, moment, session=session, **task)

    def outcomes(self) -> list[Json]:
        file = Path(log.path_of(str(self.root)))
        receipts = map(json.loads, file.read_bytes().splitlines() if file.exists() else [])
        return [receipt for receipt in receipts if receipt["kind"] == "outcome"]
