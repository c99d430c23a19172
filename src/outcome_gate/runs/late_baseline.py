"""Works out a baseline afterwards: where no prompt was seen, or a worktree was entered later."""

from __future__ import annotations

import os
import time

from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Record
from outcome_gate.rules.turn import Baseline, Position, Snapshot, Stamp
from outcome_gate.runs.baseline import stamps
from outcome_gate.system import digests
from outcome_gate.workspace import git, members, reflog, tree

_STARTED_AT = "OUTCOME_GATE_RUN_STARTED_AT"


class _Checkout(Record):
    head: str | None
    written: float  # When git had written its files.


def supplied_start() -> float | None:
    text = os.environ.get(_STARTED_AT, "").strip()
    if not text:
        return None
    from datetime import datetime  # It is slow to import, and seldom needed.

    is_number = text.replace(".", "", 1).isdigit()
    try:
        return float(text) if is_number else datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        fix = "Write a time such as 2027-01-02T14:00:00Z"
        raise BadInput(f"{_STARTED_AT} is {text!r}. {fix}") from None


def backdated(taken: Baseline, started: float | None) -> Baseline:
    """Make do with a baseline taken after the work began. Given the real start, times decide."""
    baseline = taken.copy()
    baseline.position = None
    if started is None:
        baseline.is_late = True
        if taken.snapshot and taken.snapshot.head:
            baseline.snapshot = Snapshot.at_commit(taken.head)
        return baseline
    baseline.started = started
    baseline.counts = None
    baseline.files = {}
    if taken.head:
        before = f"--before={started - 1:.0f} +0000"
        baseline.head = (
            git.ask(taken.tree, "rev-list", "-1", "--first-parent", before, taken.head) or None
        )
    if taken.snapshot:
        head = baseline.head if taken.snapshot.head else None
        baseline.snapshot = Snapshot(
            head=head, files=_older_files(taken.tree, taken.snapshot, started)
        )
    return baseline


def snapshot_by_times(baseline: Baseline) -> Snapshot:
    """Where none was taken: an uncommitted file that is older than the start was there then."""
    root = baseline.tree
    uncommitted = tree.uncommitted(root)
    older = [path for path in uncommitted.is_new if tree.changed_at(root, path) < baseline.started]
    cache = digests.Cache(root)
    files = {path: tree.identify(f"{root}/{path}", cache) for path in older}
    return Snapshot(head=baseline.head if uncommitted.head else None, files=files)


def add_path(baseline: Baseline, path: str) -> None:
    """For a path that is declared in mid-turn: its files that have not changed since the start."""
    root = baseline.tree
    cache = digests.Cache(root)
    uncommitted = baseline.snapshot.files if baseline.snapshot else {}
    known = {}
    for member, stamp in stamps(root, path, cache).items():
        if tree.changed_at(root, member) < baseline.started:
            known[member] = stamp
        elif uncommitted.get(member, "") == tree.identify(f"{root}/{member}", cache):
            # It was written again, with the bytes that it had.
            known[member] = Stamp(mtime_ns=0, size=stamp.size, sha256=stamp.sha256)
    baseline.files[path] = known


def of_worktree(root: str, first: Baseline) -> Baseline:
    """The baseline of a worktree entered in mid-run: the commit that it had checked out."""
    checkout = _checkout_at(root, first.started)
    baseline = _at_checkout(root, first, checkout)
    committed = git.blobs(root, checkout.head) if checkout.head else {}
    changed = tree.changes(root, Snapshot.at_commit(checkout.head))
    as_checked_out = committed.keys() - changed.keys()
    for path, in_main_checkout in first.files.items():
        # Copying the main checkout's old file over delivers nothing, so its stamps stay.
        baseline.files[path] = dict(in_main_checkout)
        for member, stamp in stamps(root, path, digests.Cache(root)).items():
            if member in as_checked_out:
                baseline.files[path][member] = _as_git_wrote_it(stamp, checkout)
    return baseline


def without_files(root: str, first: Baseline) -> Baseline:
    """Of the tree that `first` was taken in, or of a worktree entered since."""
    return (
        first
        if root == first.tree
        else _at_checkout(root, first, _checkout_at(root, first.started))
    )


def _at_checkout(root: str, first: Baseline, checkout: _Checkout) -> Baseline:
    baseline = first.copy()
    baseline.tree = root
    baseline.head = checkout.head
    baseline.problem = None
    baseline.snapshot = Snapshot.at_commit(checkout.head)
    baseline.files = {}
    if first.counts:  # A new worktree has only what git knows.
        baseline.counts = {
            path: counts if members.is_outside(path) else {}
            for path, counts in first.counts.items()
        }
    if first.position:  # Worktrees share their branches.
        baseline.position = Position(
            tree=root,
            at=first.position.at,
            head=checkout.head,
            branch=None,
            tips=first.position.tips,
        )
    return baseline


def _checkout_at(root: str, moment: float) -> _Checkout:
    """The worktree's commit at that moment, or at its creation if that was later."""
    moves = reflog.moves(root, "HEAD")
    if not moves:
        return _Checkout(head=git.head(root), written=time.time())
    # The reflog rounds down to whole seconds, so a move in the starting second counts as later.
    earlier = [move for move in moves if move.second + 1 <= moment]
    head = (earlier[0] if earlier else moves[-1]).commit
    last_move_there = max(move.second for move in moves if move.commit == head)
    return _Checkout(head=head, written=last_move_there + 1)


def _older_files(root: str, snapshot: Snapshot, started: float) -> dict[str, str | None]:
    older: dict[str, str | None] = {}
    for path, identity in snapshot.files.items():
        if identity and os.lstat(f"{root}/{path}").st_mtime < started:
            older[path] = identity
    return older


def _as_git_wrote_it(stamp: Stamp, checkout: _Checkout) -> Stamp:
    was_written_again = stamp.mtime_ns > checkout.written * 10**9
    if was_written_again:
        stamp.mtime_ns = 0
    return stamp
