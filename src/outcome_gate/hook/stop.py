"""The agent ends its turn."""

from __future__ import annotations

import os
import time

from outcome_gate.hook import changed, joining
from outcome_gate.hook.conversation import Conversation, held, requests_from_environment
from outcome_gate.hosts import switches
from outcome_gate.rules import binding, variables
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.turn import Place
from outcome_gate.runs import conversation_store, holders
from outcome_gate.system import store
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.run import Run


def on_stop(event: Event, place: Place | None) -> Reply:
    with held(event, place) as conversation:
        if not joining.join_work(conversation):
            return Reply()
        due = _due_runs(conversation)
        conversation.state.scheduled = list(map(binding.scheduled_mark, event.scheduled))
    joining.refuse_if_rebuilt(conversation)

    if conversation.could_write or due:
        from outcome_gate.hook import pieces  # An idle Stop is spared it.

        pieces.note_turn(conversation, due)
    reply = _verify(conversation, due)
    if reply.block:
        return reply

    _end_turn(event, place)
    if conversation.could_write and (change := switches.weakening(conversation.state.switches)):
        from outcome_gate.hook import settings  # Most turns are spared it.

        warning = settings.report(conversation, change, block=False)
        reply.notice = "\n".join(filter(None, [reply.notice, warning]))
    return reply


def _due_runs(conversation: Conversation) -> list[Run]:
    # With no prompt seen, none could bind what the environment asks for.
    requests = [] if conversation.state.started else requests_from_environment()
    touched = changed.touched(conversation)
    if _may_have_worked_in_worktrees(conversation):
        from outcome_gate.hook import worktrees  # Most projects have none.

        worktrees.bind_those_visited(conversation)
    may_have_runs = requests or touched or conversation.state.runs or os.environ.get(variables.RUN)
    if not may_have_runs:
        return []
    # An idle Stop is spared all that runs need.
    from outcome_gate.hook import bindings
    from outcome_gate.rules.run import By

    for request in requests:
        bindings.bind_named(conversation, request.name, request.params)
    tagged = bindings.tagged_and_due(conversation)
    for found in touched:
        if not bindings.is_checked_by_tag(found.contract, tagged):
            bindings.bind(conversation, found.turn, found.contract, None, By.CHANGE)
    return bindings.due_at_stop(conversation)


def _may_have_worked_in_worktrees(conversation: Conversation) -> bool:
    """While a subagent is at work, its worktree is unfinished."""
    home = conversation.state.home
    if not home or not conversation.could_write or conversation.event.has_background_agent:
        return False
    top = project.git_top(home.project)
    return top is not None and os.path.isdir(f"{project.common_folder(top)}/worktrees")


def _verify(conversation: Conversation, due: list[Run]) -> Reply:
    if not due:
        return Reply()
    from outcome_gate.hook import claims  # An idle Stop is spared it.

    return claims.verify_stop(conversation, due)


def _end_turn(event: Event, place: Place | None) -> None:
    with held(event, place) as conversation:
        conversation.state.ended = time.time()
        conversation.state.has_background_agent = event.has_background_agent
        if conversation.could_write:
            conversation.state.has_unjudged_work = False
        if place and conversation.state.runs:  # Only a run that may resume needs it.
            from outcome_gate.workspace import git

            conversation.state.branch = git.branch(place.tree)
        if conversation.state.has_tasks and conversation.state.runs:
            from outcome_gate.hook import bindings  # An idle Stop is spared it.

            bindings.close_those_done(conversation)
    if conversation.could_write and not event.has_background_work:
        from outcome_gate.runs import tool_log  # A turn that only read is spared it.

        tool_log.note_idle(conversation.folder)
    if not event.has_background_agent:
        holders.release_turns(conversation.folder)
    memo = conversation_store.memo_folder(conversation.folder)
    if os.path.exists(memo):
        store.remove_folder(memo)
