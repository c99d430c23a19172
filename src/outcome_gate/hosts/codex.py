"""Codex."""

from __future__ import annotations

from outcome_gate.hosts import claude
from outcome_gate.hosts.claude import command_of as command_of
from outcome_gate.hosts.claude import (
    render as render,  # An unknown key would void a block, and this adds none at these events.
)
from outcome_gate.hosts.claude import seconds_of as seconds_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Event, Json, Moment

TITLE = "Codex"
EVENTS: dict[str, Moment] = {"UserPromptSubmit": "prompt", "Stop": "stop"}
FIELDS = {
    "all": {"session": "session_id", "cwd": "cwd", "prompt_id": "turn_id"},
    "prompt": {"text": "prompt"},
    "stop": {"text": "last_assistant_message"},
}
BLOCK_STATUS = 0
ECHOES_BLOCKS = False
CAUTION = "Codex skips these hooks until you trust them in its /hooks screen."
SETTINGS = {"local": ".codex/hooks.json", "shared": ".codex/hooks.json"}
BASE: Json = {}


def refine(event: Event, payload: Json) -> None:
    """The table says it all."""


def entry(name: str, command: str, seconds: int) -> Json:
    return claude.plain_entry(name, command, seconds)
