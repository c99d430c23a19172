"""Copilot CLI."""

from __future__ import annotations

import json
import os
import time

from outcome_gate.rules import limits
from outcome_gate.rules.events import Event, Moment, Reply
from outcome_gate.system import digests, disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.hosts import Fields
    from outcome_gate.rules.record import Json

TITLE = "Copilot CLI"
EVENTS = {"userPromptSubmitted": Moment.PROMPT, "agentStop": Moment.STOP}
FIELDS: Fields = {
    "all": {"session": "sessionId", "cwd": "cwd"},
    Moment.PROMPT: {"text": "prompt"},
    Moment.STOP: {"transcript": "transcriptPath"},
}
BLOCK_STATUS = 0  # Only the JSON blocks.
ECHOES_BLOCKS = True
CAUTION = "Copilot CLI may not show the gate's notices. `outcome-gate status` lists what needs you."
SETTINGS = {"local": ".github/hooks/outcome-gate.json", "shared": ".github/hooks/outcome-gate.json"}
BASE: Json = {"version": 1}
_DEFAULT_SECONDS = 30
_TRANSCRIPT_SECONDS = 2
_FROM_CLAUDE = {"UserPromptSubmit": "userPromptSubmitted", "Stop": "agentStop"}


def adopt(event: Event, payload: Json) -> Json:
    """Copilot also runs the hooks in Claude Code's settings. They serve unless it has its own."""
    own_settings = os.path.join(os.environ["COPILOT_PROJECT_DIR"], SETTINGS["local"])
    event.host = "copilot"
    event.name = "ignored"
    if not os.path.exists(own_settings):
        event.name = _FROM_CLAUDE.get(str(payload.get("hook_event_name")), "ignored")
    return payload | {
        "sessionId": payload.get("session_id"),
        "transcriptPath": payload.get("transcript_path"),
        "hook_event_name": event.name,
    }


def refine(event: Event, payload: Json) -> None:
    if event.moment is Moment.STOP and isinstance(payload.get("timestamp"), int):
        event.timestamp = str(payload["timestamp"])


def last_message(event: Event) -> str:
    """Only the transcript has it, about 0.1 s late. If it cannot be had, no wait is declared."""
    if not event.transcript:
        return ""
    deadline = time.monotonic() + _TRANSCRIPT_SECONDS
    found = _message_before_stop(event)
    while found is None and time.monotonic() < deadline:
        time.sleep(0.02)
        found = _message_before_stop(event)
    return found or ""


def render(reply: Reply, name: str) -> Json:
    if reply.block:
        return {"decision": "block", "reason": reply.block}
    # With no channel to the user, a notice at the prompt goes to the agent, who can pass it on.
    told = "\n".join(filter(None, [reply.context, reply.notice]))
    if told and EVENTS.get(name) is Moment.PROMPT:
        return {"additionalContext": told}
    return {}


def entry(name: str, command: str, seconds: int) -> Json:
    return {"type": "command", "bash": command, "timeoutSec": seconds}


def command_of(hook: Json) -> str:
    return str(hook.get("bash"))


def seconds_of(hook: Json) -> float:
    return float(hook.get("timeoutSec", _DEFAULT_SECONDS))


def _message_before_stop(event: Event) -> str | None:
    """None while the transcript has not reached this Stop."""
    has_this_stop = False
    try:
        for item in _latest_first(event.transcript):
            if item["type"] == "hook.start" and item["data"]["hookType"] == "agentStop":
                has_this_stop = _is_this_stop(item, event.timestamp)
            elif item["type"] == "assistant.message":
                return str(item["data"]["content"]) if has_this_stop else None
            is_earlier_hook = item["type"] == "hook.end" and not has_this_stop
            if is_earlier_hook or item["type"] == "user.message":
                return None
    except (OSError, ValueError, LookupError):
        pass
    return None


def _is_this_stop(item: Json, timestamp: str) -> bool:
    """A lagging transcript may end at the Stop before this one, which has another timestamp."""
    its_timestamp = str(item["data"].get("input", {}).get("timestamp", timestamp))
    return not timestamp or its_timestamp == timestamp


def _latest_first(transcript: str) -> Iterator[Json]:
    with digests.open_regular(transcript) as stream:
        size = os.fstat(stream.fileno()).st_size
        lines = disk.backwards(stream.fileno(), size, max(0, size - limits.RECOVERY_BYTES))
        yield from map(json.loads, filter(None, lines))
