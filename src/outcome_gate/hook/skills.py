"""Binds the contracts that a skill names, when the agent invokes it."""

from __future__ import annotations

import os

from outcome_gate.hook import bindings, commands, joining, replies
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.hosts import claude_skills
from outcome_gate.rules import binding, skill_text
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.turn import Place


def on_skill(event: Event, place: Place | None) -> Reply:
    """Its arguments are not filled in, since only the user sets params."""
    file = claude_skills.find(event.skill, event.cwd)
    requests = skill_text.requests(claude_skills.read(file), arguments="") if file else []
    if not file or not requests:
        return Reply()
    runs = []
    with held(event, place) as conversation:
        if not joining.join_work(conversation):
            return Reply()
        # The agent may have written the file itself.
        is_users_text = os.stat(file).st_ctime < (conversation.state.started or 0)
        bound = _bound_contracts(conversation)
        for turn in conversation.pinned_turns():
            for request in commands.known(requests, turn):
                may_set = is_users_text and binding.folded(request.name) not in bound
                params = request.params if may_set else None
                runs += bindings.bind_named(conversation, request.name, params or None)
    return replies.briefing([run for run in runs if run.is_open])


def _bound_contracts(conversation: Conversation) -> set[str]:
    """These keep the params that they have."""
    runs = bindings.recent_runs(conversation)
    return {binding.folded(run.contract) for run in runs if run.is_active}
