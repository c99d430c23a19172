"""What the commands share."""

from __future__ import annotations

import json
import os

from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.text import printable
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from outcome_gate.rules.contract import Contract, Params
    from outcome_gate.rules.turn import Place, Turn

AGENT_MARKS = (
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "COPILOT_CLI",
    "CURSOR_AGENT",
)


def here() -> Place:
    if not (place := project.locate(".") or project.find()):
        raise BadInput(
            f"there is no {project.CONFIG} here or above. Run `outcome-gate init` in the project"
        )
    return place


def params_of(pairs: list[str]) -> Params:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise BadInput(f"--param {wrong[0]} has no value. Write --param NAME=VALUE")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


def pinned(name: str, pairs: list[str]) -> tuple[Turn, Contract, Params]:
    """The named contract with a baseline taken now, or the reason why it cannot be used."""
    from outcome_gate.rules import binding
    from outcome_gate.runs import run_store as runs
    from outcome_gate.runs import turns

    standing = dict(binding.requested(os.environ.get("OUTCOME_GATE_CONTRACT", "")))
    params = standing.get(name, {}) | params_of(pairs)
    turn = turns.begin(here(), [(name, params)], only=True)
    contract = runs.as_pinned(binding.named(turn.contracts, name), turn)
    if problem := contract["problem"] or binding.params_problem(contract, params):
        raise BadInput(problem)
    return turn, contract, params


def inside_agent() -> bool:
    return any(
        os.environ.get(name) for name in (*AGENT_MARKS, "OUTCOME_GATE_RUN", "OUTCOME_GATE_CHECK")
    )


def say(text: object = "") -> None:
    print(printable(str(text)))


def say_json(value: object) -> None:
    print(json.dumps(value))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        drawn.add_column(title, overflow="fold")
    for row in rows:
        drawn.add_row(
            *(Text(printable(str(cell))) for cell in row)
        )  # As Text, a cell is never markup.
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # A pipe has no width to wrap to.
    with console.capture() as capture:
        console.print(drawn)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))
