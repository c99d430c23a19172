"""Which tests earlier runs of a suite had."""

from __future__ import annotations

import os
import time
from collections import Counter
from functools import cached_property

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import suite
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
    test_files: dict[str, str] | None = None  # Their identities.
    failed: list[str] | None = None  # A list from 0.1.0 does not say.
    content: str | None = None  # A digest of the tree that was run.
    content_without_docs: str | None = None
    recorded: float = 0
    was_confined: bool = False
    for_run: str | None = None  # The run whose start it speaks of.

    STORED_AS: ClassVar[dict[str, str]] = {"ran": "tests", "unloaded_files": "unloaded"}

    @classmethod
    def from_json(cls, stored: Json) -> TestList:
        found = cls._with_stored_fields({"skipped": [], "unloaded": []} | stored)
        found.ran = Counter(found.ran)
        return found

    def as_report(self) -> Report:
        report = Report()
        report.failed = Counter(self.failed or self.unloaded_files)
        report.passed = Counter(
            {test: n for test, n in self.ran.items() if test not in report.failed}
        )
        report.skipped = Counter(self.skipped)
        report.unloaded_files = self.unloaded_files
        return report


class History:
    """Lists of tests are stored by the content of the files that shape the suite."""

    def __init__(self, spec: TestsSpec, context: CheckContext) -> None:
        self.command = suite.text_of(spec)
        self._context = context
        self._suite = [context.run.project, self.command, spec.get("env"), context.run.params]
        self.folder = spec.get("dir", "")
        if self.folder:  # Without one, the lists of an older release are found under their old key.
            self._suite.append(self.folder)
        self._committed: dict[str, dict[str, str]] = {}
        self.nearest = self._find_nearest()  # The list that says most of the start.

    def _find_nearest(self) -> TestList | None:
        """It is put aside for the run, since today's list will replace it."""
        if not self._context.baseline.snapshot:
            return None
        found = self._best_list()
        if found:
            self._put_aside(found)
        return found

    def _best_list(self) -> TestList | None:
        aside = _load(self._file_for_start)
        if aside and not aside.was_confined and self._is_of_start(aside):
            return aside
        with_same_tests = _load(self.file_for(self.test_files_at_start))
        if with_same_tests:
            with_same_tests.test_files = self.test_files_at_start
        if with_same_tests and self._is_of_start(with_same_tests):
            return with_same_tests
        # Once this run has put one aside, the others may show its own work.
        if aside and (aside.for_run == self._context.run.id or self._is_of_start(aside)):
            return aside
        return with_same_tests or _load(self.file_for("latest"))

    @property
    def at_start(self) -> TestList | None:
        """The results of the very tree that the run started from, if they are known."""
        return self.nearest if self.nearest and self._is_of_start(self.nearest) else None

    @cached_property
    def real_results(self) -> Report | None:
        """The same, if that was a run of the real tree and not of a copy."""
        known = self.at_start
        return known.as_report() if known and not known.was_confined else None

    def passed_last_time(self, test: str) -> bool:
        return self._latest is not None and self._latest.has_passed(test)

    def remember_start(self, report: Report) -> None:
        """Of a confined run."""
        if start := self._context.baseline.snapshot:
            found = self._list_of(report, start)
            found.was_confined = True
            if self.nearest:  # A test that needs a network may skip itself when it is confined.
                found.ran = found.ran + Counter(report.skipped.keys() & self.nearest.ran.keys())
            self._put_aside(found)
            self.nearest = found

    def remember_latest(self, report: Report) -> None:
        found = self._list_of(report, self._context.snapshot())
        store.write(self.file_for("latest"), found)
        file = self.file_for(found.test_files)
        # With no recorded start a test may have been lost unseen, and the old list alone shows it.
        is_only_witness = self._context.baseline.is_late and os.path.exists(file)
        if not is_only_witness:
            store.write(file, found)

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

    def _list_of(self, report: Report, snapshot: Snapshot) -> TestList:
        return TestList(
            ran=report.ran,
            skipped=[*report.skipped, *report.files_without_tests],
            unloaded_files=report.unloaded_files,
            test_files=self.test_files(snapshot),
            failed=list(report.failed),
            content=self._content(snapshot, with_docs=True),
            content_without_docs=self._content(snapshot, with_docs=False),
            recorded=time.time(),
        )

    def _content(self, snapshot: Snapshot, with_docs: bool) -> str:
        """A commit does not change it."""
        files = self.all_files(snapshot).items()
        return hashing.digest(
            {
                path: blob
                for path, blob in files
                if blob and (with_docs or not file_roles.is_docs(path))
            }
        )

    def _is_of_start(self, found: TestList) -> bool:
        """A test may read the docs, so only an earlier green run outlasts an edit of them."""
        exactly, without_docs = self._contents_at_start
        is_earlier_green_run = found.failed == [] and found.recorded < self._context.run.started
        if is_earlier_green_run and found.content_without_docs == without_docs:
            return True
        return found.content == exactly

    def _put_aside(self, found: TestList) -> None:
        if found.for_run != self._context.run.id:
            found.for_run = self._context.run.id
            store.write(self._file_for_start, found)

    @cached_property
    def test_files_at_start(self) -> dict[str, str]:
        start = self._context.baseline.snapshot
        return self.test_files(start) if start else {}

    @cached_property
    def _latest(self) -> Report | None:
        latest = _load(self.file_for("latest"))
        return latest.as_report() if latest else None

    @cached_property
    def _contents_at_start(self) -> tuple[str, str]:
        start = self._context.baseline.snapshot or Snapshot.at_commit(None)
        return self._content(start, with_docs=True), self._content(start, with_docs=False)

    @property
    def _file_for_start(self) -> str:
        return self.file_for(["start", self._context.run.session, self._context.tree])


def _load(file: str) -> TestList | None:
    return store.load_if_there(file, TestList.from_json)
