"""What a command learns from where it is run: the project, the params, and who is asking."""

import os
import time

from outcome_gate.rules import binding, limits, variables
from outcome_gate.rules.contract import Params
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.turn import Place
from outcome_gate.system import digests
from outcome_gate.workspace import project

_AGENT_MARKS = (
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    variables.CHECK,
    variables.RUN,
)


def projects_here() -> list[Place]:
    """The project around this folder, else those below it, as at a repository's top."""
    around = project.locate(".")
    places = [around] if around else project.find_all(".")
    if not places:
        fix = "Run `outcome-gate init` in the project"
        raise BadInput(f"there is no {project.CONFIG} here or above. {fix}")
    return places


def here() -> Place:
    return _only_one(projects_here())


def project_with(contract: str) -> Place:
    """An agent at a repository's top names a contract, and not the project that has it."""
    from outcome_gate.contracts import catalog  # Commands that read the log are spared it.

    def has_it(place: Place) -> bool:
        contracts = catalog.load(place, digests.Cache(place.tree)).contracts
        return binding.folded(contract) in map(binding.folded, contracts)

    around = project.locate(".")
    others = [place for place in project.find_all(".") if place != around]
    if around and (not others or has_it(around)):
        return around
    return _only_one(list(filter(has_it, others)) or projects_here())


def params_of(pairs: list[str]) -> Params:
    params = {}
    for pair in pairs:
        name, equals_sign, value = pair.partition("=")
        if not equals_sign:
            raise BadInput(f"--param {pair} has no value. Write --param NAME=VALUE")
        params[name] = value
    return params


def inside_agent() -> bool:
    return any(os.environ.get(name) for name in _AGENT_MARKS)


def distant_deadline(at_least: float = 0) -> float:
    """No host is waiting for a command, so only the contract's own timeout should end it."""
    return time.monotonic() + max(limits.DAY, at_least)


def _only_one(places: list[Place]) -> Place:
    if len(places) > 1:
        names = ", ".join(os.path.relpath(place.tree) for place in places)
        raise BadInput(f"there are several projects here: {names}. Run this in one of them")
    return places[0]
