"""Which tests ran at a run's start and do not run now.

The suite never runs at the prompt, so this finds out afterwards: from a stored list, else from the
start's suite run confined, else from the files' text.
"""

from __future__ import annotations

import tempfile
import time
from collections import Counter
from functools import cached_property

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import by_text, declared, names, runner
from outcome_gate.kinds.tests.history import History, TestList
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.rebuild import Copy
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.specs import Spec
from outcome_gate.rules.turn import Snapshot
from outcome_gate.system import confinement
from outcome_gate.workspace import file_roles, tree
from outcome_gate.workspace.originals import Originals


def lost_tests(
    spec: Spec,
    context: CheckContext,
    history: History,
    start: Snapshot,
    today: Report,
    seconds: float,
) -> list[str]:
    """`seconds` is how long today's suite took. Raises Unmet if the start's tests cannot be told."""
    changes = tree.changes(context.tree, start)
    with tempfile.TemporaryDirectory(prefix="outcome-gate-", ignore_cleanup_errors=True) as scratch:
        search = _Search(
            spec, context, history, start, today, Originals(context.tree, start, changes, scratch)
        )
        search.scratch = scratch
        search.seconds = seconds
        return sorted(search.lost())


class _Search:
    scratch: str
    seconds: float

    def __init__(
        self,
        spec: Spec,
        context: CheckContext,
        history: History,
        start: Snapshot,
        today: Report,
        originals: Originals,
    ) -> None:
        self.spec = spec
        self.context = context
        self.history = history
        self.start = start
        self.today = today
        self.originals = originals
        self.changed_test_files = [
            path for path in originals.changes if file_roles.shapes_suite(path, history.command)
        ]

    def lost(self) -> set[str]:
        before = self._list_at_start()
        files = list(self.history.test_files(self.start))
        if before:
            # The tests of a file that did not load are in no list.
            unloaded = names.Index(files)
            unlisted = [path for name in before.unloaded for path in unloaded.matching(name)]
            lost = self._lost_from(before.ran)
        else:
            unlisted = files
            lost = set()
        return lost | by_text.lost(
            unlisted, files, self.originals, self.today, self.history.latest_list()
        )

    def _list_at_start(self) -> TestList | None:
        stored = self.history.list_at(self.start)
        if stored and stored.is_of(self.start):
            return stored
        # A list from other code may be out of date, as when the source decides what is skipped.
        report = self._run_confined(list(self.originals.changes))
        if not report:
            return stored if stored and stored.tree else None
        found = TestList.of(report, self.start)
        if latest := stored or self.history.latest_list():
            # A test that needs a network or a database may skip itself when confined.
            found.ran += Counter(
                test for test in report.skipped if test in latest.ran and self._is_removed(test)
            )
        self.history.remember(self.start, found)
        return found

    def _is_removed(self, test: str) -> bool:
        return test not in self.today.ran and test not in self.today.skipped

    def _lost_from(self, before: Counter[str]) -> set[str]:
        """A test with a made-up name, random or taken from the source, is judged by its family."""
        lost = set()
        made_up: dict[str, list[str]] = {}
        for test in before - self.today.ran:
            if test in self.today.skipped or (
                test not in self.today.ran and self._is_written(test)
            ):
                lost.add(test)
            else:
                made_up.setdefault(names.family(test), []).append(test)
        sizes_before = _family_sizes(before)
        for family, gone in made_up.items():
            lost.update(self._lost_cases(family, gone, sizes_before[family]))
        return lost

    def _is_written(self, test: str) -> bool:
        titles = names.titles(test)
        is_doctest = "." in titles[0] and " " not in titles[0] and len(titles) == 1
        return not names.is_case(test) and (is_doctest or self._written_titles.issuperset(titles))

    def _lost_cases(self, family: str, gone: list[str], size_before: int) -> list[str]:
        size_now = self._sizes_now[family]
        if not size_now:
            return gone
        if not self.changed_test_files:
            return []
        # What the old tests give on today's code, they would give had no test been touched.
        untouched = self._old_tests_on_todays_code
        if size_untouched := self._sizes_untouched[family]:
            steady = [test for test in gone if untouched[test] > self.today.ran[test]]
            return steady or (gone if size_untouched > size_now else [])
        return by_text.lost_cases(
            gone, size_before > size_now, self.changed_test_files, self.originals
        )

    @cached_property
    def _written_titles(self) -> set[str]:
        paths = {*self.history.test_files(self.start), *self.originals.changes}
        return {
            title
            for path in paths
            for title in declared.titles_in(path, self.originals.text_then(path))
        }

    @cached_property
    def _sizes_now(self) -> Counter[str]:
        return _family_sizes(self.today.ran)

    @cached_property
    def _sizes_untouched(self) -> Counter[str]:
        return _family_sizes(self._old_tests_on_todays_code)

    @cached_property
    def _old_tests_on_todays_code(self) -> Counter[str]:
        report = self._run_confined(self.changed_test_files)
        return report.ran if report else Counter()

    @cached_property
    def _tool(self) -> confinement.Tool | None:
        try:
            return confinement.find()
        except confinement.Unavailable:
            return None

    def _run_confined(self, undone: list[str]) -> Report | None:
        """None if it cannot be confined, or gives no whole run there."""
        if not self._tool:
            return None
        # The old code may hang, and the text must still be compared in time.
        enough = time.monotonic() + 2 * self.seconds + limits.OLD_SUITE_SPARE_SECONDS
        deadline = min(enough, self.context.deadline - 1)
        try:
            copy = Copy(self.originals, undone, self._tool, self.scratch, deadline)
            report = runner.run(self.spec, self.context, copy).report
        except (Unmet, OSError):
            return None
        return report if report and report.ran and not report.cut_short else None


def _family_sizes(tests: Counter[str]) -> Counter[str]:
    sizes = Counter[str]()
    for test, count in tests.items():
        sizes[names.family(test)] += count
    return sizes
