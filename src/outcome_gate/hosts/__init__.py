"""The agents' hosts. Each is a table of events and fields; this module reads and answers by that table."""

from __future__ import annotations

import json
import os

from outcome_gate.rules.errors import BadInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from outcome_gate.rules.model import Event, Json, Moment, Reply

    class Host(Protocol):
        TITLE: str
        EVENTS: dict[str, Moment]
        FIELDS: dict[
            str, dict[str, str]
        ]  # For "all" and each moment: the event's field, from which key.
        BLOCK_STATUS: int
        ECHOES_BLOCKS: bool  # A block at the end of a turn comes back as a prompt.
        CAUTION: str  # What the user must still do before the host runs the hooks.
        BASE: Json  # What a settings file must hold besides the hooks.
        SETTINGS: dict[str, str]  # The file for a "local" and for a "shared" registration.

        def refine(self, event: Event, payload: Json) -> None:
            """Set what no table can say."""

        def render(self, reply: Reply, name: str) -> Json:
            """The JSON that the hook prints."""

        def entry(self, name: str, command: str, seconds: int) -> Json:
            """One item of the event's list in the settings."""

        def command_of(self, hook: Json) -> str: ...

        def seconds_of(self, hook: Json) -> float: ...


NAMES = ("claude", "codex", "gemini", "copilot")
REQUIRED = {"prompt": ("text",), "task_new": ("task", "text"), "task_done": ("task", "text")}
LONGEST_ID = 200


def load(name: str) -> Host:
    if name not in NAMES:
        raise BadInput(f"there is no host {name!r}. Use one of: {', '.join(NAMES)}")
    host: Host = __import__(f"{__name__}.{name}", fromlist=["EVENTS"])
    return host


def blank_event(host: str, name: str, origin: str, deadline: float) -> Event:
    return {
        "moment": None,
        "host": host,
        "name": name,
        "session": "",
        "cwd": "",
        "origin": origin,
        "deadline": deadline,
        "prompt_id": "",
        "text": "",
        "detail": "",
        "transcript": "",
        "task": "",
        "busy": False,
        "scheduled": [],
        "again": False,
        "echo": False,
    }


def decode(data: bytes) -> Json:
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError) as error:
        cause = f"is not JSON ({error})" if data.strip() else "is empty"
        raise BadInput(
            f"the hook's payload on stdin {cause}. Pipe in the host's JSON object"
        ) from None
    if not isinstance(payload, dict):
        raise BadInput("the hook's payload on stdin is no JSON object. Pipe in the host's own")
    return payload


def read(event: Event, payload: Json) -> None:
    """Fill the event in. What was read before an error stays, so that the fault can be answered well."""
    if event["host"] == "claude" and "timestamp" in payload and "COPILOT_PROJECT_DIR" in os.environ:
        from outcome_gate.hosts.copilot import adopt

        payload = adopt(event, payload)
    if (
        "cursor_version" in payload
    ):  # Cursor imports Claude Code's hooks, and would repeat a block for ever.
        event["moment"], event["name"] = None, "ignored"
        return
    host = load(event["host"])
    named = payload.get("hook_event_name", event["name"])
    event["name"] = event["name"] or (named if isinstance(named, str) else "")
    event["moment"] = moment = host.EVENTS.get(event["name"])
    event["again"] = payload.get("stop_hook_active") is True
    if not event["name"] or named != event["name"]:
        raise BadInput(
            f"the payload's hook_event_name must be {event['name'] or 'set, or --event given'}"
        )
    for field, key in (host.FIELDS["all"] | host.FIELDS.get(moment, {})).items() if moment else ():
        value = payload.get(key)
        value = str(value) if field == "task" and type(value) is int else value
        if value is None and field not in ("session", *REQUIRED.get(moment or "", ())):
            continue
        is_id = field in ("session", "task")
        if (
            not isinstance(value, str)
            or (is_id and not 0 < len(value) <= LONGEST_ID)
            or (field == "cwd" and "\0" in value)
        ):
            raise BadInput(
                f"the payload's {key} must be {'a short id' if is_id else 'text'}. Send the host's own"
            )
        event[field] = value  # type: ignore[literal-required]
    event["echo"] = host.ECHOES_BLOCKS and moment == "prompt" and "outcome-gate: " in event["text"]
    try:
        host.refine(event, payload)
    except (AttributeError, TypeError) as error:
        raise BadInput(
            f"a field of the payload has the wrong type ({error}). Send the host's own"
        ) from None


def last_message(event: Event) -> str:
    if not event["transcript"]:
        return event["text"]
    from outcome_gate.hosts import copilot

    return copilot.last_message(event["transcript"], event["detail"])
