"""Ends the tool calls that the user refused or interrupted, of which no event tells."""

from __future__ import annotations

import time

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules.tool_calls import Entry
from outcome_gate.runs import tool_log


def note_prompt(conversation: Conversation) -> None:
    """They have ended by now. The transcript tells when, and so frees what others did since."""
    folder = conversation.folder
    transcript = conversation.event.transcript
    was_interrupted = conversation.state.started and not conversation.state.ended
    if was_interrupted and transcript:
        from outcome_gate.hosts import claude_results  # Most prompts are spared it.

        unfinished = tool_log.read(folder).unfinished()
        for call, at in claude_results.times(transcript, unfinished).items():
            tool_log.append(folder, Entry(at=at, ended=call))
    tool_log.append(folder, Entry(at=time.time(), is_prompt=True))
