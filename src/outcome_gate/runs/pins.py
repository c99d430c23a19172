"""Whether the files that a run is judged by, or must leave alone, are still as they were pinned."""

from __future__ import annotations

import os

from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import first_few
from outcome_gate.rules.turn import Pinned, Position, Snapshot
from outcome_gate.system import digests
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.contract import Contract
    from outcome_gate.runs.attribution import Start

_SHOWN_FILES = 10
_NAMED_FILES = 5  # In a notice.
_EXPECTED = "the contract, its validators and its protected files as the user left them"


def changed(contract: Contract) -> dict[str, str | None]:
    """Each file that it judges by and that differs from its pin, with its digest now."""
    now = {path: digests.of_file(path) for path in contract.pins}
    return {path: digest for path, digest in now.items() if digest != contract.pins[path]}


def were_changed_by_others(
    files: list[str], pinned_at: Position | None, conversation_folder: str | None
) -> bool:
    if not pinned_at:
        return False
    return _start_since(pinned_at, conversation_folder).changed_only_by_others(files)


def may_replace(
    old: Contract, new: Contract, pinned_at: Position | None, conversation_folder: str | None
) -> bool:
    """Whether the new contract owes nothing to the agent."""
    if not were_changed_by_others(list(changed(old)), pinned_at, conversation_folder):
        return False
    return not _adds_agents_file(old, new, pinned_at, conversation_folder)


def _adds_agents_file(
    old: Contract, new: Contract, pinned_at: Position | None, conversation_folder: str | None
) -> bool:
    """Whether the new contract would also judge by a file that the agent has changed."""
    known_digests = {None, *old.pins.values()}
    new_paths = new.pins.keys() - old.pins.keys()
    added = {path for path in new_paths if new.pins[path] not in known_digests}
    if not added:
        return False
    # A copy that is kept outside the tree may have been made from the agent's own commit.
    if not pinned_at or not all(project.inside(path, pinned_at.tree) for path in added):
        return True
    start = _start_since(pinned_at, conversation_folder)
    return bool(start.changes(lambda path: f"{pinned_at.tree}/{path}" in added))


def _start_since(pinned_at: Position, conversation_folder: str | None) -> Start:
    from outcome_gate.runs.attribution import Start  # Only a changed pin needs it.

    recorded = Snapshot.at_commit(pinned_at.head)
    return Start(pinned_at.tree, recorded, pinned_at, conversation_folder)


def conflict(pinned: Pinned, root: str, conversation_folder: str | None) -> Fact | None:
    pins = pinned.contract.pins
    differing = changed(pinned.contract)
    if pinned.contract.protect:
        differing |= _protected_changes(pinned, root, conversation_folder)
    if not differing:
        return None
    descriptions = []
    for path, digest in differing.items():
        was_absent = path in pins and pins[path] is None
        descriptions.append(f"{os.path.relpath(path, root)} {_how(was_absent, digest)}")
    seen = first_few(descriptions, _SHOWN_FILES)
    return Fact("pins", Reason.PIN_CHANGED, _EXPECTED, seen).approvable(differing)


def renewal_notice(files: list[str], root: str) -> str:
    return f"someone other than the agent changed {listed(files, root)}, which now judges the work."


def listed(files: list[str], root: str) -> str:
    names = [os.path.relpath(file, root) for file in dict.fromkeys(files)]
    return first_few(names, _NAMED_FILES, before_rest=" and ")


def _how(was_absent: bool, digest: str | None) -> str:
    if was_absent:
        return "is new"
    return "changed" if digest else "is gone"


def _protected_changes(
    pinned: Pinned, root: str, conversation_folder: str | None
) -> dict[str, str | None]:
    """Each protected file that the agent modified or deleted, with its identity now."""
    # Only a contract with `protect` pays for these.
    from outcome_gate.runs.attribution import Start
    from outcome_gate.workspace import tree

    baseline = pinned.baselines[root]
    if protected := pinned.protected.get(root):
        is_of_this_tree = pinned.pinned_at and pinned.pinned_at.tree == root
        start = Start(
            root, protected, pinned.pinned_at if is_of_this_tree else None, conversation_folder
        )
    elif baseline.snapshot:
        start = Start(root, baseline.snapshot, baseline.position, conversation_folder)
    else:
        seen = f"the protected files could not be recorded: {baseline.problem}"
        raise Unmet(Reason.NO_BASELINE, seen)
    changes = start.changes(tree.selector(pinned.contract.protect, root))
    files = [f"{root}/{path}" for path, how in changes.items() if how is not tree.Change.ADDED]
    cache = digests.Cache(root)
    return {file: tree.identify(file, cache) for file in files}
