"""Runs a command or a validator, and sets aside the failures that are not the work's."""

from __future__ import annotations

import time

from outcome_gate.rules.record import Record
from outcome_gate.rules.states import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.facts import Fact
    from outcome_gate.system.process import Finished


class ProgramRun(Record):
    argv: list[str]
    env: dict[str, str]
    finished: Finished
    seconds: float


def run(argv: list[str], env: dict[str, str], context: CheckContext) -> ProgramRun:
    began = time.monotonic()
    finished = context.execute(argv, env)
    context.details["validator_exit_code"] = finished.status
    return ProgramRun(argv=argv, env=env, finished=finished, seconds=time.monotonic() - began)


def excused(fact: Fact, ran: ProgramRun, validators_folder: str, context: CheckContext) -> Fact:
    """`fact` is about the exit status."""
    if context.is_in_worktree and fact.reason in (Reason.NONZERO_EXIT, Reason.CANNOT_START):
        from outcome_gate.evidence import absence  # Only a failure in a worktree needs it.

        fact = absence.excused_program(fact, ran, context)
    if fact.reason is not Reason.NONZERO_EXIT:
        return fact
    from outcome_gate.evidence import crashes  # A pass is spared it.

    return crashes.excused(fact, ran.finished.text, validators_folder, context)
