"""Ties a costly verdict to the tree that it was given on, and gives it again for that tree alone."""

from __future__ import annotations

from outcome_gate.evidence import hangs
from outcome_gate.rules import hashing
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact, Finding
from outcome_gate.rules.states import Reason, State
from outcome_gate.system import digests, store
from outcome_gate.workspace.file_roles import is_code
from outcome_gate.workspace.inputs import Inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import Spec

_SHOWN_FILES = 10
_LOOKS = 2


def finding(spec: Spec, context: CheckContext, look: Callable[[], Finding]) -> Finding:
    """`look` runs the check. It runs again if the code changed under it."""
    before = _inputs(context)
    if kept := _kept_finding(spec, context, before):
        return kept
    for _ in range(_LOOKS):
        found = look()
        after = _inputs(context)
        if not before or not after:
            return found
        edits = _Edits(before, after, _outputs_file(spec, context))
        has_hung = found.reason in hangs.REASONS
        if has_hung or not edits.spoil_the_verdict:
            is_costly = has_hung or found.state in (State.VERIFIED, State.UNCERTAIN)
            is_same_tree = not edits.spoil_the_verdict and not edits.unexplained
            if is_costly and is_same_tree and (mark := _mark(spec, context, after)):
                found.stands_for = mark
            return found
        before = after
    return _unsettled(found, edits.code) if edits.code else found


def unless_it_hung(spec: Spec, context: CheckContext, look: Callable[[], Finding]) -> Finding:
    """A command may read anything, so only its timeout stands: that is waited out once."""
    if context.run.standing and (kept := _kept_finding(spec, context, _inputs(context))):
        return kept
    found = look()
    if found.reason in hangs.REASONS and (mark := _mark(spec, context, _inputs(context))):
        found.stands_for = mark
    return found


def _kept_finding(spec: Spec, context: CheckContext, inputs: Inputs | None) -> Finding | None:
    for kept in context.run.standing:
        if kept.artifact_id == spec["id"] and kept.stands_for == _mark(spec, context, inputs):
            again = kept.copy()
            again.details = {**kept.details, "reused": True, "duration_ms": 0}
            return again
    return None


class _Edits:
    """What changed while a check ran. A file that also changed the last time is its own output."""

    def __init__(self, before: Inputs, after: Inputs, outputs_file: str) -> None:
        changed = after.changed_since(before)
        outputs = set(store.recall(outputs_file).get("paths", []))
        if changed != outputs:
            store.write(outputs_file, {"paths": sorted(changed)})
        ignored = before.ignored.keys() | after.ignored.keys()
        created = (
            changed & (after.untracked | ignored) - before.files.keys() - before.ignored.keys()
        )
        tracked = changed - ignored - before.untracked - after.untracked
        code = {path for path in changed - ignored if is_code(path) or path.endswith("/")}
        self.code = sorted(code - created)
        self.unexplained = changed - created - outputs
        self.spoil_the_verdict = bool(code or tracked - outputs or before.head != after.head)


def _inputs(context: CheckContext) -> Inputs | None:
    context.cache = context.cache or digests.Cache(context.tree)
    try:
        return Inputs(context.tree, context.cache)
    except (Unmet, OSError):
        return None


def _mark(spec: Spec, context: CheckContext, inputs: Inputs | None) -> str | None:
    if not inputs or not (digest := inputs.digest()):
        return None
    try:
        return hashing.digest([context.tree, digest, context.digests_of(spec.get("targets", []))])
    except Unmet:
        return None


def _outputs_file(spec: Spec, context: CheckContext) -> str:
    return store.path("lists", hashing.digest(["outputs", context.run.project, spec[spec["kind"]]]))


def _unsettled(found: Finding, code: list[str]) -> Finding:
    seen = f"{', '.join(code[:_SHOWN_FILES])} changed while it ran, twice over"
    doubt = Fact("stable", Reason.CHANGED_DURING_CHECK, "the same code throughout", seen)
    return Finding.of(found.artifact_id, [*found.facts, doubt], found.details)
