"""Decides whether a task completes. Each way has its receipt."""

from __future__ import annotations

from outcome_gate.hook.conversation import Conversation
from outcome_gate.receipts import compose, log
from outcome_gate.rules.errors import GateError
from outcome_gate.rules.events import Reply
from outcome_gate.rules.run import Run, Status
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import run_store
from outcome_gate.workspace import project

_SHOWN_CONTRACTS = 50


def with_runs(conversation: Conversation, runs: list[Run]) -> Reply:
    from outcome_gate.hook import claims  # A task with no contract is spared it.

    event = conversation.event
    for run in runs:
        if run.status is Status.WAIVED and project.is_project(run.project):
            contract = run_store.load_pinned(run.id).contract
            log.append(run.project, compose.waived_task(event.name, run, contract, event.task))
    return claims.verify_task(
        conversation, [run for run in runs if run.status is not Status.WAIVED]
    )


def without_contract(conversation: Conversation) -> Reply:
    event = conversation.event
    turns = conversation.pinned_turns()
    if not turns:
        return Reply()
    for turn in turns:
        if turn.config.problem:  # It may have asked for a contract.
            raise GateError(turn.config.problem)
    needs_contract = any(turn.config.require_contract for turn in turns)
    receipt = compose.without_run(
        event.name, Reason.NO_CONTRACT, needs_contract, event.session, event.task
    )
    log.append(turns[0].place.project, receipt)
    return _ask_for_contract(turns[0]) if needs_contract else Reply()


def _ask_for_contract(turn: Turn) -> Reply:
    known = ", ".join(list(turn.contracts)[:_SHOWN_CONTRACTS]) or "none"
    block = (
        "outcome-gate: this project completes no task without a contract. "
        f"Add [contract:ID] to the task's subject (known: {known}). "
        "If none fits, leave the task open and tell the user."
    )
    return Reply(block=block, halt=True)
