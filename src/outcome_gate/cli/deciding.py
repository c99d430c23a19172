"""`approve` and `waive`, which only a person may run."""

from __future__ import annotations

import sys
import time
from argparse import Namespace

from outcome_gate.cli import FINE
from outcome_gate.cli.common import inside_agent, say
from outcome_gate.rules import feedback, limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.runs import decisions
from outcome_gate.runs import run_store as runs
from outcome_gate.runs.verification import verify


def require_person(word: str) -> None:
    if inside_agent() or not sys.stdin.isatty():
        place = "inside an agent" if inside_agent() else "without a terminal"
        raise BadInput(
            f"only a person can {word}, so this is refused {place}. "
            f"Run it in your own terminal, or start a prompt with [{word}]"
        )


def approve(arguments: Namespace) -> int:
    require_person("approve")
    run = runs.load(runs.full_id(arguments.run))
    occasion: Occasion = {
        "trigger": "approve",
        "gate": "final",
        "deadline": time.monotonic() + limits.DAY,
    }
    if runs.is_open(run) and not run.is_wrapped and (not run.pending or decisions.is_outdated(run)):
        outcome = verify(run.id, occasion)
        # A doubt that has only now come up is shown first, and approved by a second call.
        if {fact.reason for fact in outcome.run.pending} != {"approval_pending"}:
            say(feedback.for_agent([outcome]))
            raise BadInput(
                f"run {run.id} had nothing to approve at its last check. See what it has now, above"
            )
    for fact in decisions.approve(run.id, "approve"):
        say(f"Approved: {fact.seen}")
    if run.is_wrapped:
        return FINE
    # The agent may be gone by now, and an approval alone verifies nothing.
    say(feedback.for_agent([verify(run.id, occasion)]))
    return FINE


def waive(arguments: Namespace) -> int:
    require_person("waive")
    decisions.waive(run_id := runs.full_id(arguments.run), "waive")
    say(f"Waived run {run_id}. Its tasks can complete, and it is not counted as verified.")
    return FINE
