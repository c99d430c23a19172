"""The one path from a run to its receipt: evidence, policy, log."""

from __future__ import annotations

import os
import time

from outcome_gate.receipts import compose, log
from outcome_gate.rules import feedback, limits, policy
from outcome_gate.rules.policy import Outcome, Trigger
from outcome_gate.runs import credits, progress, run_store, works
from outcome_gate.runs.inspection import Inspection
from outcome_gate.runs.works import Work
from outcome_gate.system import isolation
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.contract import Contract


def verify(run_id: str, trigger: Trigger) -> Outcome:
    """The receipt is on disk before this returns."""
    with run_store.checking(run_id, trigger.deadline - time.monotonic()):
        began = time.time()
        inspection = Inspection.of_stored_run(run_id, trigger)
        evidence = inspection.evidence()
        contract = inspection.pinned.contract
        with run_store.editing(run_id) as run:
            run.tree = inspection.tree
            work = trigger.work or run.work
            role = credits.role_of(run, work, evidence)
            outcome = policy.decide(run, evidence, trigger, contract.repair_attempts, role)
            mac = _write_receipt(outcome, trigger, contract)
            policy.advance(run, outcome, trigger)
            run.checked_for = trigger.tally_key
            run.checked_at = began
            progress.note(run, evidence)
            if not outcome.is_verified or evidence.disclosures:
                told = run_store.Feedback(mac=mac, text=feedback.in_full(outcome))
                run_store.keep_feedback(run_id, told)
        if work and role.own_evidence:
            works.note(run.project, Work(id=work, evidence=role.own_evidence[: limits.NOTED_NAMES]))
        if _ends_a_job(outcome, contract):
            from outcome_gate.runs import jobs  # Everyday work is spared it.

            jobs.note_verified(run)
        has_failures = any(finding.failed for finding in evidence.findings)
        if not outcome.is_verified or has_failures or inspection.blocks:
            from outcome_gate.runs import blocks  # A first pass is spared it.

            blocks.update(outcome, trigger, inspection)
    isolation.reap()
    return outcome


def _ends_a_job(outcome: Outcome, contract: Contract) -> bool:
    run = outcome.run
    return outcome.is_verified and not run.is_wrapped and (run.is_job or bool(contract.every))


def _write_receipt(outcome: Outcome, trigger: Trigger, contract: Contract) -> str | None:
    """A project that has vanished is made again only for a pass, which must have its receipt."""
    root = outcome.run.project
    if not outcome.is_verified and not os.path.isdir(root):
        return None
    os.makedirs(os.path.join(root, project.FOLDER), exist_ok=True)
    return log.append(root, compose.outcome(outcome, trigger, contract))
