"""Decides whether a task completes. Each way has its receipt."""

from __future__ import annotations

from outcome_gate.hook.conversation import Conversation
from outcome_gate.receipts import compose, log
from outcome_gate.rules.errors import GateError
from outcome_gate.rules.events import Reply
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Run, Status
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import printable
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import run_store
from outcome_gate.workspace import project

_SHOWN_CONTRACTS = 50


class Piece(Record):
    """The ids of a task and of its turn, as pieces of work."""

    work: str
    turn: str


def with_runs(conversation: Conversation, piece: Piece, runs: list[Run]) -> Reply:
    from outcome_gate.hook import claims  # A task with no contract is spared it.

    due = [run for run in runs if run.status is not Status.WAIVED]
    trigger = claims.task_trigger(conversation, piece.work, piece.turn)
    for run in runs:
        if run.status is Status.WAIVED and project.is_project(run.project):
            contract = run_store.load_pinned(run.id).contract
            log.append(run.project, compose.waived_task(trigger, run, contract))
    return claims.verify_task(conversation, due, trigger)


def without_contract(conversation: Conversation, piece: Piece) -> Reply:
    turns = conversation.pinned_turns()
    for turn in turns:
        if turn.config.problem:  # It may have asked for a contract.
            raise GateError(turn.config.problem)
    needs_contract = any(turn.config.require_contract for turn in turns)
    _record(conversation, piece.work, piece.turn, Reason.NO_CONTRACT, block=needs_contract)
    return _ask_for_contract(turns[0]) if needs_contract else Reply()


def with_nothing_to_deliver(conversation: Conversation, piece: Piece) -> Reply:
    """It is no piece of work, so its turn may still be one."""
    _record(conversation, piece.work, None, Reason.NOTHING_TO_DELIVER, block=False)
    return Reply()


def with_bad_tag(conversation: Conversation, piece: Piece, problem: str) -> Reply:
    _record(conversation, piece.work, None, Reason.BAD_TAG, block=True)
    fix = "Correct it in the task, then complete the task again."
    return Reply(block=printable(f"outcome-gate: {problem}. {fix}"), halt=True)


def _record(
    conversation: Conversation, work: str, turn_work: str | None, reason: Reason, block: bool
) -> None:
    for turn in conversation.pinned_turns()[:1]:
        receipt = compose.unchecked(conversation.event, reason, block, work, turn_work)
        log.append(turn.place.project, receipt)


def _ask_for_contract(turn: Turn) -> Reply:
    known = ", ".join(list(turn.contracts)[:_SHOWN_CONTRACTS]) or "none"
    block = (
        "outcome-gate: this project completes no task without a contract. "
        "Add a tag to the task's subject: [delivers: PATH], [passes: TEST], [delivers: nothing] "
        f"if it changed no file, or [contract:ID] (known: {known}). "
        "If none fits, leave the task open and tell the user."
    )
    return Reply(block=block, halt=True)
