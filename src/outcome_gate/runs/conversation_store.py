"""Where a conversation's state and its turns are stored."""

from __future__ import annotations

from outcome_gate.rules.conversation import ConversationState
from outcome_gate.rules.turn import Place
from outcome_gate.system import store


def state_file(folder: str) -> str:
    return f"{folder}/session.json"


def turn_file(folder: str, place: Place) -> str:
    """A conversation has one turn for each project that it has been in."""
    return f"{folder}/{store.name_for(place.project)}.turn"


def load_if_there(folder: str) -> ConversationState | None:
    return store.load_if_there(state_file(folder), ConversationState.from_json)


def memo_folder(folder: str) -> str:
    return f"{folder}/memo"
