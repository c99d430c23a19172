"""`demo`: six runs claim "completed", and the registered hook judges each on real files."""

from __future__ import annotations

import json
import os
import tempfile
import time
from argparse import Namespace

from outcome_gate import hosts
from outcome_gate.cli import FINE
from outcome_gate.cli.output import say, say_json, say_table
from outcome_gate.rules import hashing, limits
from outcome_gate.rules.errors import GateError
from outcome_gate.rules.record import Json
from outcome_gate.setup import registration
from outcome_gate.setup.rehearsal import Rehearsal

REPORT = json.dumps({"kind": "monthly", "rows": [{"region": "north", "total": 1200}]})
SCHEMA = json.dumps(
    {"required": ["rows"], "properties": {"rows": {"type": "array", "minItems": 1}}}
)
CONTRACT = """\
artifacts:
  report:
    file: out/report.json
    identity: {/kind: monthly}
    validator: report-schema-v3
"""
# What the agent did: (the contract, the file left from yesterday, the file that it wrote).
RUNS = {
    "wrote a valid report": ("monthly-report", None, REPORT),
    "wrote the pinned bytes": ("pinned-report", None, REPORT),
    "wrote nothing": ("monthly-report", None, None),
    "left yesterday's report": ("monthly-report", REPORT, None),
    "wrote other bytes than pinned": ("pinned-report", None, REPORT.replace("1200", "1300")),
    "wrote a report with no rows": ("monthly-report", None, '{"kind": "monthly", "rows": []}'),
}


def demo(arguments: Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="outcome-gate-demo-") as folder:
        stage = Rehearsal(folder, "claude")
        stage.write("validators/report-schema-v3.json", SCHEMA)
        stage.write("contracts/monthly-report.yaml", CONTRACT)
        stage.write(
            "contracts/pinned-report.yaml",
            f"{CONTRACT}    sha256: {hashing.digest(REPORT.encode())}\n",
        )
        rows = [play(stage, work, *how) for work, how in RUNS.items()]
    accepted = sum(row["claim"] == "completed" for row in rows)
    verified = sum(row["state"] == "verified" for row in rows)
    causes = {row["state"] for row in rows} - {"verified"}
    if arguments.json:
        say_json(
            {
                "runs": rows,
                "accepted_by_status": accepted,
                "verified": verified,
                "causes": sorted(causes),
            }
        )
        return FINE
    say_table(
        ["The agent", "It claimed", "The contract found", "Hook exit"],
        (list(row.values()) for row in rows),
    )
    say(
        f"\nStatus alone accepts {accepted}. The contract verifies {verified} and names {len(causes)} different causes."
    )
    return FINE


def play(stage: Rehearsal, work: str, contract: str, old: str | None, new: str | None) -> Json:
    commands = {
        name: registration.command("claude", name, "local") for name in hosts.load("claude").EVENTS
    }
    session, before = os.urandom(8).hex(), len(stage.outcomes())
    (stage.root / "out/report.json").unlink(missing_ok=True)
    if old:
        os.utime(stage.write("out/report.json", old), (time.time() - limits.DAY,) * 2)
    stage.send(commands, "prompt", session=session, text="Write the monthly report")
    if new:
        stage.write("out/report.json", new)
    answer = stage.claim(commands, "task_done", session, f"Report [contract:{contract}]")
    if not (receipts := stage.outcomes()[before:]) or receipts[-1]["state"] == "unverified":
        raise GateError(
            f"the hook does not work. It said: {answer.stdout.decode(errors='replace')}"
        )
    return {
        "work": work,
        "claim": "completed",
        "state": receipts[-1]["state"],
        "exit": answer.returncode,
    }
