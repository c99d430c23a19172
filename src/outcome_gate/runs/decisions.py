"""A person's decisions on a run. The callers make sure that a person is asking."""

from __future__ import annotations

import os

from outcome_gate.receipts import compose, log
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.run import Happened, Run
from outcome_gate.rules.states import Reason
from outcome_gate.runs import run_store
from outcome_gate.system import digests
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.receipt import Decision


def approve(run_id: str, trigger: str) -> list[Fact]:
    """Accept exactly what the last check left to a person, and return it."""
    with run_store.editing(run_id) as run:
        accepted = run.pending
        if not accepted or not run.is_open:
            where_it_stands = run.state if run.is_open else run.status
            stands = where_it_stands or "not checked yet"
            raise BadInput(f"run {run_id} is {stands} and has nothing to approve")
        if is_outdated(run):
            fix = f"Review them, then run `outcome-gate approve {run_id}`"
            raise BadInput(f"the files changed after the last check. {fix}")
        _write_receipt(run, "approve", trigger, accepted[0].reason)
        run.approved += [fact.token for fact in accepted if fact.token]
        run.pending = []
        run.reusable = []
        run.undergo(Happened.APPROVED)
    return accepted


def waive(run_id: str, trigger: str) -> None:
    with run_store.editing(run_id) as run:
        if not run.is_open:
            raise BadInput(f"run {run_id} is already {run.status}")
        _write_receipt(run, "waive", trigger, None)
        run.undergo(Happened.WAIVED)


def is_outdated(run: Run) -> bool:
    """The person reviews what is on disk, so that must be what the last check saw."""
    return any(digests.first_changed(fact.files) for fact in run.pending if fact.files)


def _write_receipt(run: Run, decided: Decision, trigger: str, reason: Reason | None) -> None:
    if os.path.isdir(os.path.join(run.project, project.FOLDER)):
        contract = run_store.load_pinned(run.id).contract
        log.append(run.project, compose.decision(trigger, run, contract, decided, reason))
