"""Gemini CLI. Its timeouts are in milliseconds."""

from __future__ import annotations

from outcome_gate.hosts import claude
from outcome_gate.rules.events import Event, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.hosts import Fields
    from outcome_gate.rules.record import Json

TITLE = "Gemini CLI"
EVENTS = {"BeforeAgent": Moment.PROMPT, "AfterAgent": Moment.STOP}
FIELDS: Fields = {
    "all": {"session": "session_id", "cwd": "cwd"},
    Moment.PROMPT: {"text": "prompt"},
    Moment.STOP: {"text": "prompt_response"},
}
BLOCK_STATUS = 0  # Exit 2 blocks too, but shows the user a failed hook.
ECHOES_BLOCKS = True
CAUTION = "Gemini CLI runs a project's hooks only in a folder that you have trusted."
SETTINGS = {"local": ".gemini/settings.json", "shared": ".gemini/settings.json"}
BASE: Json = {}
_DEFAULT_MILLISECONDS = 60_000

last_message = claude.last_message
render = claude.render
command_of = claude.command_of


def refine(event: Event, payload: Json) -> None:
    """The table says it all."""


def entry(name: str, command: str, seconds: int) -> Json:
    hook = {"name": "outcome-gate"} | claude.command_hook(command, seconds * 1000)
    return {"hooks": [hook]}


def seconds_of(hook: Json) -> float:
    return float(hook.get("timeout", _DEFAULT_MILLISECONDS)) / 1000
