"""Ends the tool calls that the user refused or interrupted, of which no event tells."""

from __future__ import annotations

import time

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules.tool_calls import Entry
from outcome_gate.runs import tool_log


def note_prompt(conversation: Conversation) -> None:
    """By now they have all ended."""
    if conversation.state.started and not conversation.state.ended:
        note_ends(conversation)
    tool_log.append(conversation.folder, Entry(what="prompt", at=time.time()))


def note_ends(conversation: Conversation) -> None:
    """The transcript tells when they ended, and so frees what others have done since."""
    unfinished = tool_log.read(conversation.folder).unfinished()
    if not unfinished or not conversation.event.transcript:
        return
    from outcome_gate.hosts import claude_results  # Most prompts are spared it.

    for call, at in claude_results.times(conversation.event.transcript, unfinished).items():
        tool_log.append(conversation.folder, Entry(what="interrupted", at=at, call=call))
