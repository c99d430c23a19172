"""What the agent has changed since a snapshot, with each file as it was then."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from outcome_gate.rules.turn import Snapshot
from outcome_gate.workspace import tree
from outcome_gate.workspace.originals import Originals


@contextmanager
def since(root: str, snapshot: Snapshot) -> Iterator[Originals]:
    with tempfile.TemporaryDirectory(prefix="outcome-gate-", ignore_cleanup_errors=True) as scratch:
        yield Originals(root, snapshot, tree.changes(root, snapshot), scratch)
