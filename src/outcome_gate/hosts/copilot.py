"""Copilot CLI."""

from __future__ import annotations

import json
import os
import time

from outcome_gate.rules import limits
from outcome_gate.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Event, Json, Moment, Reply

TITLE = "Copilot CLI"
EVENTS: dict[str, Moment] = {"userPromptSubmitted": "prompt", "agentStop": "stop"}
FIELDS = {
    "all": {"session": "sessionId", "cwd": "cwd"},
    "prompt": {"text": "prompt"},
    "stop": {"transcript": "transcriptPath"},
}
BLOCK_STATUS = 0  # Only the JSON blocks.
ECHOES_BLOCKS = True
CAUTION = "Copilot CLI may not show the gate's notices. `outcome-gate status` lists what needs you."
SETTINGS = {"local": ".github/hooks/outcome-gate.json", "shared": ".github/hooks/outcome-gate.json"}
BASE: Json = {"version": 1}
TRANSCRIPT_SECONDS = 2
FROM_CLAUDE = {"UserPromptSubmit": "userPromptSubmitted", "Stop": "agentStop"}


def adopt(event: Event, payload: Json) -> Json:
    """Copilot also runs the hooks in Claude Code's settings. They stand in unless it has its own."""
    registered = os.path.exists(os.path.join(os.environ["COPILOT_PROJECT_DIR"], SETTINGS["local"]))
    event["host"] = "copilot"
    event["name"] = (
        "ignored" if registered else FROM_CLAUDE.get(str(payload.get("hook_event_name")), "ignored")
    )
    own = {"sessionId": payload.get("session_id"), "transcriptPath": payload.get("transcript_path")}
    return {**payload, **own, "hook_event_name": event["name"]}


def refine(event: Event, payload: Json) -> None:
    if event["moment"] == "stop" and isinstance(payload.get("timestamp"), int):
        event["detail"] = str(payload["timestamp"])


def last_message(transcript: str, timestamp: str) -> str:
    """The payload lacks it, and the transcript lags by about 0.1 s. If it cannot be had, no wait is declared."""
    deadline = time.monotonic() + TRANSCRIPT_SECONDS
    found = message_before_stop(transcript, timestamp)
    while found is None and time.monotonic() < deadline:
        time.sleep(0.02)
        found = message_before_stop(transcript, timestamp)
    return found or ""


def message_before_stop(transcript: str, timestamp: str) -> str | None:
    """A lagging transcript may end at the Stop before this one, which has another timestamp."""
    from outcome_gate.system import digests

    try:
        with digests.open_regular(transcript) as stream:
            size, stopping = os.fstat(stream.fileno()).st_size, False
            for line in filter(
                None, disk.backwards(stream.fileno(), size, max(0, size - limits.RECOVERY_BYTES))
            ):
                entry = json.loads(line)
                if entry["type"] == "hook.start" and entry["data"]["hookType"] == "agentStop":
                    its_time = str(entry["data"].get("input", {}).get("timestamp", timestamp))
                    stopping = not timestamp or its_time == timestamp
                elif entry["type"] == "assistant.message":
                    return str(entry["data"]["content"]) if stopping else None
                elif entry["type"] == "user.message" or (
                    entry["type"] == "hook.end" and not stopping
                ):
                    return None
    except (OSError, ValueError, LookupError):
        pass
    return None


def render(reply: Reply, name: str) -> Json:
    if reply.get("block"):
        return {"decision": "block", "reason": reply["block"]}
    # With no channel to the user, a notice at the prompt goes to the agent, who can pass it on.
    told = "\n".join(filter(None, [reply.get("context"), reply.get("notice")]))
    return {"additionalContext": told} if told and EVENTS.get(name) == "prompt" else {}


def entry(name: str, command: str, seconds: int) -> Json:
    return {"type": "command", "bash": command, "timeoutSec": seconds}


def command_of(hook: Json) -> str:
    return str(hook.get("bash"))


def seconds_of(hook: Json) -> float:
    return float(hook.get("timeoutSec", 30))
