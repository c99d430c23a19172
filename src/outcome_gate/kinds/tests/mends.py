"""Which known failures have been seen passing, and so are no longer excused.

Code from before the mend, as on another branch, is excused again.
"""

from __future__ import annotations

import os

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests.history import History
from outcome_gate.rules import hashing
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.turn import Snapshot
from outcome_gate.system import store
from outcome_gate.workspace import git, tree


class _Mend(Record):
    run: str  # In which the test was first seen passing.
    paths: list[str]  # The files that this run changed,
    before: str  # and a digest of what they were at its start.
    undone_on: list[str | None]  # The branches on which work has broken it again.


class Mends:
    def __init__(self, history: History, context: CheckContext) -> None:
        self._history = history
        self._context = context
        self._file = history.file_for("mended")
        self._mends = store.load_if_there(self._file, _from_json) or {}
        if self._mends:
            os.utime(self._file)  # Pruning goes by age, and a mend that holds is never rewritten.

    def among(self, tests: set[str]) -> set[str]:
        return {test for test in tests if test in self._mends and self._holds(self._mends[test])}

    def note_passing(self, tests: set[str]) -> None:
        start = self._context.baseline.snapshot
        new = tests - self.among(tests)
        if not new or not start:
            return
        paths = sorted(tree.changes(self._context.tree, start))
        before = self._digest_at(start, paths)
        for test in new:
            self._mends[test] = _Mend(
                run=self._context.run.id, paths=paths, before=before, undone_on=[]
            )
        store.write(self._file, {"tests": self._mends})

    def note_broken_again(self, tests: set[str]) -> None:
        """The work undid the mend, so on this branch a start that lacks it excuses nothing."""
        if not tests:
            return
        branch = git.branch(self._context.tree)
        for mend in (self._mends[test] for test in tests):
            if branch not in mend.undone_on:
                mend.undone_on.append(branch)
        store.write(self._file, {"tests": self._mends})

    def _holds(self, mend: _Mend) -> bool:
        start = self._context.baseline.snapshot
        if mend.run == self._context.run.id or not mend.paths or not start:
            return True
        if self._digest_at(start, mend.paths) != mend.before:
            return True
        return bool(mend.undone_on) and git.branch(self._context.tree) in mend.undone_on

    def _digest_at(self, snapshot: Snapshot, paths: list[str]) -> str:
        files = self._history.all_files(snapshot)
        return hashing.digest([files.get(path) for path in paths])


def _from_json(stored: Json) -> dict[str, _Mend]:
    return {test: _Mend(**mend) for test, mend in stored["tests"].items()}
