"""Keeps the gate on when the host's settings change in mid-turn."""

from __future__ import annotations

from contextlib import suppress

from outcome_gate.hook import bindings, joining
from outcome_gate.hook.conversation import Conversation, held
from outcome_gate.hosts import switches
from outcome_gate.receipts import compose, log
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
        change = switches.weakening(conversation.state.switches)
        if is_users_change or not change:
            return Reply()
        return Reply(block=report(conversation, change, block=True))


def report(conversation: Conversation, change: str, block: bool) -> str:
    """Write the receipt of a change that would switch the gate off, and word the warning."""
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
    return any(run.is_active for run in bindings.recent_runs(conversation))
