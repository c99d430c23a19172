"""Asks, once for each conversation, whether it goes on from another: a fork or an accepted plan."""

from __future__ import annotations

import os

from outcome_gate.rules.events import Event, Moment, Reply
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from outcome_gate.rules.turn import Place


def is_due(event: Event) -> bool:
    """An accepted plan is carried out with no prompt, so only then must a tool's hook ask."""
    is_ordinary_tool = event.moment is Moment.TOOL and event.prompt_id
    if is_ordinary_tool or event.host != "claude" or not event.transcript:
        return False
    return not os.path.exists(_answered_file(event))


def before(
    handler: Callable[[Event, Place | None], Reply], event: Event, place: Place | None
) -> Reply:
    """The handler's reply to the event, once the conversation has what it inherits."""
    told = _follow(event, place)
    reply = handler(event, place)
    reply.context = "\n".join(filter(None, dict.fromkeys([told.context, reply.context])))
    reply.notice = "\n".join(filter(None, [told.notice, reply.notice]))
    return reply


def _follow(event: Event, place: Place | None) -> Reply:
    """Takes over from the parent, if there is one, and says what must be told of that."""
    if not is_due(event) or not os.path.exists(event.transcript):
        return Reply()
    from outcome_gate.hosts import claude_parentage  # Later events are spared it.

    links = claude_parentage.links(event.transcript, event.session)
    if links is None:
        return Reply()
    reply = Reply()
    if links:
        from outcome_gate.hook import inheritance  # Few conversations have a parent.

        reply = inheritance.take_over(event, place, links)
    store.write_bytes(_answered_file(event), b"")
    return reply


def _answered_file(event: Event) -> str:
    return f"{store.conversation_folder(event.host, event.session)}/parentage"
