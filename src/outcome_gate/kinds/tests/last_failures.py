"""The tests that failed a run's last check, and that can be tried alone before the whole suite.

A test may fail alone only because it needs others before it. So its failure counts only while it
is like the one that the whole suite showed.
"""

from __future__ import annotations

import re

from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.rules import hashing
from outcome_gate.system import store

_MOST_TESTS = 20
_TRIES_IN_A_ROW = 2  # Then the whole suite runs, as it must before a run gives up by default.
_WORTHWHILE_SHARE = 0.5  # Of the whole suite's time.
_ADDRESS = r"0x[0-9a-f]+"
_VALUE = r"""'[^']*'|"[^"]*"|-?\d[\w.]*|\b(None|True|False|null|undefined|true|false)\b"""


class LastFailures:
    def __init__(self, history: History, run_id: str) -> None:
        self._file = history.file_for(["last failures", run_id])
        stored = store.recall(self._file)
        self._failure_digests: dict[str, str] = stored.get("tests", {})
        self._tries_left: int = stored.get("tries_left", 0)

    @property
    def tests(self) -> list[str]:
        return list(self._failure_digests) if self._tries_left else []

    def note(self, tests: list[str], whole: SuiteRun, alone: SuiteRun) -> None:
        is_worthwhile = alone.seconds < _WORTHWHILE_SHARE * whole.seconds
        if not is_worthwhile or not whole.report or not alone.report:
            return
        in_suite, by_itself = whole.report, alone.report
        steady = [test for test in tests if _message(in_suite, test) == _message(by_itself, test)]
        self._failure_digests = {test: _digest(in_suite, test) for test in steady[:_MOST_TESTS]}
        self._save(_TRIES_IN_A_ROW)

    def failing_alike(self, report: Report) -> set[str]:
        failing = report.failed.keys() & self._failure_digests.keys()
        return {test for test in failing if _digest(report, test) == self._failure_digests[test]}

    def use_a_try(self) -> None:
        self._save(self._tries_left - 1)

    def forget(self) -> None:
        store.remove(self._file)

    def _save(self, tries_left: int) -> None:
        store.write(self._file, {"tests": self._failure_digests, "tries_left": tries_left})


def _message(report: Report, test: str) -> str:
    return re.sub(_ADDRESS, "", report.gist(test))


def _digest(report: Report, test: str) -> str:
    """A digest of its message without the values, which a repair may change."""
    return hashing.digest(re.sub(_VALUE, "", report.gist(test)))
