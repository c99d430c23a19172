"""Finds lost tests by comparing the text of the test files, for code that could not be run."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from outcome_gate.kinds.tests import declared, names
from outcome_gate.kinds.tests.history import TestList
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.workspace import file_roles
from outcome_gate.workspace.originals import Originals


def lost(
    paths: list[str],
    test_files: list[str],
    originals: Originals,
    today: Report,
    latest: TestList | None,
) -> set[str]:
    """The lost tests of these paths. `test_files` are all that shaped the suite at the start."""
    if not paths:
        return set()
    for path in paths:
        if originals.is_unknown(path) and file_roles.is_code(path):
            raise Unmet(Reason.NO_TEST_LIST, f"{path} was uncommitted, and no copy of it was kept")
    comparison = _Comparison(test_files, originals, today, latest)
    return {f"{path}::{name}" for path in paths for name in comparison.lost_in(path)}


def lost_cases(
    gone: list[str], are_fewer: bool, changed_test_files: list[str], originals: Originals
) -> list[str]:
    """Which of a family's vanished cases an edit of the tests took, and not the source or chance."""
    before = "\n".join(map(originals.text_then, changed_test_files))
    after = "\n".join(map(originals.text_now, changed_test_files))
    words_removed = Counter(re.findall(r"\w+", before)) - Counter(re.findall(r"\w+", after))
    struck_out = [test for test in gone if words_removed.keys() & _parameter_words(test)]
    only_tests_changed = len(changed_test_files) == len(originals.changes)
    tests_were_cut = bool(words_removed) or declared.may_select_others(before, after)
    if are_fewer and (only_tests_changed or tests_were_cut):
        return struck_out or gone
    return struck_out


def _parameter_words(test: str) -> set[str]:
    return set(re.findall(r"\w+", test.partition("[")[2]))


def _own_titles(tests: Iterable[str]) -> set[str]:
    return {names.titles(test)[-1] for test in tests}


class _Comparison:
    def __init__(
        self, test_files: list[str], originals: Originals, today: Report, latest: TestList | None
    ) -> None:
        self.originals = originals
        self.running = _own_titles(today.ran)
        self.empty_files = names.Index(today.hollow)
        self.ran_lately = _own_titles(latest.ran) if latest else set()
        self.skipped_lately = _own_titles(latest.skipped) - self.ran_lately if latest else set()
        self.then = {
            path: declared.tests_in(path, originals.text_then(path)) for path in test_files
        }
        paths_now = {*test_files, *originals.changes}
        self.now = {path: declared.tests_in(path, originals.text_now(path)) for path in paths_now}
        self.active_files = [
            path
            for path, tests in self.now.items()
            if any(test.name in self.running for test in tests)
        ]
        self.languages = set(map(declared.language, self.active_files))
        self.settings_select_others = any(map(self._is_narrowed, self._changed_settings()))

    def lost_in(self, path: str) -> Iterator[str]:
        if self.languages and declared.language(path) not in self.languages:
            return  # It belongs to another runner.
        ran = [
            test
            for test in self.then[path]
            if not test.is_marked_skip and test.name not in self.skipped_lately
        ]
        removed = Counter(test.name for test in ran) - Counter(test.name for test in self.now[path])
        values_now = {test.name: test.listed_values for test in self.now[path]}
        values_then = {test.name: test.listed_values for test in ran}
        marks_then = Counter(test.name for test in self.then[path] if test.is_marked_skip)
        newly_marked = (
            Counter(test.name for test in self.now[path] if test.is_marked_skip) - marks_then
        )
        may_be_left_out = self.settings_select_others or self._is_narrowed(path)
        is_emptied = self._is_emptied(path)
        for name in values_then:
            is_cut = name in removed or name in newly_marked or values_now[name] < values_then[name]
            is_left_out = is_emptied or (may_be_left_out and name not in self.running)
            if (is_cut or is_left_out) and self._is_in_reach(path, name):
                yield name

    def _is_in_reach(self, path: str, name: str) -> bool:
        """A folder whose other tests do not run is one that the command never reaches."""
        if name in self.ran_lately or self.settings_select_others:
            return True
        folder = os.path.dirname(path)
        beside = [
            other for other, tests in self.now.items() if tests and os.path.dirname(other) == folder
        ]
        return not beside or beside == [path] or any(other in self.active_files for other in beside)

    def _changed_settings(self) -> list[str]:
        changed = (path for path in self.originals.changes if file_roles.shapes_suite(path, ""))
        return [path for path in changed if not self.then.get(path) and not self.now[path]]

    def _is_narrowed(self, path: str) -> bool:
        is_changed = path in self.originals.changes
        return is_changed and declared.may_select_others(
            self.originals.text_then(path), self.originals.text_now(path)
        )

    def _is_emptied(self, path: str) -> bool:
        """It ran no test, as after an early exit, and has no skip of its own to explain that."""
        return bool(self.empty_files.matching(path)) and not declared.mentions_skip(
            self.originals.text_then(path)
        )
