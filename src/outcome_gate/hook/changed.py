"""Finds the contracts whose `when.changed` names a file that the turn has changed."""

from __future__ import annotations

from outcome_gate.hook.conversation import Conversation
from outcome_gate.rules import binding
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.record import Record
from outcome_gate.rules.turn import Turn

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
        place = conversation.place_of(turn.place.project)
        root = place.tree if place else turn.baseline.tree
        changed = with_changes(unbound, turn, root, conversation)
        found += [Touched(turn=turn, contract=each) for each in changed]
    return found


def with_changes(
    contracts: list[Contract], turn: Turn, root: str, conversation: Conversation
) -> list[Contract]:
    """When the changes cannot be told, every one of them binds."""
    if not contracts:
        return []
    # Only a project with such a contract pays for these.
    from outcome_gate.runs import late_baseline, left_commits
    from outcome_gate.runs.attribution import Start
    from outcome_gate.workspace import tree

    selectors = {contract.id: tree.watched_by(contract, root) for contract in contracts}

    def is_watched(path: str) -> bool:
        return any(selects(path) for selects in selectors.values())

    try:
        baseline = late_baseline.without_files(root, turn.baseline)
        if baseline.snapshot is None:
            return contracts
        start = Start(root, baseline.snapshot, baseline.position, conversation.folder)
        paths = list(start.changes(is_watched))
        for work in left_commits.find(start, root):
            paths += work.files
    except (Unmet, OSError):
        return contracts
    return [contract for contract in contracts if any(map(selectors[contract.id], paths))]
