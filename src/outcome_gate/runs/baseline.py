"""What the declared files and the working tree were like when a run started."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from outcome_gate.rules.contract import Contract, Params, with_dates
from outcome_gate.rules.errors import Unmet, explain
from outcome_gate.rules.times import dates_at
from outcome_gate.rules.turn import Baseline, Counts, Stamp
from outcome_gate.system import digests
from outcome_gate.workspace import git, members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def take(tree: str, uses: Iterable[tuple[Contract, Params]], cache: digests.Cache) -> Baseline:
    """One baseline for each contract, with each set of params that it may be bound with."""
    baseline = Baseline(
        tree=tree,
        started=time.time(),
        is_late=False,
        head=None,
        files={},
        snapshot=None,
        problem=None,
    )
    watches_tree = False
    needs_digests: dict[str, bool] = {}
    added_texts: dict[str, list[str]] = {}
    for contract, given in uses:
        params = with_dates(given, dates_at(baseline.started))
        for path, texts in members.added_texts(contract, params):
            added_texts.setdefault(path, []).extend(texts)
        watches_tree = watches_tree or contract.watches_tree
        for path, by_bytes in members.fresh_paths(contract, params).items():
            needs_digests[path] = needs_digests.get(path, False) or by_bytes
    for path, by_bytes in needs_digests.items():
        with suppress(OSError, Unmet):  # With no entry, the files' times alone decide.
            baseline.files[path] = stamps(tree, path, cache if by_bytes else None)
    if added_texts:
        baseline.counts = _counts(tree, added_texts)
    try:
        baseline.position = git.position(tree)
        baseline.head = baseline.position.head
        if watches_tree:
            from outcome_gate.workspace.tree import snapshot  # Most prompts are spared it.

            baseline.snapshot = snapshot(tree, cache)
    except (OSError, Unmet) as error:
        baseline.problem = explain(error)
    return baseline


def stamps(tree: str, path: str, cache: digests.Cache | None) -> dict[str, Stamp]:
    """With no cache, the files are not hashed."""
    found = {}
    for member in members.of(tree, path):
        file = os.path.join(tree, member)
        with suppress(OSError):  # A link that leads nowhere.
            status = os.stat(file)
            sha256 = cache.of_file(file, status=status) if cache else None
            found[member] = Stamp(mtime_ns=status.st_mtime_ns, size=status.st_size, sha256=sha256)
    return found


def _counts(tree: str, texts_by_path: dict[str, list[str]]) -> dict[str, dict[str, Counts]]:
    from outcome_gate.evidence import occurrences  # Most prompts are spared it.

    counts = {}
    for path, texts in texts_by_path.items():
        with suppress(OSError, Unmet):  # With no entry, the start is not known.
            counts[path] = {
                member: occurrences.in_file(os.path.join(tree, member), texts)
                for member in members.of(tree, path)
            }
    return counts
