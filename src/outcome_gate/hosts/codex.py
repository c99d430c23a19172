"""Codex."""

from __future__ import annotations

from outcome_gate.hosts import claude
from outcome_gate.rules.events import Event, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.hosts import Fields
    from outcome_gate.rules.record import Json

TITLE = "Codex"
EVENTS = {"UserPromptSubmit": Moment.PROMPT, "Stop": Moment.STOP}
FIELDS: Fields = {
    "all": {"session": "session_id", "cwd": "cwd", "prompt_id": "turn_id", "agent": "agent_id"},
    Moment.PROMPT: {"text": "prompt"},
    Moment.STOP: {"text": "last_assistant_message"},
}
BLOCK_STATUS = 0
ECHOES_BLOCKS = False
CAUTION = "Codex skips these hooks until you trust them in its /hooks screen."
SETTINGS = {"local": ".codex/hooks.json", "shared": ".codex/hooks.json"}
BASE: Json = {}

last_message = claude.last_message
render = claude.render  # An unknown key would void a block, and this adds none at these events.
command_of = claude.command_of
seconds_of = claude.seconds_of


def refine(event: Event, payload: Json) -> None:
    """A subagent's instructions arrive as a prompt in its parent's conversation."""
    if event.moment is Moment.PROMPT and event.agent:
        event.moment = Moment.NOTICE


def entry(name: str, command: str, seconds: int) -> Json:
    return {"hooks": [claude.command_hook(command, seconds)]}
