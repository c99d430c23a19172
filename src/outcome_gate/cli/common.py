"""What a command learns from where it is run: the project, the params, and who is asking."""

import os
import time

from outcome_gate.rules import limits, variables
from outcome_gate.rules.contract import Params
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.turn import Place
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


def here() -> Place:
    place = project.locate(".") or project.find()
    if not place:
        fix = "Run `outcome-gate init` in the project"
        raise BadInput(f"there is no {project.CONFIG} here or above. {fix}")
    return place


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
