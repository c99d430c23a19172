"""Reads a host's payload into an event, by that host's tables."""

from __future__ import annotations

import json
import os

from outcome_gate import hosts
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.events import Event, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.events import TextField
    from outcome_gate.rules.record import Json

_REQUIRED: dict[Moment, tuple[TextField, ...]] = {
    Moment.PROMPT: ("text",),
    Moment.TASK_NEW: ("task", "text"),
    Moment.TASK_DONE: ("task", "text"),
}
_IDS: tuple[TextField, ...] = ("session", "task")
_LONGEST_ID = 200


def decode(data: bytes) -> Json:
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError) as error:
        cause = f"is not JSON ({error})" if data.strip() else "is empty"
        fix = "Pipe in the host's JSON object"
        raise BadInput(f"the hook's payload on stdin {cause}. {fix}") from None
    if not isinstance(payload, dict):
        raise BadInput("the hook's payload on stdin is no JSON object. Pipe in the host's own")
    return payload


def read(event: Event, payload: Json) -> None:
    """Fill the event in. What was read before an error stays, to answer the fault with."""
    if _is_copilot_running_claudes_hook(event, payload):
        from outcome_gate.hosts import copilot  # Claude Code's own events are spared it.

        payload = copilot.adopt(event, payload)
    # Cursor imports Claude Code's hooks, and would repeat a block for ever.
    if "cursor_version" in payload:
        event.moment = None
        event.name = "ignored"
        return
    host = hosts.load(event.host)
    named = payload.get("hook_event_name", event.name)
    if not event.name and isinstance(named, str):
        event.name = named
    event.moment = host.EVENTS.get(event.name)
    event.was_blocked = payload.get("stop_hook_active") is True
    if not event.name or named != event.name:
        wanted = event.name or "set, or --event given"
        raise BadInput(f"the payload's hook_event_name must be {wanted}")
    if event.moment:
        _read_fields(event, event.moment, payload, host.FIELDS)
    try:
        host.refine(event, payload)
    except (AttributeError, TypeError) as error:
        cause = f"a field of the payload has the wrong type ({error})"
        raise BadInput(f"{cause}. Send the host's own") from None


def _is_copilot_running_claudes_hook(event: Event, payload: Json) -> bool:
    return event.host == "claude" and "timestamp" in payload and "COPILOT_PROJECT_DIR" in os.environ


def _read_fields(event: Event, moment: Moment, payload: Json, fields: hosts.Fields) -> None:
    required = ("session", *_REQUIRED.get(moment, ()))
    for field, key in (fields["all"] | fields.get(moment, {})).items():
        value = payload.get(key)
        if value is not None or field in required:
            setattr(event, field, _checked(field, key, value))


def _checked(field: TextField, key: str, value: object) -> str:
    if field == "task" and type(value) is int:
        value = str(value)
    if field in _IDS:
        if isinstance(value, str) and 0 < len(value) <= _LONGEST_ID:
            return value
        raise BadInput(f"the payload's {key} must be a short id. Send the host's own")
    if not isinstance(value, str) or (field == "cwd" and "\0" in value):
        raise BadInput(f"the payload's {key} must be text. Send the host's own")
    return value
