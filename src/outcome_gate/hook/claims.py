"""Judges the agent's "done" by the runs that are due."""

from __future__ import annotations

from outcome_gate import hosts
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.rules import doubts, feedback, results
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.policy import Checkpoint, Outcome, Trigger
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import printable
from outcome_gate.runs import run_store, tool_log, verification


def task_trigger(conversation: Conversation, work: str, turn_work: str) -> Trigger:
    event = conversation.event
    return Trigger(
        name=event.name,
        checkpoint=Checkpoint.TASK,
        deadline=event.deadline,
        places=conversation.places,
        task=event.task,
        work=work,
        turn_work=turn_work,
        has_other_open_tasks=bool(conversation.state.open_tasks),
        told_failures=conversation.state.told_failures,
    )


def verify_task(conversation: Conversation, due: list[Run], trigger: Trigger) -> Reply:
    return _reply_for(_verify(conversation, due, trigger))


def verify_stop(conversation: Conversation, due: list[Run]) -> Reply:
    """The user is told of the result, and of each run that is let through unverified."""
    event = conversation.event
    trigger = Trigger(
        name=event.name,
        checkpoint=Checkpoint.STOP,
        deadline=event.deadline,
        places=conversation.places,
        could_write=conversation.could_write,
        wait=_wait(event),
        told_failures=conversation.state.told_failures,
    )
    outcomes = _verify(conversation, due, trigger)
    reply = _reply_for(outcomes)
    let_through = [each for each in outcomes if not each.verdict.block]
    told = [feedback.for_user(each) for each in let_through if not each.is_verified]
    if not reply.block:  # Otherwise the turn goes on, and its result is told when it ends.
        told.insert(0, results.in_one_line([each for each in outcomes if each.is_verified]))
    reply.notice = "\n".join(filter(None, [reply.notice, *told]))
    return reply


def _verify(conversation: Conversation, due: list[Run], trigger: Trigger) -> list[Outcome]:
    if len(conversation.state.runs) > 1:
        trigger.other_runs = tuple(
            filter(None, map(run_store.load_if_there, conversation.state.runs))
        )
    with tool_log.as_a_call(conversation.folder):
        outcomes = [verification.verify(run.id, trigger) for run in due]
    _note_told_failures(conversation, [each for each in outcomes if each.verdict.block])
    return outcomes


def _note_told_failures(conversation: Conversation, blocked: list[Outcome]) -> None:
    """An inherited failure blocks once in a conversation."""
    tokens = [token for outcome in blocked for token in doubts.inherited(outcome.evidence)]
    if tokens:
        with held(conversation.event, conversation.place) as latest:
            latest.state.told_failures = tuple(sorted({*latest.state.told_failures, *tokens}))


def _reply_for(outcomes: list[Outcome]) -> Reply:
    notices = dict.fromkeys(outcome.evidence.notice for outcome in outcomes)
    reply = Reply(notice="\n".join(printable(f"outcome-gate: {text}") for text in notices if text))
    if blocked := [outcome for outcome in outcomes if outcome.verdict.block]:
        reply.block = feedback.for_agent(blocked)
        reply.halt = any(outcome.verdict.halt for outcome in blocked)
    return reply


def _wait(event: Event) -> Reason | None:
    if event.is_planning:
        return Reason.PLANNING
    message = hosts.load(event.host).last_message(event)
    if "[waiting" in message.lower():
        from outcome_gate.rules import waits  # Most messages are spared it.

        if waits.is_declared(message):
            return Reason.DECLARED_WAIT
    return Reason.BACKGROUND_AGENT if event.has_background_agent else None
