"""What the gate adds to the PYTHONPATH of a check. It is never the project's root."""

from __future__ import annotations

import json
import os
import re

INJECTED = os.path.join(os.path.dirname(__file__), "injected")
# The files in that folder read these two.
MOVES = "OUTCOME_GATE_MOVES"
NOTES = "OUTCOME_GATE_NOTES"


def put_first(env: dict[str, str], folder: str) -> None:
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, env.get("PYTHONPATH")]))


def keeping(command: str, variable: str) -> str:
    """`PYTHONPATH=src pytest` would drop the folder that this variable names."""
    return re.sub(r"\bPYTHONPATH=(?=\S)", lambda found: f'{found[0]}"${variable}":', command)


def moves(env: dict[str, str]) -> dict[str, str]:
    return dict(json.loads(env.get(MOVES, "{}")))


def redirect(env: dict[str, str], more_moves: dict[str, str]) -> None:
    """Python then imports from each value what it would have imported from its key."""
    env[MOVES] = json.dumps(moves(env) | more_moves)
    put_first(env, INJECTED)
