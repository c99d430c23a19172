"""A prompt that starts with `[approve]` or `[waive]`."""

from __future__ import annotations

import os

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules import variables
from outcome_gate.rules.binding import Choice, Decision
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Run
from outcome_gate.runs import decisions, run_store

_SEEN_CHARACTERS = 500


class Decided(Record):
    notices: list[str]  # For the user.
    approved: list[str]  # This conversation's own runs among those approved.


def apply(conversation: Conversation, decision: Decision) -> Decided:
    if conversation.is_woken or os.environ.get(variables.RUN):
        ignored = f"[{decision.choice}] was ignored, since no person typed this prompt."
        return Decided(notices=[ignored], approved=[])
    decided = Decided(notices=[], approved=[])
    try:
        for run in _meant_runs(conversation, decision):
            if decision.choice is Choice.WAIVE:
                _waive(conversation, run, decided)
            elif decision.run_id or run.pending:
                _approve(conversation, run, decided)
    except BadInput as error:
        decided.notices.append(str(error))
    if not decided.notices:
        decided.notices.append(f"no run in this conversation has anything to {decision.choice}.")
    return decided


def _meant_runs(conversation: Conversation, decision: Decision) -> list[Run]:
    if decision.run_id:
        return [run_store.load(run_store.full_id(decision.run_id))]
    latest = map(run_store.load, conversation.state.unfinished)
    return [run for run in latest if run.is_unfinished]


def _waive(conversation: Conversation, run: Run, decided: Decided) -> None:
    decisions.waive(run.id, conversation.event.name)
    decided.notices.append(f"waived {run.contract} (run {run.id}). It is not verified.")


def _approve(conversation: Conversation, run: Run, decided: Decided) -> None:
    accepted = decisions.approve(run.id, conversation.event.name)
    seen = "; ".join(fact.seen for fact in accepted)[:_SEEN_CHARACTERS]
    decided.notices.append(f"approved for {run.contract} (run {run.id}): {seen}")
    if run.session == conversation.event.session:
        decided.approved.append(run.id)
