"""Whether the files that a run is judged by, or must leave alone, are still as they were pinned."""

from __future__ import annotations

import os

from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import first_few
from outcome_gate.rules.turn import Pinned
from outcome_gate.system import digests

_SHOWN_FILES = 10
_EXPECTED = "the contract, its validators and its protected files as the user left them"


def conflict(pinned: Pinned, root: str) -> Fact | None:
    pins = pinned.contract.pins
    now = {path: digests.of_file(path) for path in pins}
    changed = {path: digest for path, digest in now.items() if digest != pins[path]}
    if pinned.contract.protect:
        changed |= _protected_changes(pinned, root)
    if not changed:
        return None
    descriptions = []
    for path, digest in changed.items():
        was_absent = path in pins and pins[path] is None
        descriptions.append(f"{os.path.relpath(path, root)} {_how(was_absent, digest)}")
    seen = first_few(descriptions, _SHOWN_FILES)
    return Fact("pins", Reason.PIN_CHANGED, _EXPECTED, seen).approvable(changed)


def _how(was_absent: bool, digest: str | None) -> str:
    if was_absent:
        return "is new"
    return "changed" if digest else "is gone"


def _protected_changes(pinned: Pinned, root: str) -> dict[str, str | None]:
    """Each protected file that was modified or deleted, with its identity now."""
    from outcome_gate.workspace import tree  # Only a contract with `protect` pays for it.

    baseline = pinned.baselines[root]
    before = pinned.protected.get(root) or baseline.snapshot
    if not before:
        seen = f"the protected files could not be recorded: {baseline.problem}"
        raise Unmet(Reason.NO_BASELINE, seen)
    changes = tree.changes(root, before, tree.selector(pinned.contract.protect, root))
    files = [f"{root}/{path}" for path, how in changes.items() if how is not tree.Change.ADDED]
    cache = digests.Cache(root)
    return {file: tree.identify(file, cache) for file in files}
