"""Makes each sort of receipt. `rules/receipt.py` lists what one may hold."""

from __future__ import annotations

import os
import time

from outcome_gate.rules import hashing
from outcome_gate.rules.states import Reason, State
from outcome_gate.rules.times import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.contract import Contract
    from outcome_gate.rules.facts import Evidence, Finding
    from outcome_gate.rules.policy import Outcome, Trigger
    from outcome_gate.rules.receipt import ArtifactReceipt, Decision, Receipt, Signal
    from outcome_gate.rules.run import Run

_TRACEPARENT_LENGTHS = [2, 32, 16, 2]  # Of its version, trace, span and flags.


def start(trigger: str, run: Run, contract: Contract, task: str | None = None) -> Receipt:
    return _of_run("start", trigger, run, contract, task)


def outcome(checked: Outcome, trigger: Trigger, contract: Contract) -> Receipt:
    receipt = _of_run("outcome", trigger.name, checked.run, contract, trigger.task)
    _add_verdict(receipt, checked.verdict.state, checked.reason, checked.verdict.block)
    receipt["attempt"] = checked.tally.total + 1
    receipt["artifacts"] = [_artifact(finding) for finding in checked.evidence.findings]
    if checked.run.is_wrapped:
        receipt["provisional"] = True
    return receipt


def waived_task(trigger: str, run: Run, contract: Contract, task: str) -> Receipt:
    receipt = _of_run("outcome", trigger, run, contract, task)
    _add_verdict(receipt, State.UNVERIFIED, Reason.WAIVED, block=False)
    return receipt


def without_run(trigger: str, reason: Reason, block: bool, session: str, task: str = "") -> Receipt:
    """An outcome that no check gave: a task has no contract, or the gate is at fault."""
    receipt = _bare("outcome", trigger, session or None, task or None)
    _add_verdict(receipt, State.UNVERIFIED, reason, block)
    if reason is Reason.NO_CONTRACT:
        receipt["artifacts"] = []
    return receipt


def progress(run: Run, contract: Contract, evidence: Evidence) -> Receipt:
    receipt = _of_run("progress", "progress", run, contract)
    receipt["state"] = evidence.state
    receipt["reason"] = evidence.reason
    receipt["artifacts"] = [_artifact(finding) for finding in evidence.findings]
    return receipt


def decision(
    trigger: str, run: Run, contract: Contract, decided: Decision, reason: Reason | None
) -> Receipt:
    receipt = _of_run("decision", trigger, run, contract)
    receipt["decision"] = decided
    receipt["reason"] = reason
    return receipt


def archive() -> Receipt:
    receipt = _bare("decision", "receipts")
    receipt["decision"] = "archive"
    return receipt


def pins_digest(contract: Contract) -> str:
    return hashing.digest(list(contract.pins.values()))


def _bare(
    kind: Signal, trigger: str, session: str | None = None, task: str | None = None
) -> Receipt:
    receipt: Receipt = {
        "v": 1,
        "kind": kind,
        "run_id": None,
        "trigger": trigger,
        "session_id": session,
        "task_id": task,
        "contract": None,
        "observed_at": timestamp(time.time()),
    }
    _add_trace(receipt)
    return receipt


def _of_run(
    kind: Signal, trigger: str, run: Run, contract: Contract, task: str | None = None
) -> Receipt:
    receipt = _bare(kind, trigger, run.session, task)
    receipt["run_id"] = run.id
    # A tag that names no contract is the agent's own text.
    receipt["contract"] = contract.id if contract.path else None
    receipt["contract_sha256"] = contract.pins.get(contract.path)
    receipt["pins_sha256"] = pins_digest(contract)
    receipt["run_started_at"] = timestamp(run.started)
    return receipt


def _add_trace(receipt: Receipt) -> None:
    parts = os.environ.get("TRACEPARENT", "").split("-")[: len(_TRACEPARENT_LENGTHS)]
    is_hexadecimal = not "".join(parts).strip("0123456789abcdef")
    if list(map(len, parts)) != _TRACEPARENT_LENGTHS or not is_hexadecimal:
        return
    _version, trace_id, span_id, _flags = parts
    if trace_id.strip("0"):
        receipt["trace_id"] = trace_id
        receipt["span_id"] = span_id


def _add_verdict(receipt: Receipt, state: State, reason: Reason | None, block: bool) -> None:
    receipt["state"] = state
    receipt["reason"] = reason
    receipt["decision"] = "block" if block else "allow"


def _artifact(finding: Finding) -> ArtifactReceipt:
    return {
        "artifact_id": finding.artifact_id,
        "state": finding.state,
        "reason": finding.reason,
        **finding.details,
    }
