"""A user's prompt starts a turn."""

from __future__ import annotations

from outcome_gate import hosts
from outcome_gate.hook import replies, turn_start
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.rules.errors import StateLost
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.turn import Place
from outcome_gate.system import store


def on_prompt(event: Event, place: Place | None) -> Reply:
    try:
        return _start_turn(event, place)
    except StateLost as error:
        # A prompt needs nothing of the past, so it can still bind its own contracts.
        store.remove_folder(store.conversation_folder(event.host, event.session))
        reply = _start_turn(event, place)
        reply.notice = f"outcome-gate: {error}, so earlier runs are forgotten. {reply.notice}"
        return reply


def _start_turn(event: Event, place: Place | None) -> Reply:
    with held(event, place) as conversation:
        beside_block = _beside_our_block(conversation)
        was_typed_in_mid_turn = conversation.knows_prompt and not conversation.state.ended
        if beside_block == "":
            from outcome_gate.hook import mid_turn  # Only some hosts need it.

            mid_turn.go_on(conversation)
            return Reply()
        if not conversation.take_event():
            return Reply()
        # A host may join another hook's block to ours, which adds to the same work.
        is_queued = was_typed_in_mid_turn or beside_block is not None
        begun = turn_start.begin(conversation, beside_block or event.text, is_queued)
        reply = replies.opening(begun.runs, begun.notices)
        replies.add_tags(conversation, reply)
        return reply


def _beside_our_block(conversation: Conversation) -> str | None:
    """None unless the prompt brings back the gate's own block."""
    event = conversation.event
    if not hosts.load(event.host).ECHOES_BLOCKS or "outcome-gate: " not in event.text:
        return None
    from outcome_gate.hook import echo  # Only some hosts need it.

    return echo.without_block(event, conversation.state)
