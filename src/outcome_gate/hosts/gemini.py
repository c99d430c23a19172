"""Gemini CLI."""

from __future__ import annotations

from outcome_gate.hosts import claude
from outcome_gate.hosts.claude import command_of as command_of
from outcome_gate.hosts.claude import render as render

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Event, Json, Moment

TITLE = "Gemini CLI"
EVENTS: dict[str, Moment] = {"BeforeAgent": "prompt", "AfterAgent": "stop"}
FIELDS = {
    "all": {"session": "session_id", "cwd": "cwd"},
    "prompt": {"text": "prompt"},
    "stop": {"text": "prompt_response"},
}
BLOCK_STATUS = 0  # Exit 2 blocks too, but shows the user a failed hook.
ECHOES_BLOCKS = True
CAUTION = "Gemini CLI runs a project's hooks only in a folder that you have trusted."
SETTINGS = {"local": ".gemini/settings.json", "shared": ".gemini/settings.json"}
BASE: Json = {}


def refine(event: Event, payload: Json) -> None:
    """The table says it all."""


def entry(name: str, command: str, seconds: int) -> Json:
    (hook,) = claude.plain_entry(name, command, seconds * 1000)["hooks"]
    return {"hooks": [{"name": "outcome-gate", **hook}]}


def seconds_of(hook: Json) -> float:
    return float(hook.get("timeout", 60_000)) / 1000
