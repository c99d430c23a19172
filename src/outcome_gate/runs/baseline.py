"""What the declared files and the working tree were like when a run started."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from outcome_gate import kinds
from outcome_gate.rules.errors import BadInput, Unmet, explain
from outcome_gate.system import digests
from outcome_gate.workspace import members, project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from outcome_gate.rules.model import Baseline, Contract, Params, Stamp

STARTED_AT = "OUTCOME_GATE_RUN_STARTED_AT"


def take(tree: str, uses: Iterable[tuple[Contract, Params]], cache: digests.Cache) -> Baseline:
    """The baseline for each contract with each set of params that it may be bound with."""
    baseline: Baseline = {
        "tree": tree,
        "started": time.time(),
        "late": False,
        "head": None,
        "files": {},
        "snapshot": None,
        "problem": None,
    }
    contracts, compared = [], dict[str, bool]()
    for contract, params in uses:
        contracts.append(contract)
        for path, rule in declared_paths(contract, params):
            compared[path] = compared.get(path, False) or rule == "changed"
    for path, by_bytes in compared.items():
        with suppress(OSError, Unmet):  # With no entry, mtime alone decides.
            baseline["files"][path] = stamps(tree, path, cache if by_bytes else None)
    try:
        if any(map(watches_tree, contracts)):
            from outcome_gate.workspace.tree import snapshot

            baseline["snapshot"] = taken = snapshot(tree, cache)
            baseline["head"] = taken["head"]
        if not baseline["head"] and (compared or baseline["snapshot"]) and project.git_top(tree):
            from outcome_gate.workspace import git

            baseline["head"] = git.head(tree)
    except (OSError, Unmet) as error:
        baseline["problem"] = explain(error)
    return baseline


def watches_tree(contract: Contract) -> bool:
    return bool(contract["protect"] or contract["when"]["changed"]) or uses_kind(
        contract, kinds.WATCH_TREE
    )


def uses_kind(contract: Contract, names: tuple[str, ...]) -> bool:
    return any(spec["kind"] in names for spec in contract["artifacts"])


def declared_paths(contract: Contract, params: Params) -> list[tuple[str, str]]:
    """Each path that must be fresh, with its rule."""
    files = (
        spec for spec in contract["artifacts"] if spec["kind"] == "file" and spec["fresh"] != "any"
    )
    return [(members.declared(spec["file"], params), spec["fresh"]) for spec in files]


def stamps(tree: str, path: str, cache: digests.Cache | None) -> dict[str, Stamp]:
    found: dict[str, Stamp] = {}
    for member in members.of(tree, path):
        with suppress(OSError):  # A link that leads nowhere.
            status = os.stat(file := f"{tree}/{member}")
            sha256 = cache.of_file(file, status=status) if cache else None
            found[member] = {
                "mtime_ns": status.st_mtime_ns,
                "size": status.st_size,
                "sha256": sha256,
            }
    return found


def supplied_start() -> float | None:
    from datetime import datetime

    if not (text := os.environ.get(STARTED_AT, "").strip()):
        return None
    try:
        return (
            float(text)
            if text.replace(".", "", 1).isdigit()
            else datetime.fromisoformat(text).timestamp()
        )
    except (ValueError, OverflowError):
        raise BadInput(
            f"{STARTED_AT} is {text!r}. Write a time such as 2027-01-02T14:00:00Z"
        ) from None


def backdate(baseline: Baseline, started: float | None) -> Baseline:
    """Make do with a baseline taken after the work began. Given the real start, mtime decides."""
    before, head = baseline["snapshot"], baseline["head"]
    if head and started:
        from outcome_gate.workspace import git

        head = (
            git.ask(
                baseline["tree"],
                "rev-list",
                "-1",
                "--first-parent",
                f"--before={started - 1:.0f} +0000",
                head,
            )
            or None
        )
    if before and (before["head"] or started):
        old = {
            path: identity
            for path, identity in before["files"].items()
            if started and identity and os.lstat(f"{baseline['tree']}/{path}").st_mtime < started
        }
        before = {"head": before["head"] and head, "files": dict(old)}
    if started is None:
        return {**baseline, "late": True, "snapshot": before}
    return {**baseline, "started": started, "head": head, "files": {}, "snapshot": before}


def of_worktree(tree: str, first: Baseline) -> Baseline:
    """The baseline of a worktree entered in mid-run: the commit that it had checked out."""
    from outcome_gate.workspace import git
    from outcome_gate.workspace.tree import changes

    head, checked_out = checkout_at(tree, first["started"])
    baseline: Baseline = {**first, "tree": tree, "head": head, "files": {}, "problem": None}
    baseline["snapshot"] = {"head": head, "files": {}}
    changed = changes(tree, {"head": head, "files": {}})
    committed = git.blobs(tree, head) if head else {}
    for path, earlier in first["files"].items():
        baseline["files"][path] = found = stamps(tree, path, digests.Cache(tree))
        for member, stamp in list(found.items()):
            if member in committed and member not in changed:
                if stamp["mtime_ns"] > checked_out * 10**9:  # Written again since git wrote it.
                    stamp["mtime_ns"] = 0
            elif member in earlier:  # Copying the main checkout's old file over delivers nothing.
                found[member] = earlier[member]
            else:
                del found[member]
        baseline["files"][path] = earlier | found
    return baseline


def checkout_at(tree: str, moment: float) -> tuple[str | None, float]:
    """The worktree's commit at that moment, or at its creation if later, and when git had written it."""
    from outcome_gate.workspace import git

    moves = git.moves_of_head(tree)
    if not moves:
        return git.head(tree), time.time()
    # The reflog rounds down to whole seconds, so a move in the starting second counts as a later one.
    earlier = [commit for commit, second in moves if second + 1 <= moment]
    head = earlier[0] if earlier else moves[-1][0]
    return head, max(second for commit, second in moves if commit == head) + 1
