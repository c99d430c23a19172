"""`approve` and `waive`, which only a person may run."""

import sys
from argparse import Namespace

from outcome_gate.cli.common import distant_deadline, inside_agent
from outcome_gate.cli.exit_status import ExitStatus
from outcome_gate.cli.output import say
from outcome_gate.rules import feedback
from outcome_gate.rules.binding import Choice
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.policy import Checkpoint, Trigger
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason
from outcome_gate.runs import decisions, run_store, verification


def approve(arguments: Namespace) -> ExitStatus:
    _require_person(Choice.APPROVE)
    run = run_store.load(run_store.full_id(arguments.run))
    trigger = Trigger(name="approve", checkpoint=Checkpoint.FINAL, deadline=distant_deadline())
    if _needs_new_check(run):
        _check_before_approval(run, trigger)
    for fact in decisions.approve(run.id, trigger.name):
        say(f"Approved: {fact.seen}")
    if not run.is_wrapped:
        # The agent may be gone by now, and an approval alone verifies nothing.
        say(feedback.in_full(verification.verify(run.id, trigger)))
    return ExitStatus.FINE


def waive(arguments: Namespace) -> ExitStatus:
    _require_person(Choice.WAIVE)
    run_id = run_store.full_id(arguments.run)
    decisions.waive(run_id, "waive")
    say(f"Waived run {run_id}. Its tasks can complete, and it is not counted as verified.")
    return ExitStatus.FINE


def _require_person(choice: Choice) -> None:
    if inside_agent():
        where = "inside an agent"
    elif not sys.stdin.isatty():
        where = "without a terminal"
    else:
        return
    raise BadInput(
        f"only a person can {choice}, so this is refused {where}. "
        f"Run it in your own terminal, or start a prompt with [{choice}]"
    )


def _needs_new_check(run: Run) -> bool:
    if not run.is_open or run.is_wrapped:
        return False
    return not run.pending or decisions.is_outdated(run)


def _check_before_approval(run: Run, trigger: Trigger) -> None:
    """An uncertainty that has only now come up is shown first, and approved by a second call."""
    outcome = verification.verify(run.id, trigger)
    reasons = {fact.reason for fact in outcome.run.pending}
    if reasons != {Reason.APPROVAL_PENDING}:
        say(feedback.for_agent([outcome]))
        raise BadInput(
            f"run {run.id} had nothing to approve at its last check. See what it has now, above"
        )
