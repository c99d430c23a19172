"""The agents' hosts. Each is a module of tables and functions, imported only when it is used."""

from __future__ import annotations

from outcome_gate.rules.errors import BadInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, Protocol

    from outcome_gate.hosts import claude, codex, copilot, gemini
    from outcome_gate.rules.events import Event, Moment, Reply, TextField
    from outcome_gate.rules.record import Json

    # For every event and for each moment: the payload's key for each field of the event.
    Fields = dict[Moment | Literal["all"], dict[TextField, str]]

    class Host(Protocol):
        TITLE: str
        EVENTS: dict[str, Moment]
        FIELDS: Fields
        BLOCK_STATUS: int
        ECHOES_BLOCKS: bool  # It sends a block back as the next prompt.
        CAUTION: str  # What the user must still do before the host runs the hooks.
        BASE: Json  # What a settings file must hold besides the hooks.
        SETTINGS: dict[str, str]  # The file for a "local" and for a "shared" registration.

        def refine(self, event: Event, payload: Json) -> None:
            """Set what no table can say."""

        def last_message(self, event: Event) -> str:
            """The agent's, at Stop."""

        def render(self, reply: Reply, name: str) -> Json:
            """The JSON that the hook prints."""

        def entry(self, name: str, command: str, seconds: int) -> Json:
            """One item of the event's list in the settings."""

        def command_of(self, hook: Json) -> str: ...

        def seconds_of(self, hook: Json) -> float: ...

    _CHECKED_AGAINST_THE_PROTOCOL: tuple[Host, ...] = (claude, codex, gemini, copilot)

NAMES = ("claude", "codex", "gemini", "copilot")


def load(name: str) -> Host:
    if name not in NAMES:
        raise BadInput(f"there is no host {name!r}. Use one of: {', '.join(NAMES)}")
    host: Host = __import__(f"{__name__}.{name}", fromlist=["EVENTS"])
    return host


def reports(name: str, moment: Moment) -> bool:
    return moment in load(name).EVENTS.values()
