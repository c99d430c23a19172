"""Notes that the agent may have written in this turn.

It is a file of its own, so that a tool's hook needs no lock and none of the conversation's state.
"""

from __future__ import annotations

import os

from outcome_gate.rules.events import Event
from outcome_gate.system import disk, store


def note_first_tool(event: Event) -> bool:
    """Whether this is the first tool for its prompt, in a conversation that the gate knows."""
    if disk.first_line(_file(event)) == _mark(event).strip():
        return False
    return note(event)


def note(event: Event) -> bool:
    """Whether the gate knows the conversation."""
    is_known = os.path.isdir(os.path.dirname(_file(event)))
    if is_known:
        store.write_bytes(_file(event), _mark(event).encode(errors="replace"))
    return is_known


def is_noted(event: Event) -> bool:
    return os.path.exists(_file(event))


def forget(event: Event) -> None:
    store.remove(_file(event))


def _file(event: Event) -> str:
    return f"{store.conversation_folder(event.host, event.session)}/wrote"


def _mark(event: Event) -> str:
    return f"for {event.prompt_id}"
