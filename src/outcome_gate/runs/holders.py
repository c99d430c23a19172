"""Which turns and runs hold copies of uncommitted code, and when they let go."""

from __future__ import annotations

import os

from outcome_gate.rules import hashing
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from outcome_gate.rules.blocks import Block
    from outcome_gate.rules.contract import Contract
    from outcome_gate.rules.run import Run
    from outcome_gate.rules.turn import Baseline, Turn

_SIBLING = "+sibling-"  # A turn or a run may have more holders, which are named so.
_DIGEST_DIGITS = 16


def of_run(run_id: str) -> str:
    return f"runs-{store.name_for(run_id)}"


def of_conversation(folder: str) -> str:
    return f"sessions-{os.path.basename(folder)}"


def hold_for_run(run: Run, contract: Contract, start: Baseline, others: Iterable[Contract]) -> None:
    """Any of the project's other contracts may name a sensitive file."""
    if contract.has_kind("tests"):
        _hold(of_run(run.id), run.project, start, [contract, *others])
    else:
        release(of_run(run.id))


def hold_for_turn(folder: str, turn: Turn, is_sibling: bool = False) -> None:
    """A sibling is a project of the same repository as the conversation's own."""
    holder = of_conversation(folder)
    if is_sibling:
        holder += _SIBLING + hashing.digest(turn.place.project)[:_DIGEST_DIGITS]
    contracts = list(turn.contracts.values())
    if any(contract.has_kind("tests") for contract in contracts):
        _hold(holder, turn.place.project, turn.baseline, contracts)
    else:
        release(holder)


def hold_for_block(run: Run, contract: Contract, block: Block) -> None:
    # Most checks are spared these.
    from outcome_gate.contracts import catalog
    from outcome_gate.workspace import copies

    holder = of_run(run.id) + _SIBLING + hashing.digest(block)[:_DIGEST_DIGITS]
    contracts = [contract, *catalog.last_read_contracts(run.project)]
    copies.hold(holder, run.project, block.tree, block.snapshot, contracts)


def release_turns(folder: str) -> None:
    release_all(of_conversation(folder))


def release_all(owner: str) -> None:
    """That holder and its siblings."""
    for holder in store.names_in("holders"):
        if holder.partition(_SIBLING)[0] == owner:
            release(holder)


def release(holder: str) -> None:
    if os.path.exists(store.path("holders", holder)):
        from outcome_gate.workspace import copies  # Most events are spared it.

        copies.release(holder)


def release_the_gone() -> None:
    for holder in store.names_in("holders"):
        sort, _, name = holder.partition(_SIBLING)[0].partition("-")
        if not os.path.isdir(store.path(sort, name)):
            release(holder)


def _hold(holder: str, project: str, start: Baseline, contracts: list[Contract]) -> None:
    if start.snapshot and start.snapshot.files:
        from outcome_gate.workspace import copies  # Most events are spared it.

        copies.hold(holder, project, start.tree, start.snapshot, contracts)
    else:
        release(holder)
