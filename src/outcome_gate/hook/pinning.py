"""Pins a turn at its prompt. Only a person who has seen the agent's work end can pin that work."""

from __future__ import annotations

import os

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules.record import Record
from outcome_gate.rules.turn import Turn
from outcome_gate.runs import pins, turns

_SHOWN_PROBLEMS = 5


class LastTurn(Record):
    by_project: dict[str, Turn | None]
    ended: float | None  # None: it was interrupted, or is still going on.
    could_write: bool
    is_on_same_branch: bool
    goes_on: bool  # Its work is interrupted or still under way.


def pin(conversation: Conversation, turn: Turn, last: LastTurn) -> list[str]:
    """Returns notices for the user."""
    problems = turn.problems[:_SHOWN_PROBLEMS]
    if turn.baseline.position:
        turn.baseline.position.unchecked = conversation.state.unchecked_branches
    notices = []
    earlier = last.by_project.get(turn.place.project)
    if earlier and earlier.place == turn.place:
        if conversation.state.has_unjudged_work or conversation.is_woken:
            notices = _keep_pins(conversation, turn, earlier)
        elif last.could_write or earlier.pins_from_turn:
            notices = _edits_to_review(conversation, turn, earlier, last.ended)
        if last.goes_on:
            turns.keep_baseline(turn, earlier, last.is_on_same_branch)
    conversation.keep_turn(turn)
    return notices + problems


def _keep_pins(conversation: Conversation, turn: Turn, earlier: Turn) -> list[str]:
    edits = turns.keep_pins(turn, earlier, conversation.folder)
    notices = []
    if edits.by_others:
        notices.append(pins.renewal_notice(edits.by_others, turn.place.tree))
    if edits.by_agent:
        listed = pins.listed(edits.by_agent, turn.place.tree)
        notices.append(f"{_perhaps_the_agents(listed)} It counts only once you approve it.")
    return notices


def _edits_to_review(
    conversation: Conversation, turn: Turn, earlier: Turn, ended: float | None
) -> list[str]:
    edited = [path for path in turns.edited_pins(earlier, turn) if not _is_users_edit(path, ended)]
    if not edited:
        return []
    if pins.were_changed_by_others(edited, earlier.pinned_at, conversation.folder):
        present = list(filter(os.path.exists, edited))
        return [pins.renewal_notice(present, turn.place.tree)] if present else []
    return [f"{_perhaps_the_agents(pins.listed(edited, turn.place.tree))} Review the change."]


def _perhaps_the_agents(listed: str) -> str:
    return f"{listed} changed during the last turn, perhaps by the agent."


def _is_users_edit(path: str, ended: float | None) -> bool:
    """It is, if it was made after the agent stopped."""
    return ended is not None and os.path.exists(path) and os.stat(path).st_ctime > ended
