"""The contracts that a typed slash command asks for in its own text. Only its tags count."""

from __future__ import annotations

from outcome_gate.rules import binding
from outcome_gate.rules.binding import Request
from outcome_gate.rules.events import Event
from outcome_gate.rules.turn import Turn


def requests(event: Event, prompt: str, explicit: list[Request]) -> list[Request]:
    """A contract that the user also asked for explicitly keeps the params given there."""
    if event.host != "claude" or not prompt.startswith("/"):
        return []
    # Most prompts are spared these.
    from outcome_gate.hosts import claude_skills
    from outcome_gate.rules import skill_text

    command, *arguments = prompt.split(maxsplit=1)
    file = claude_skills.find(command.removeprefix("/"), event.cwd)
    if not file:
        return []
    found = skill_text.requests(claude_skills.read(file), "".join(arguments).strip())
    taken = {binding.folded(request.name) for request in explicit}
    return [request for request in found if binding.folded(request.name) not in taken]


def known(offered: list[Request], turn: Turn) -> list[Request]:
    """Those that name a contract here. A file may serve many projects, or only show the syntax."""
    return [each for each in offered if binding.named(turn.contracts, each.name).path]
