"""What a receipt holds. Nothing here copies a path, a prompt, task text, content or output."""

from __future__ import annotations

import os
import time

from outcome_gate.rules import hashing
from outcome_gate.rules.times import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Contract, Finding, Json, Outcome, Run


def bare(kind: str, trigger: str, session: str | None = None, task: str | None = None) -> Json:
    return {
        "v": 1,
        "kind": kind,
        "run_id": None,
        "trigger": trigger,
        "session_id": session,
        "task_id": task,
        "contract": None,
        "observed_at": timestamp(time.time()),
        **trace(),
    }


def trace() -> Json:
    parts = os.environ.get("TRACEPARENT", "").split("-")
    valid = list(map(len, parts[:4])) == [2, 32, 16, 2] and not "".join(parts[:4]).strip(
        "0123456789abcdef"
    )
    return {"trace_id": parts[1], "span_id": parts[2]} if valid and parts[1].strip("0") else {}


def of_run(kind: str, trigger: str, run: Run, contract: Contract, task: str | None = None) -> Json:
    return bare(kind, trigger, run["session"], task) | {
        "run_id": run["id"],
        "contract": contract["id"]
        if contract["path"]
        else None,  # An unknown tag is the agent's own text.
        "contract_sha256": contract["pins"].get(contract["path"]),
        "pins_sha256": pins_digest(contract),
        "run_started_at": timestamp(run["started"]),
    }


def pins_digest(contract: Contract) -> str:
    return hashing.digest(list(contract["pins"].values()))


def verdict(state: str, reason: str | None, block: bool) -> Json:
    return {"state": state, "reason": reason, "decision": "block" if block else "allow"}


def of_outcome(outcome: Outcome) -> Json:
    decided = verdict(outcome["verdict"]["state"], outcome["reason"], outcome["verdict"]["block"])
    attempt = outcome["tally"]["failures"] + outcome["tally"]["blocks"] + 1
    return decided | {"attempt": attempt, "artifacts": list(map(artifact, outcome["findings"]))}


def artifact(finding: Finding) -> Json:
    return {
        "artifact_id": finding["artifact_id"],
        "state": finding["state"],
        "reason": finding["reason"],
        **finding["record"],
    }
