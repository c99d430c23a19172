"""Whether the files that a run is judged by, or must leave alone, are still as they were pinned."""

from __future__ import annotations

import os

from outcome_gate.rules import classify
from outcome_gate.rules.errors import Unmet
from outcome_gate.system import digests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Basis, Fact

SHOWN_FILES = 10


def conflict(basis: Basis, tree: str) -> Fact | None:
    contract = basis["contract"]
    now = {path: digests.of_file(path) for path in contract["pins"]}
    changed = {path: digest for path, digest in now.items() if digest != contract["pins"][path]}
    if contract["protect"]:
        changed |= protected_changes(basis, tree)
    if not changed:
        return None
    absent = {path for path, digest in contract["pins"].items() if digest is None}
    how = {
        path: "is new" if path in absent else "changed" if changed[path] else "is gone"
        for path in changed
    }
    names = [f"{os.path.relpath(path, tree)} {how[path]}" for path in changed]
    more = f", and {len(names) - SHOWN_FILES} more" if len(names) > SHOWN_FILES else ""
    expected = "the contract, its validators and its protected files as the user left them"
    seen = ", ".join(names[:SHOWN_FILES]) + more
    return classify.approvable(classify.fact("pins", "pin_changed", expected, seen), changed)


def protected_changes(basis: Basis, root: str) -> dict[str, str | None]:
    from outcome_gate.workspace import tree

    baseline, patterns = basis["baselines"][root], basis["contract"]["protect"]
    if not (guard := basis["guards"].get(root) or baseline["snapshot"]):
        raise Unmet(
            "no_baseline", f"the protected files could not be recorded: {baseline['problem']}"
        )
    found, cache = tree.changes(root, guard, tree.selector(patterns, root)), digests.Cache(root)
    return {
        f"{root}/{path}": tree.identify(f"{root}/{path}", cache)
        for path in found
        if found[path] != "added"
    }
