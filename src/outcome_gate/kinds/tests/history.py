"""What earlier runs of a suite showed: which tests it had, and which known failures have passed."""

from __future__ import annotations

import os
from collections import Counter

from outcome_gate.kinds.tests import runner
from outcome_gate.rules import hashing
from outcome_gate.system import store
from outcome_gate.workspace import file_roles, git, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.kinds.tests.junit import Report
    from outcome_gate.rules.record import Json
    from outcome_gate.rules.specs import Spec
    from outcome_gate.rules.turn import Snapshot


class TestList:
    def __init__(self, stored: Json) -> None:
        self.ran = Counter[str](stored["tests"])
        self.skipped: list[str] = stored.get("skipped", [])
        self.unloaded: list[str] = stored.get("unloaded", [])
        self.tree: str | None = stored[
            "tree"
        ]  # The snapshot that was run; None if this only bounds its tests.

    @classmethod
    def of(cls, report: Report, snapshot: Snapshot | None) -> TestList:
        return cls(
            {
                "tests": report.ran,
                "skipped": [*report.skipped, *report.hollow],
                "unloaded": report.unloaded,
                "tree": snapshot and hashing.digest(snapshot),
            }
        )

    def is_of(self, snapshot: Snapshot) -> bool:
        return self.tree == hashing.digest(snapshot)

    def to_json(self) -> Json:
        return {
            "tests": self.ran,
            "skipped": self.skipped,
            "unloaded": self.unloaded,
            "tree": self.tree,
        }


class History:
    """Lists of tests are stored by the content of the files that shape the suite."""

    def __init__(self, spec: Spec, context: CheckContext) -> None:
        self.context = context
        self.command = runner.text_of(spec)
        self._suite = [context.run.project, self.command, spec.get("env"), context.run.params]
        self._committed: dict[str | None, dict[str, str]] = {None: {}}

    def list_at(self, snapshot: Snapshot) -> TestList | None:
        return _recall_list(self._file_for(snapshot))

    def latest_list(self) -> TestList | None:
        return _recall_list(self._file_of("latest"))

    def remember(self, snapshot: Snapshot, found: TestList) -> None:
        file = self._file_for(snapshot)
        # With no recorded start a test may have been lost unseen, and this is the only witness.
        if not (self.context.baseline.is_late and os.path.exists(file)):
            store.write(file, found.to_json())

    def remember_latest(self, report: Report) -> None:
        snapshot = self.context.snapshot()
        found = TestList.of(report, snapshot)
        self.remember(snapshot, found)
        store.write(self._file_of("latest"), found.to_json())

    def test_files(self, snapshot: Snapshot) -> dict[str, str]:
        """The files that shaped the suite then, with their identities."""
        shaping = self._shaping(self._committed_at(snapshot.head)) | self._shaping(snapshot.files)
        return {path: identity for path, identity in shaping.items() if identity}

    def mended(self, known_failures: set[str]) -> set[str]:
        """Those that have been seen passing, and so are no longer excused.

        Going back to the code from before the mend, as a switch of branch may, excuses one again.
        """
        mends = self._mends()
        return {test for test in known_failures if test in mends and self._has_mend(mends[test])}

    def note_mended(self, passing: set[str]) -> None:
        mends = self._mends()
        noted = {test for test in self.mended(passing) if mends[test]["paths"]}
        start = self.context.baseline.snapshot
        if start and passing - noted:
            paths = sorted(tree.changes(self.context.tree, start))
            self._note(passing - noted, paths, self._digest_at(start, paths))

    def note_broken_again(self, tests: set[str]) -> None:
        """The work undid the mend, so a later start that lacks it excuses nothing."""
        if tests:
            self._note(tests, [], "")

    def _note(self, tests: set[str], paths: list[str], before: str) -> None:
        mend = {"run": self.context.run.id, "paths": paths, "before": before}
        store.write(self._file_of("mended"), {"tests": self._mends() | dict.fromkeys(tests, mend)})

    def _mends(self) -> dict[str, Json]:
        """For each test: the files that the mending run changed, and what they were before it."""
        return dict(store.recall(self._file_of("mended")).get("tests", {}))

    def _has_mend(self, mend: Json) -> bool:
        start = self.context.baseline.snapshot
        if mend["run"] == self.context.run.id or not mend["paths"] or not start:
            return True
        return bool(self._digest_at(start, mend["paths"]) != mend["before"])

    def _digest_at(self, snapshot: Snapshot, paths: list[str]) -> str:
        files = {**self._committed_at(snapshot.head), **snapshot.files}
        return hashing.digest([files.get(path) for path in paths])

    def _committed_at(self, head: str | None) -> dict[str, str]:
        if head and head not in self._committed:
            self._committed[head] = git.blobs(self.context.tree, head)
        return self._committed[head]

    def _shaping(self, files: Mapping[str, str | None]) -> dict[str, str | None]:
        return {path: files[path] for path in files if file_roles.shapes_suite(path, self.command)}

    def _file_for(self, snapshot: Snapshot) -> str:
        return self._file_of(self.test_files(snapshot))

    def _file_of(self, key: object) -> str:
        return store.path("lists", hashing.digest([self._suite, key]))


def _recall_list(file: str) -> TestList | None:
    stored = store.recall(file)
    return TestList(stored) if stored else None
