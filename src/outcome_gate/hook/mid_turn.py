"""The moments that keep a turn going, and judge nothing."""

from __future__ import annotations

from outcome_gate.hook import joining, writing
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.turn import Place
from outcome_gate.runs import holders


def on_tool(event: Event, place: Place | None) -> Reply:
    """The first tool of a prompt that can write."""
    try:
        with held(event, place) as conversation:
            joining.join_work(conversation)
    finally:
        writing.note(event)  # A turn that began just now has forgotten it.
    if event.skill:
        from outcome_gate.hook import skills  # Other tools are spared it.

        return skills.on_skill(event, place)
    return Reply()


def on_notice(event: Event, place: Place | None) -> Reply:
    """Background work has finished, and may have written."""
    try:
        with held(event, place) as conversation:
            go_on(conversation)
    finally:
        writing.note(event)
    return Reply()


def on_resume(event: Event, place: Place | None) -> Reply:
    """After a compaction or a resume, the agent may have forgotten what it must deliver."""
    from outcome_gate.hook import bindings, replies  # A tool's hook is spared them.

    with held(event, place) as conversation:
        if not joining.join(conversation):
            return Reply()
        active = [run for run in bindings.recent_runs(conversation) if run.is_active]
        reply = replies.briefing(active)
        if event.was_compacted:
            conversation.state.knows_tags = False
            replies.add_tags(conversation, reply)
        return reply


def go_on(conversation: Conversation) -> None:
    """The turn goes on, though it let its copies go when it stopped."""
    if not joining.join(conversation):
        return
    conversation.state.ended = None
    if turn := conversation.home_turn():
        holders.hold_for_turn(conversation.folder, turn)
