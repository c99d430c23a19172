"""Makes each sort of receipt. `rules/receipt.py` lists what one may hold."""

from __future__ import annotations

import os
import time

from outcome_gate.rules import hashing, roles
from outcome_gate.rules.states import Reason, State
from outcome_gate.rules.times import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.contract import Contract
    from outcome_gate.rules.events import Event
    from outcome_gate.rules.facts import Evidence, Finding
    from outcome_gate.rules.policy import Outcome, Trigger
    from outcome_gate.rules.receipt import ArtifactReceipt, Decision, Receipt, Signal
    from outcome_gate.rules.roles import Role
    from outcome_gate.rules.run import Run

_TRACEPARENT_LENGTHS = [2, 32, 16, 2]  # Of its version, trace, span and flags.


def start(
    trigger: str, run: Run, contract: Contract, task: str | None = None, turn: str | None = None
) -> Receipt:
    """`turn` is the id of the task's turn."""
    receipt = _of_run("start", trigger, run, contract, task)
    _add_role(receipt, run, run.work, roles.at_start(run, run.work))
    _add_work(receipt, run.work, turn)
    return receipt


def outcome(checked: Outcome, trigger: Trigger, contract: Contract) -> Receipt:
    receipt = _of_run("outcome", trigger.name, checked.run, contract, trigger.task)
    _add_verdict(receipt, checked.verdict.state, checked.reason, checked.verdict.block)
    receipt["attempt"] = checked.tally.total + 1
    receipt["artifacts"] = [_artifact(finding) for finding in checked.evidence.findings]
    work = trigger.work or checked.run.work
    _add_role(receipt, checked.run, work, checked.role)
    _add_work(receipt, work, trigger.turn_work)
    lasting = checked.run.lasting_fact
    if lasting and lasting.reason in (Reason.WORK_FAILED, Reason.WORK_KILLED):
        receipt["work_failed"] = True
    if checked.run.is_wrapped:
        receipt["provisional"] = True
    return receipt


def waived_task(trigger: Trigger, run: Run, contract: Contract) -> Receipt:
    receipt = _of_run("outcome", trigger.name, run, contract, trigger.task)
    _add_role(receipt, run, trigger.work, roles.at_start(run, trigger.work))
    _add_work(receipt, trigger.work, trigger.turn_work)
    _add_verdict(receipt, State.UNVERIFIED, Reason.WAIVED, block=False)
    return receipt


def without_run(trigger: str, reason: Reason, block: bool, session: str, task: str = "") -> Receipt:
    """An outcome that no check gave, as when the gate is at fault."""
    receipt = _bare("outcome", trigger, session or None, task or None)
    _add_verdict(receipt, State.UNVERIFIED, reason, block)
    return receipt


def unchecked(event: Event, reason: Reason, block: bool, work: str, turn: str | None) -> Receipt:
    """Of a task or a turn that has no contract."""
    receipt = without_run(event.name, reason, block, event.session, event.task)
    receipt["artifacts"] = []
    _add_work(receipt, work, turn)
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
    if contract.tag:
        receipt["contract"] = f"[{contract.tag}]"
    receipt["contract_sha256"] = contract.pins.get(contract.path)
    receipt["pins_sha256"] = pins_digest(contract)
    receipt["run_started_at"] = timestamp(run.started)
    return receipt


def _add_role(receipt: Receipt, run: Run, work: str | None, role: Role) -> None:
    if work:  # A run that an older release began counts as it did.
        receipt["role"] = "delivery" if role.is_delivery else "guard"
        receipt["credited"] = role.is_credited
        receipt["chosen_by"] = "agent" if run.is_agents_choice else "user"


def _add_work(receipt: Receipt, work: str | None, turn: str | None) -> None:
    if work:
        receipt["work_id"] = work
    if work and turn:
        receipt["turn_id"] = turn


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
