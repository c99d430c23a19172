"""`adds`: whether a text occurs in a file more often than at the start."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from outcome_gate.evidence import occurrences
from outcome_gate.rules import classify
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import plural
from outcome_gate.workspace import git, members, tree
from outcome_gate.workspace.originals import Originals

if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import FileSpec
    from outcome_gate.rules.turn import Counts, Snapshot


class Additions:
    """For the members of one declared `path`."""

    def __init__(self, spec: FileSpec, context: CheckContext, path: str) -> None:
        self._context = context
        self._baseline = context.baseline
        self._path = path
        self._needles: list[str] = context.fill(spec["adds"])

    def facts(self, member: str, text: str) -> Iterator[Fact]:
        for needle in self._needles:
            expected = f"the text {classify.shown(needle)} more often than at the start"
            now = text.count(classify.plain(needle))
            then = self._at_start(member, needle)
            seen = f"it occurs {plural(now, 'time')}"
            if then is None and now:
                unknown = f"{seen}, and how often it did at the start was not recorded"
                fact = Fact("adds", Reason.NO_RECORDED_START, expected, unknown)
            else:
                seen += f", and at the start {plural(then, 'time')}" if then else ""
                fact = Fact.of("adds", now > (then or 0), Reason.TEXT_NOT_ADDED, expected, seen)
            yield fact.quoting_nothing()

    def _at_start(self, member: str, needle: str) -> int | None:
        """What git knows comes first, since that start moves with a pull and fits any worktree."""
        if self._baseline.is_late:
            return None
        if self._context.run.id in needle + self._path:
            return 0
        if member in self._in_git:
            return self._in_git[member][needle]
        recorded = (self._baseline.counts or {}).get(self._path)
        if recorded is None:
            return None
        return recorded[member].get(needle) if member in recorded else 0

    @cached_property
    def _in_git(self) -> dict[str, Counts]:
        start = self._baseline.snapshot
        if not start or not start.head or members.is_outside(self._path):
            return {}
        root = self._baseline.tree
        known = git.blobs(root, start.head).keys() | start.files.keys()
        return self._counted_in(start, known.intersection(members.of(root, self._path)))

    def _counted_in(self, start: Snapshot, paths: set[str]) -> dict[str, Counts]:
        root = self._baseline.tree
        changes = tree.changes(root, start, paths.__contains__)
        with tempfile.TemporaryDirectory(prefix="outcome-gate-") as scratch:
            originals = Originals(root, start, changes, scratch)
            files = {path: originals.file_of(path) for path in paths}
            return {
                path: occurrences.in_file(file, self._needles)
                for path, file in files.items()
                if file and not os.path.islink(file)
            }
