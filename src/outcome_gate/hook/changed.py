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
    from outcome_gate.workspace import tree  # Only a project with such a contract pays for it.

    paths = paths_in(conversation, turn, root) if turn.baseline.snapshot else None
    if paths is None:
        return contracts
    return [each for each in contracts if any(map(tree.watched_by(each, root), paths))]


def paths_in(conversation: Conversation, turn: Turn, root: str) -> list[str] | None:
    """Those that the agent has changed in this turn. None if they cannot be told."""
    if root not in conversation.changes:
        try:
            conversation.changes[root] = _find(conversation, turn, root)
        except (Unmet, OSError):
            return None
    return conversation.changes[root]


def _find(conversation: Conversation, turn: Turn, root: str) -> list[str]:
    from outcome_gate.workspace import tree  # A turn that only read is spared it.

    first = turn.baseline
    if not first.snapshot and tree.is_untouched_since(root, first.started, first.head):
        return []
    # Most turns that bind nothing are spared these.
    from outcome_gate.runs import late_baseline, left_commits
    from outcome_gate.runs.attribution import Start

    baseline = late_baseline.without_files(root, first)
    snapshot = baseline.snapshot or late_baseline.snapshot_by_times(baseline)
    start = Start(root, snapshot, baseline.position, conversation.folder)
    paths = list(start.changes())
    for work in left_commits.find(start, root):
        paths += work.files
    return paths
