"""Which turns and runs hold copies of uncommitted code, and when they let go."""

from __future__ import annotations

import os

from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from outcome_gate.rules.model import Baseline, Contract


def of_run(run_id: str) -> str:
    return f"runs-{store.name_for(run_id)}"


def of_conversation(folder: str) -> str:
    return f"sessions-{os.path.basename(folder)}"


def hold(
    holder: str,
    project: str,
    start: Baseline,
    users: Collection[Contract],
    every: Collection[Contract],
) -> None:
    """Only a suite among `users` needs copies. `every` contract may name a sensitive file."""
    has_suite = any(spec["kind"] == "tests" for contract in users for spec in contract["artifacts"])
    if has_suite and start["snapshot"] and start["snapshot"]["files"]:
        from outcome_gate.workspace import copies

        copies.hold(holder, project, start["tree"], start["snapshot"], [*users, *every])
    else:
        release(holder)


def release(holder: str) -> None:
    if os.path.exists(store.path("holders", holder)):
        from outcome_gate.workspace import copies

        copies.release(holder)
