"""A person's decisions on a run. The callers make sure that a person is asking."""

from __future__ import annotations

import os

from outcome_gate.receipts import compose as receipts
from outcome_gate.receipts import log
from outcome_gate.rules.errors import BadInput
from outcome_gate.runs import run_store as runs
from outcome_gate.system import digests
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Fact, Run


def approve(run_id: str, trigger: str) -> list[Fact]:
    """Accept exactly what the last check left in doubt, and return it."""
    with runs.editing(run_id) as run:
        if not (pending := run["pending"]) or not runs.is_open(run):
            state = run["state"] if runs.is_open(run) else run["status"]
            raise BadInput(
                f"run {run_id} is {state or 'not checked yet'} and has nothing to approve"
            )
        if is_outdated(run):
            raise BadInput(
                f"the files changed after the last check. Review them, then run `outcome-gate approve {run_id}`"
            )
        record(run, "approve", trigger, pending[0]["reason"])
        run["approved"] += [fact["token"] for fact in pending]
        run["pending"], run["standing"], run["status"] = [], [], "active"
    return pending


def is_outdated(run: Run) -> bool:
    """The person reviews what is on disk, so that must be what the last check saw."""
    return any(digests.first_changed(fact.get("files", {})) for fact in run["pending"])


def waive(run_id: str, trigger: str) -> None:
    with runs.editing(run_id) as run:
        if not runs.is_open(run):
            raise BadInput(f"run {run_id} is already {run['status']}")
        record(run, "waive", trigger, None)
        run["status"] = "waived"


def record(run: Run, decision: str, trigger: str, reason: str | None) -> None:
    if os.path.isdir(os.path.join(run["project"], project.FOLDER)):
        receipt = receipts.of_run("decision", trigger, run, runs.basis_of(run["id"])["contract"])
        log.append(run["project"], receipt | {"decision": decision, "reason": reason})
