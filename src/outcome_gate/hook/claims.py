"""Judges the agent's "done" by the runs that are due."""

from __future__ import annotations

from outcome_gate import hosts
from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules import feedback
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.policy import Checkpoint, Outcome, Trigger
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason
from outcome_gate.runs import verification


def verify_task(conversation: Conversation, due: list[Run]) -> Reply:
    event = conversation.event
    trigger = Trigger(
        name=event.name,
        checkpoint=Checkpoint.TASK,
        deadline=event.deadline,
        place=conversation.place,
        task=event.task,
    )
    return _block_for([verification.verify(run.id, trigger) for run in due])


def verify_stop(conversation: Conversation, due: list[Run]) -> Reply:
    """The user is told of each run that is let through unverified."""
    event = conversation.event
    trigger = Trigger(
        name=event.name,
        checkpoint=Checkpoint.STOP,
        deadline=event.deadline,
        place=conversation.place,
        could_write=conversation.could_write,
        wait=_wait(event),
    )
    outcomes = [verification.verify(run.id, trigger) for run in due]
    let_through = [each for each in outcomes if not each.verdict.block and not each.is_verified]
    reply = _block_for(outcomes)
    reply.notice = "\n".join(map(feedback.for_user, let_through))
    return reply


def _block_for(outcomes: list[Outcome]) -> Reply:
    blocked = [outcome for outcome in outcomes if outcome.verdict.block]
    if not blocked:
        return Reply()
    halt = any(outcome.verdict.halt for outcome in blocked)
    return Reply(block=feedback.for_agent(blocked), halt=halt)


def _wait(event: Event) -> Reason | None:
    message = hosts.load(event.host).last_message(event)
    if "[waiting" in message.lower():
        from outcome_gate.rules import waits  # Most messages are spared it.

        if waits.is_declared(message):
            return Reason.DECLARED_WAIT
    return Reason.BACKGROUND_AGENT if event.has_background_agent else None
