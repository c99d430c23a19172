"""Turns the gate's own failure into a reply, so that nothing fails open.

A host completes the task when its hook crashes or is late. So a task stays open, a Stop is blocked
once, and a prompt goes through with a warning. What a reply does not need is imported only where a
failure can be borne, since an import may be the very fault.
"""

from __future__ import annotations

import os
from contextlib import suppress

from outcome_gate import hosts
from outcome_gate.rules.events import CLAIMS, STOPS, Event, Moment, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.record import Json

# Why the registered command answers for the gate. Users' settings hold these texts, and an echo
# is known by them.
BROKEN = (
    "outcome-gate could not start. "
    "Install it again (./install.sh in its checkout), then run `outcome-gate init`"
)
ABSENT = (
    "this project is gated by outcome-gate, which is not installed here or could not start. "
    "Clone its repository, run ./install.sh there, and put ~/.local/bin on PATH"
)
_ADVICE = (
    "This says nothing against your work. Do not rework it and do not call it done: tell the user."
)
_CAUSE_CHARACTERS = 1500


def answer(event: Event, cause: str, payload: Json | None) -> Reply:
    moment = event.moment or _guessed_moment(event, payload)
    was_blocked = event.was_blocked
    payload_tells = payload is not None and "stop_hook_active" in payload
    if moment in STOPS and not was_blocked and not payload_tells:
        was_blocked = _take_turns_to_block()
    reply = reply_for(moment, cause, was_blocked)
    if moment in CLAIMS:
        with suppress(BaseException):  # The fault may be the log's own.
            _write_receipt(event, block=bool(reply.block))
    return reply


def reply_for(moment: Moment, cause: str, was_blocked: bool) -> Reply:
    cause = cause[:_CAUSE_CHARACTERS].rstrip(".")
    is_first_stop = moment in STOPS and not was_blocked
    if moment is Moment.TASK_DONE or is_first_stop:
        block = f"outcome-gate: unverified, because the gate failed: {cause}.\nNext: {_ADVICE}"
        return Reply(block=block, halt=True)
    return Reply(notice=f"outcome-gate failed, so this turn's work may not be verified: {cause}.")


def could_not_start(cause: str) -> str:
    return f"outcome-gate: unverified, because {cause}. {_ADVICE}"


def _guessed_moment(event: Event, payload: Json | None) -> Moment:
    """An event that cannot be told apart may be a task's completion."""
    is_another_event = event.name and event.host in hosts.NAMES and payload is not None
    return Moment.NOTICE if is_another_event else Moment.TASK_DONE


def _take_turns_to_block() -> bool:
    """Whether the last such Stop was blocked. With no payload to say so, a marker does."""
    try:
        from outcome_gate.system import store

        session = os.environ.get("CLAUDE_CODE_SESSION_ID")
        marker = store.path("sessions", store.name_for(f"unread-{session}"))
        if os.path.exists(marker):
            store.remove(marker)
            return True
        store.write_bytes(marker, b"")
    except Exception:
        return True
    return False


def _write_receipt(event: Event, block: bool) -> None:
    from outcome_gate.receipts import compose, log
    from outcome_gate.rules.states import Reason
    from outcome_gate.workspace import project

    if place := project.find(event.cwd):
        trigger = event.name if event.moment else "unknown"
        receipt = compose.without_run(trigger, Reason.GATE_FAULT, block, event.session, event.task)
        log.append(place.project, receipt)
