"""Finds the tests that ran at a run's start and do not run now.

The suite never runs at the prompt, so this finds out afterwards: from a stored list, else from the
start's suite run confined, else from the last list and the files' text.
"""

from __future__ import annotations

import tempfile
import time
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.rebuild import Copy
from outcome_gate.kinds.tests import by_text, declared, names, runner
from outcome_gate.kinds.tests.history import History, TestList
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.turn import Snapshot
from outcome_gate.system import confinement
from outcome_gate.workspace import file_roles, tree
from outcome_gate.workspace.originals import Originals

if TYPE_CHECKING:
    from outcome_gate.rules.specs import TestsSpec


class Search:
    def __init__(
        self,
        spec: TestsSpec,
        context: CheckContext,
        history: History,
        start: Snapshot,
        today: Report,
        seconds: float,
    ) -> None:
        """`seconds` is how long today's suite took."""
        self._spec = spec
        self._context = context
        self._history = history
        self._start = start
        self._today = today
        self._seconds = seconds
        self._scratch = tempfile.TemporaryDirectory(
            prefix="outcome-gate-", ignore_cleanup_errors=True
        )

    def lost_tests(self) -> list[str]:
        """Raises Unmet if the start's tests cannot be told."""
        with self._scratch:
            before = self._list_at_start()
            if before:
                lost = self._lost_from(before.ran)
                unlisted_files = self._files_named(before.unloaded_files)
            else:
                lost = self._lost_from(self._latest_tests_of_edited_files())
                unlisted_files = list(self._test_files)
            comparison = by_text.Comparison(
                list(self._test_files), self._originals, self._today, self._latest
            )
            return sorted(lost | comparison.lost_in(unlisted_files, already_found=lost))

    def _list_at_start(self) -> TestList | None:
        stored = self._history.list_at(self._start)
        if stored and stored.is_of(self._start):
            return stored
        # A list from other code may be out of date, as when the source decides what is skipped.
        report = self._run_confined(undone=list(self._originals.changes))
        if not report:
            return stored if stored and stored.tree else None
        found = TestList.of(report, self._start)
        if earlier := stored or self._latest:
            # A test that needs a network or a database may skip itself when it is confined.
            really_ran = (test for test in report.skipped if test in earlier.ran)
            found.ran += Counter(filter(self._is_absent_today, really_ran))
        self._history.remember(self._start, found)
        return found

    def _latest_tests_of_edited_files(self) -> Counter[str]:
        """The last list still speaks for a file that was the same then as at the start."""
        latest = self._latest
        if not latest or not latest.test_files:
            return Counter()
        in_latest = names.Index(latest.ran)
        tests = []
        for path in self._edited_test_files:
            if path in self._test_files and self._test_files[path] == latest.test_files.get(path):
                tests += in_latest.matching(path)
        return Counter({test: latest.ran[test] for test in tests})

    def _lost_from(self, before: Counter[str]) -> set[str]:
        """A test with a made-up name, random or taken from the source, is judged by its family."""
        lost = set()
        made_up: dict[str, list[str]] = {}
        for test in before - self._today.ran:
            is_gone = test not in self._today.ran
            if test in self._today.skipped or (is_gone and self._has_written_name(test)):
                lost.add(test)
            else:
                made_up.setdefault(names.family(test), []).append(test)
        families_before = _by_family(before)
        for family, gone in made_up.items():
            lost.update(self._lost_cases(family, gone, families_before[family]))
        return lost

    def _lost_cases(self, family: str, gone: list[str], before: Counter[str]) -> list[str]:
        now = self._families_today.get(family)
        if not now:
            return gone
        if not self._edited_test_files:
            return []
        # What the old tests give on today's code, the suite would give had no test been touched.
        untouched = self._families_of_old_tests.get(family)
        if not untouched:
            are_fewer = before.total() > now.total()
            return by_text.lost_cases(gone, are_fewer, self._edited_test_files, self._originals)
        missing = untouched - now
        steady = [test for test in gone if names.unnumbered(test) in missing]
        are_fewer = untouched.total() > now.total()
        return steady or (gone if are_fewer else [])

    def _has_written_name(self, test: str) -> bool:
        if names.is_case(test):
            return False
        return names.is_doctest(test) or self._written_titles.issuperset(names.titles(test))

    def _is_absent_today(self, test: str) -> bool:
        return test not in self._today.ran and test not in self._today.skipped

    def _files_named(self, report_names: list[str]) -> list[str]:
        files = names.Index(self._test_files)
        return [path for name in report_names for path in files.matching(name)]

    def _run_confined(self, undone: list[str]) -> Report | None:
        """None if it cannot be confined, or gives no whole run there."""
        if not self._confinement:
            return None
        # The old code may hang, and the text must still be compared in time.
        enough = time.monotonic() + 2 * self._seconds + limits.OLD_SUITE_SPARE_SECONDS
        deadline = min(enough, self._context.deadline - 1)
        try:
            copy = Copy(self._context.tree, self._confinement, self._scratch.name, deadline)
            copy.undo(undone, self._originals)
            report = runner.run(self._spec, self._context, copy).report
        except (Unmet, OSError):
            return None
        is_whole = report and report.ran and not report.was_cut_short
        return report if is_whole else None

    @cached_property
    def _originals(self) -> Originals:
        root = self._context.tree
        return Originals(root, self._start, tree.changes(root, self._start), self._scratch.name)

    @cached_property
    def _test_files(self) -> dict[str, str]:
        return self._history.test_files(self._start)

    @cached_property
    def _edited_test_files(self) -> list[str]:
        command = self._history.command
        return [path for path in self._originals.changes if file_roles.shapes_suite(path, command)]

    @cached_property
    def _latest(self) -> TestList | None:
        return self._history.latest_list()

    @cached_property
    def _written_titles(self) -> set[str]:
        titles: set[str] = set()
        for path in {*self._test_files, *self._originals.changes}:
            titles |= declared.titles_in(path, self._originals.text_then(path))
        return titles

    @cached_property
    def _families_today(self) -> dict[str, Counter[str]]:
        return _by_family(self._today.ran)

    @cached_property
    def _families_of_old_tests(self) -> dict[str, Counter[str]]:
        report = self._run_confined(undone=self._edited_test_files)
        return _by_family(report.ran) if report else {}

    @cached_property
    def _confinement(self) -> confinement.Tool | None:
        try:
            return confinement.find()
        except confinement.Unavailable:
            return None


def _by_family(tests: Counter[str]) -> dict[str, Counter[str]]:
    families: dict[str, Counter[str]] = {}
    for test, count in tests.items():
        family = families.setdefault(names.family(test), Counter())
        family[names.unnumbered(test)] += count
    return families
