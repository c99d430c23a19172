"""Remembers the failures that runs have inherited, each until it has been seen passing."""

from __future__ import annotations

import os

from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules.record import Json, Record
from outcome_gate.system import store


class _Stored(Record):
    failing: dict[str, bool]  # For each, whether a person has approved it.
    mended: dict[str, str]  # For each, the run in which it passed.

    @classmethod
    def from_json(cls, stored: Json) -> _Stored:
        return cls._with_stored_fields(stored)


class Inherited:
    def __init__(self, history: History, run_id: str) -> None:
        self._file = history.file_for("inherited")
        self._run_id = run_id
        stored = store.load_if_there(self._file, _Stored.from_json)
        self._stored = stored or _Stored(failing={}, mended={})
        if stored:
            os.utime(self._file)  # Pruning goes by age.

    @property
    def tests(self) -> list[str]:
        return list(self._stored.failing)

    def is_approved(self, test: str) -> bool:
        return self._stored.failing.get(test, False)

    def was_mended(self, test: str) -> bool:
        """In this very run, so that whatever broke it again is the agent's."""
        return self._stored.mended.get(test) == self._run_id

    def note(self, approved: dict[str, bool]) -> None:
        if not approved.items() <= self._stored.failing.items():
            self._stored.failing |= approved
            store.write(self._file, self._stored)

    def note_passes(self, report: Report, failed_at_start: list[str]) -> None:
        loads_again = set(self.tests) - {*report.failed, *report.skipped}
        files = {test for test in loads_again if "::" not in test and not report.has(test)}
        passed = set(filter(report.has_passed, [*self.tests, *failed_at_start])) | files
        if all(map(self.was_mended, passed)):
            return
        for test in passed:
            self._stored.failing.pop(test, None)
        own = filter(self.was_mended, self._stored.mended)
        self._stored.mended = dict.fromkeys([*own, *passed], self._run_id)
        store.write(self._file, self._stored)
