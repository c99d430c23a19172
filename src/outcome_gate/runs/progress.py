"""Looks at a run's artifacts without judging the run: no attempt is used, and nothing becomes verified."""

from __future__ import annotations

import time

from outcome_gate.receipts import compose as receipts
from outcome_gate.receipts import log
from outcome_gate.rules import classify
from outcome_gate.runs import run_store as runs
from outcome_gate.runs import verification
from outcome_gate.system import isolation, store
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Occasion


def look_for_progress(run_id: str, deadline: float) -> tuple[str, bool]:
    """The state of the evidence now, and whether that is progress."""
    occasion: Occasion = {
        "trigger": "progress",
        "gate": "stop",
        "deadline": deadline,
        "glance": True,
    }
    with store.locked(runs.file_of(run_id, "check.lock"), deadline - time.monotonic()):
        basis, _, doubts, findings = verification.look(run_id, occasion)
        state, reason = classify.run_state(doubts, findings)
        with runs.editing(run_id) as run:
            if (moved := verification.note_progress(run, findings)) and project.is_project(
                run["project"]
            ):
                receipt = receipts.of_run("progress", "progress", run, basis["contract"])
                artifacts = list(map(receipts.artifact, findings))
                log.append(
                    run["project"],
                    receipt | {"state": state, "reason": reason, "artifacts": artifacts},
                )
    isolation.reap()
    return state, moved
