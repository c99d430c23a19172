"""Keeps the gate on when the host's settings change in mid-turn."""

from __future__ import annotations

from contextlib import suppress

from outcome_gate.hook import joining
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.hosts import switches
from outcome_gate.rules.errors import GateError
from outcome_gate.rules.events import Event, Reply
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Place


def on_settings(event: Event, place: Place | None) -> Reply:
    """Refusing the change keeps the old hooks until the client exits."""
    with held(event, place) as conversation:
        if not joining.join(conversation):
            return Reply()
        is_users_change = conversation.state.ended and not _has_active_run(conversation)
        if is_users_change:
            return Reply()
        return Reply(block=report_weakening(conversation, block=True))


def report_weakening(conversation: Conversation, block: bool) -> str:
    """The warning, if the settings would now switch the gate off. It also writes a receipt."""
    change = switches.weakening(conversation.state.switches)
    if not change:
        return ""
    from outcome_gate.receipts import compose, log  # An idle Stop is spared them.

    event = conversation.event
    if home := conversation.state.home:
        with suppress(GateError):  # The reply matters more here than its receipt.
            receipt = compose.without_run(event.name, Reason.HOOKS_REMOVED, block, event.session)
            log.append(home.project, receipt)
    return (
        f"outcome-gate: {change} during this turn, which would switch the gate off. "
        "New sessions will not be gated. Unless you meant that, undo it or run `outcome-gate init`."
    )


def _has_active_run(conversation: Conversation) -> bool:
    return any(run.is_active for run in conversation.recent_runs())
