"""How an event that is no prompt finds its place in the conversation."""

from __future__ import annotations

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules.errors import GateError


def join(conversation: Conversation) -> bool:
    """Whether this registration is the one that judges the event."""
    if conversation.is_new:
        from outcome_gate.hook import recovery  # Most events are spared it.

        recovery.recover(conversation)
    return conversation.take_event()


def join_work(conversation: Conversation) -> bool:
    """The same, for an event that shows the agent at work. It may be the first sign of a turn."""
    has_new_prompt_id = conversation.event.prompt_id and not conversation.knows_prompt
    had_no_prompt_event = has_new_prompt_id and conversation.state.ended  # As after a `!` command.
    if not join(conversation):
        return False
    if had_no_prompt_event:
        from outcome_gate.hook import turn_start  # Most events are spared it.

        # No tool that can write has run yet, so this is still the turn's start.
        turn_start.begin(conversation, text="", is_queued=False)
    elif has_new_prompt_id and conversation.state.started:  # The same, after Esc.
        from outcome_gate.hook import interruptions  # Most events are spared it.

        interruptions.note_ends(conversation)
    return True


def refuse_if_rebuilt(conversation: Conversation) -> None:
    """The user must learn that the state was lost, so the first claim after it fails."""
    if conversation.was_rebuilt:
        cause = "the gate's state for this conversation was lost, and is now rebuilt from the log"
        raise GateError(f"{cause}. Try again")
