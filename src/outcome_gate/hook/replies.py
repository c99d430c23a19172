"""Replies that brief the agent."""

from __future__ import annotations

from outcome_gate import hosts
from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules.events import Moment, Reply
from outcome_gate.rules.run import Binding, Run
from outcome_gate.runs import run_store


def briefing(runs: list[Run]) -> Reply:
    """Tells the agent what it must deliver."""
    return _briefing(_with_contracts(runs))


def opening(runs: list[Run], notices: list[str]) -> Reply:
    """At a prompt, the user is also told of any contract that cannot be checked."""
    bindings = _with_contracts(runs)
    told = dict.fromkeys([*notices, *(binding.problem for binding in bindings)])
    reply = _briefing(bindings)
    reply.notice = "\n".join(f"outcome-gate: {text}" for text in told if text)
    return reply


def add_tags(conversation: Conversation, reply: Reply) -> None:
    """Tells the agent of the tags, unless it knows them or its host has no tasks."""
    has_tasks = hosts.reports(conversation.event.host, Moment.TASK_DONE)
    turn = conversation.home_turn() if has_tasks and not conversation.state.knows_tags else None
    if not turn:
        return
    from outcome_gate.rules import tag_contracts  # Later prompts are spared it.

    has_suite = bool(tag_contracts.project_suites(turn.contracts))
    reply.context = "\n".join(filter(None, [reply.context, tag_contracts.introduction(has_suite)]))
    conversation.state.knows_tags = True


def _with_contracts(runs: list[Run]) -> list[Binding]:
    each_once = {run.id: run for run in runs}.values()
    return [Binding(run=run, contract=run_store.load_pinned(run.id).contract) for run in each_once]


def _briefing(bindings: list[Binding]) -> Reply:
    if not bindings:
        return Reply()
    from outcome_gate.rules import feedback  # An idle event is spared it.

    return Reply(context=feedback.briefing(bindings))
