"""Ties a costly verdict to the tree that it was given on, and repeats it for that tree alone."""

from __future__ import annotations

import os

from outcome_gate.evidence import hangs
from outcome_gate.rules import hashing
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact, Finding
from outcome_gate.rules.states import Reason, State
from outcome_gate.system import store
from outcome_gate.workspace import tree
from outcome_gate.workspace.file_roles import is_code, is_docs
from outcome_gate.workspace.inputs import Inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import Spec

_SHOWN_FILES = 10
_LOOKS = 2
_TRANSIENT = (Reason.CHECK_PENDING, Reason.FLAKY_TEST)


def finding(spec: Spec, context: CheckContext, look: Callable[[], Finding]) -> Finding:
    """`look` runs the check. It runs again if the code changed under it."""
    context.inputs = inputs_now(context)
    if kept := _kept_finding(spec, context, context.inputs):
        return kept
    for _ in range(_LOOKS):
        found = look()
        before = context.inputs  # The look takes them anew if it waits for another gate.
        after = inputs_now(context)
        if not before or not after:
            return found
        edits = Edits(before, after, context.memory_file("outputs", spec))
        if not found.details.get("reused"):
            edits.remember_as_outputs()
        has_hung = found.reason in hangs.REASONS
        if has_hung or not edits.spoil_the_verdict:
            if edits.leave_the_same_tree and _is_worth_keeping(found, context):
                _tie(found, _tree_digest(spec, context, after, found))
            return found
        context.inputs = after
    return _unsettled(found, edits.code) if edits.code else found


def of_command(spec: Spec, context: CheckContext, look: Callable[[], Finding]) -> Finding:
    """A command may read anything, so its verdict serves only until a tool may write."""
    if context.run.reusable:
        kept = _kept_finding(spec, context, inputs_now(context))
        if kept:
            return kept
    found = look()
    if _is_worth_keeping(found, context):
        _tie(found, _tree_digest(spec, context, inputs_now(context), found))
    return found


def _had_its_time(found: Finding, context: CheckContext) -> bool:
    """It timed out, and not for having waited for another gate."""
    return found.reason in hangs.REASONS and not context.has_waited


def _is_worth_keeping(found: Finding, context: CheckContext) -> bool:
    may_differ_next_time = found.state is State.UNVERIFIED or found.reason in _TRANSIENT
    return not may_differ_next_time or _had_its_time(found, context)


def _tie(found: Finding, tree_digest: str | None) -> None:
    if tree_digest:
        found.tree_digest = tree_digest


def _kept_finding(spec: Spec, context: CheckContext, inputs: Inputs | None) -> Finding | None:
    for kept in context.run.reusable:
        if kept.artifact_id != spec["id"]:
            continue
        if kept.tree_digest == _tree_digest(spec, context, inputs, kept):
            again = kept.copy()
            again.details = {**kept.details, "reused": True, "duration_ms": 0}
            return again
    return None


class Edits:
    """What changed while a check ran. A file that also changed the last time is its own output."""

    def __init__(self, before: Inputs, after: Inputs, outputs_file: str) -> None:
        changed = after.changed_since(before)
        outputs = set(store.recall(outputs_file).get("paths", []))
        self._changed = changed
        self._outputs = outputs
        self._outputs_file = outputs_file

        ignored = before.ignored.keys() | after.ignored.keys()
        created = (changed - before.paths) & (after.untracked | ignored)
        tracked = changed - ignored - before.untracked - after.untracked
        code = {path for path in changed - ignored if is_code(path) or path.endswith("/")}
        unexplained = changed - created - outputs
        head_moved = before.head != after.head

        self.code = sorted(code - created)
        self.new_files = created - outputs
        self.spoil_the_verdict = bool(code or tracked - outputs or head_moved)
        self.leave_the_same_tree = not self.spoil_the_verdict and not unexplained

    def remember_as_outputs(self) -> None:
        if self._changed != self._outputs:
            store.write(self._outputs_file, {"paths": sorted(self._changed)})


def inputs_now(context: CheckContext) -> Inputs | None:
    cache = context.digest_cache()
    try:
        return Inputs(context.tree, cache)
    except (Unmet, OSError):
        return None


def _tree_digest(
    spec: Spec, context: CheckContext, inputs: Inputs | None, found: Finding
) -> str | None:
    """Of all that the verdict rests on. None if some of that is not known."""
    if not inputs:
        return None
    is_guard_that_held = context.run.is_bound_by_change and found.state is State.VERIFIED
    digest = inputs.digest(_unwatched_docs(inputs, context) if is_guard_that_held else ())
    if not digest:
        return None
    targets = spec["targets"] if spec["kind"] == "judge" else []
    try:
        return hashing.digest([context.tree, digest, context.digests_of(targets)])
    except Unmet:
        return None


def _unwatched_docs(inputs: Inputs, context: CheckContext) -> set[str]:
    """Those that the contract's `when.changed` takes out with a `!`."""
    selecting = [(pattern, True) for pattern, selects in context.watched if selects]
    would_be_watched = tree.selector(selecting, context.tree)
    is_watched = tree.selector(context.watched, context.tree)
    found = set()
    for from_top in inputs.files:
        path = os.path.relpath(f"{inputs.top}/{from_top}", context.tree)
        if is_docs(path) and would_be_watched(path) and not is_watched(path):
            found.add(from_top)
    return found


def _unsettled(found: Finding, code: list[str]) -> Finding:
    seen = f"{', '.join(code[:_SHOWN_FILES])} changed while it ran, twice over"
    unstable = Fact("stable", Reason.CHANGED_DURING_CHECK, "the same code throughout", seen)
    return found.with_facts([*found.facts, unstable])
