"""Which tests earlier runs of a suite had."""

from __future__ import annotations

import os
from collections import Counter

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import runner
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules import hashing
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.turn import Snapshot
from outcome_gate.system import store
from outcome_gate.workspace import file_roles, git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from outcome_gate.rules.specs import TestsSpec


class TestList(Record):
    ran: Counter[str]
    skipped: list[str]
    unloaded_files: list[str]
    tree: str | None  # A digest of the snapshot that was run. None: this only bounds its tests.
    test_files: dict[str, str] | None = None  # Their identities, in the latest list alone.

    STORED_AS: ClassVar[dict[str, str]] = {"ran": "tests", "unloaded_files": "unloaded"}

    @classmethod
    def of(cls, report: Report, snapshot: Snapshot | None) -> TestList:
        return cls(
            ran=report.ran,
            skipped=[*report.skipped, *report.files_without_tests],
            unloaded_files=report.unloaded_files,
            tree=hashing.digest(snapshot) if snapshot else None,
        )

    @classmethod
    def from_json(cls, stored: Json) -> TestList:
        found = cls._with_stored_fields({"skipped": [], "unloaded": []} | stored)
        found.ran = Counter(found.ran)
        return found

    def is_of(self, snapshot: Snapshot) -> bool:
        return self.tree == hashing.digest(snapshot)


class History:
    """Lists of tests are stored by the content of the files that shape the suite."""

    def __init__(self, spec: TestsSpec, context: CheckContext) -> None:
        self.command = runner.text_of(spec)
        self._context = context
        self._suite = [context.run.project, self.command, spec.get("env"), context.run.params]
        self._committed: dict[str, dict[str, str]] = {}

    def list_at(self, snapshot: Snapshot) -> TestList | None:
        return store.load_if_there(self.file_for(self.test_files(snapshot)), TestList.from_json)

    def latest_list(self) -> TestList | None:
        return store.load_if_there(self.file_for("latest"), TestList.from_json)

    def remember(self, snapshot: Snapshot, found: TestList) -> None:
        file = self.file_for(self.test_files(snapshot))
        # With no recorded start a test may have been lost unseen, and the old list alone shows it.
        is_only_witness = self._context.baseline.is_late and os.path.exists(file)
        if not is_only_witness:
            store.write(file, found)

    def remember_latest(self, report: Report) -> None:
        snapshot = self._context.snapshot()
        found = TestList.of(report, snapshot)
        self.remember(snapshot, found)
        found.test_files = self.test_files(snapshot)
        store.write(self.file_for("latest"), found)

    def test_files(self, snapshot: Snapshot) -> dict[str, str]:
        """The files that shaped the suite then, with their identities."""
        files = self.all_files(snapshot).items()
        return {
            path: identity
            for path, identity in files
            if identity and file_roles.shapes_suite(path, self.command)
        }

    def all_files(self, snapshot: Snapshot) -> dict[str, str | None]:
        if not snapshot.head:
            return snapshot.files
        if snapshot.head not in self._committed:
            self._committed[snapshot.head] = git.blobs(self._context.tree, snapshot.head)
        return {**self._committed[snapshot.head], **snapshot.files}

    def file_for(self, key: object) -> str:
        return store.path("lists", hashing.digest([self._suite, key]))
