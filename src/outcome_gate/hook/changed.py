"""Finds the contracts whose `when.changed` names a file that the turn has changed."""

from __future__ import annotations

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules import binding
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.record import Record
from outcome_gate.rules.turn import Place, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container


class Touched(Record):
    turn: Turn
    contract: Contract


def touched(conversation: Conversation, skipped: Container[str] = ()) -> list[Touched]:
    """`skipped` are the folded ids of contracts that are bound already."""
    if not conversation.could_write:
        return []
    found = []
    for turn in conversation.pinned_turns():
        watching = [contract for contract in turn.contracts.values() if contract.when.changed]
        unbound = [each for each in watching if binding.folded(each.id) not in skipped]
        found += [
            Touched(turn=turn, contract=each)
            for each in _with_changes(unbound, turn, conversation.place)
        ]
    return found


def _with_changes(contracts: list[Contract], turn: Turn, place: Place | None) -> list[Contract]:
    """When the changes cannot be told, every one of them binds."""
    if not contracts:
        return []
    # Only a project with such a contract pays for these.
    from outcome_gate.runs import late_baseline
    from outcome_gate.workspace import tree

    root = place.tree if place and place.project == turn.place.project else turn.baseline.tree
    selectors = {contract.id: tree.selector(contract.when.changed, root) for contract in contracts}

    def is_watched(path: str) -> bool:
        return any(selects(path) for selects in selectors.values())

    try:
        start = late_baseline.snapshot_at_start(root, turn.baseline)
        if start is None:
            return contracts
        paths = tree.changes(root, start, is_watched)
    except (Unmet, OSError):
        return contracts
    return [contract for contract in contracts if any(map(selectors[contract.id], paths))]
