"""The agent ends its turn."""

from __future__ import annotations

import time

from outcome_gate.hook import changed, joining, settings
from outcome_gate.hook.conversation import Conversation, held, standing_requests
from outcome_gate.rules import binding
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.run import Run, Status
from outcome_gate.rules.turn import Place
from outcome_gate.runs import holders, run_store
from outcome_gate.workspace import git


def on_stop(event: Event, place: Place | None) -> Reply:
    with held(event, place) as conversation:
        if not joining.join_work(conversation):
            return Reply()
        if not conversation.state.started:  # No prompt was seen, so none could bind these.
            for request in standing_requests():
                conversation.bind_named(request.name, request.params)
        changed.bind(conversation, already_bound=[])
        due = _due_runs(conversation)
        decisions = filter(binding.decision, event.scheduled)
        conversation.state.scheduled = list(map(binding.scheduled_mark, decisions))
    joining.refuse_if_rebuilt(conversation)

    reply = _verify(conversation, due)
    if reply.block:
        return reply

    _end_turn(event, place)
    if conversation.could_write:
        warning = settings.report_weakening(conversation, block=False)
        reply.notice = "\n".join(filter(None, [reply.notice, warning]))
    return reply


def _due_runs(conversation: Conversation) -> list[Run]:
    due = run_store.wrapping()
    for run in conversation.recent_runs():
        if _is_due(run, conversation):
            due.append(conversation.carry_over(run.id))
    return due


def _is_due(run: Run, conversation: Conversation) -> bool:
    if run.status is Status.WAIVED:
        return False
    is_of_this_turn = run.turn == conversation.state.turn
    if conversation.could_write:
        return run.is_active or is_of_this_turn
    # A turn that only read cannot have spoilt earlier work.
    return run.is_active and is_of_this_turn


def _verify(conversation: Conversation, due: list[Run]) -> Reply:
    if not due:
        return Reply()
    from outcome_gate.hook import claims  # An idle Stop is spared it.

    return claims.at_stop(conversation, due)


def _end_turn(event: Event, place: Place | None) -> None:
    with held(event, place) as conversation:
        conversation.state.ended = time.time()
        if place and conversation.state.runs:  # Only a run that may resume needs it.
            conversation.state.branch = git.branch(place.tree)
    if not event.has_background_agent:
        holders.release(holders.of_conversation(conversation.folder))
