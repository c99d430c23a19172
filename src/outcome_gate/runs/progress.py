"""Progress is a change in an artifact's state or digest. Looking for it verifies nothing."""

from __future__ import annotations

import time

from outcome_gate.receipts import compose, log
from outcome_gate.rules import hashing
from outcome_gate.rules.facts import Evidence, Finding
from outcome_gate.rules.policy import Checkpoint, Trigger
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import State
from outcome_gate.runs import run_store
from outcome_gate.runs.inspection import Inspection
from outcome_gate.system import isolation
from outcome_gate.workspace import project


class Progress(Record):
    state: State  # Of the evidence now.
    has_moved: bool


def look(run_id: str, deadline: float) -> Progress:
    """No attempt is used."""
    trigger = Trigger(
        name="progress",
        checkpoint=Checkpoint.STOP,
        deadline=deadline,
        waits_for_late_evidence=False,
    )
    with run_store.checking(run_id, deadline - time.monotonic()):
        inspection = Inspection.of_stored_run(run_id, trigger)
        evidence = inspection.evidence()
        with run_store.editing(run_id) as run:
            has_moved = note(run, evidence)
            if has_moved and project.is_project(run.project):
                log.append(run.project, compose.progress(run, inspection.pinned.contract, evidence))
    isolation.reap()
    return Progress(state=evidence.state, has_moved=has_moved)


def note(run: Run, evidence: Evidence) -> bool:
    """Whether the run has moved since the last look. A first look finds none in old work."""
    if not evidence.findings:
        return False
    mark = hashing.digest([(finding.state, finding.digest) for finding in evidence.findings])
    is_first_look = not run.progress
    has_moved = any(map(_shows_work, evidence.findings)) if is_first_look else mark != run.progress
    run.progress = mark
    if has_moved:
        run.progressed = time.time()
    return has_moved


def _shows_work(finding: Finding) -> bool:
    has_new_bytes = finding.digest is not None and finding.state is not State.STALE
    return finding.state is State.VERIFIED or has_new_bytes
