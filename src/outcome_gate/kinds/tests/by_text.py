"""Finds lost tests by comparing the text of the test files, for code that could not be run."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from outcome_gate.kinds.tests import declared, names
from outcome_gate.kinds.tests.declared import Declared
from outcome_gate.kinds.tests.history import TestList
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.workspace import file_roles
from outcome_gate.workspace.originals import Originals


def lost_cases(
    gone: list[str], are_fewer: bool, edited_files: list[str], originals: Originals
) -> list[str]:
    """Which of a family's vanished cases an edit of the tests took, not the source or chance."""
    before = "\n".join(map(originals.text_then, edited_files))
    after = "\n".join(map(originals.text_now, edited_files))
    removed_words = (_words(before) - _words(after)).keys()
    struck_out = [test for test in gone if removed_words & _words(names.parameters(test)).keys()]
    only_tests_changed = len(edited_files) == len(originals.changes)
    tests_were_cut = bool(removed_words) or declared.may_select_others(before, after)
    if are_fewer and (only_tests_changed or tests_were_cut):
        return struck_out or gone
    return struck_out


class Comparison:
    """The tests that the files declared at the start, beside today's files and report."""

    def __init__(
        self, test_files: list[str], originals: Originals, today: Report, latest: TestList | None
    ) -> None:
        self._test_files = test_files
        self._originals = originals
        self._today = today
        self._running = _own_titles(today.ran)
        self._skipped = _own_titles(today.skipped)
        self._ran_lately = _own_titles(latest.ran) if latest else set()
        self._skipped_lately = _own_titles(latest.skipped) - self._ran_lately if latest else set()

    def lost_in(self, paths: list[str], already_found: Iterable[str]) -> set[str]:
        found = names.Index(list(already_found))
        lost: set[str] = set()
        for path in paths:
            if self._originals.is_unknown(path) and file_roles.is_code(path):
                raise Unmet(
                    Reason.NO_TEST_LIST, f"{path} was uncommitted, and no copy of it was kept"
                )
            if self._belongs_to_this_runner(path):
                lost.update(f"{path}::{test.full_name}" for test in self._lost_in_file(path))
        return {test for test in lost if not found.matching(test)}

    def _lost_in_file(self, path: str) -> list[Declared]:
        ran = [test for test in self._then[path] if self._probably_ran(test)]
        today = {test.full_name: test for test in self._now[path]}
        removed = Counter(test.full_name for test in ran) - Counter(
            test.full_name for test in self._now[path]
        )
        lost = [
            test
            for test in ran
            if test.full_name in removed
            or today[test.full_name].is_less_than(test)
            or self._is_left_out(path, test)
        ]
        return [test for test in lost if self._is_in_reach(path, test)]

    def _probably_ran(self, test: Declared) -> bool:
        return not test.is_marked_skip and test.name not in self._skipped_lately

    def _is_left_out(self, path: str, test: Declared) -> bool:
        """It is still declared, and an edit may be why it does not run."""
        if self._ran_no_test_unexplained(path):
            return True
        if test.name in self._running:
            return False
        suspect = declared.adds_skip if test.name in self._skipped else declared.may_select_others
        return any(suspect(*self._texts(edited)) for edited in [path, *self._edited_settings])

    def _ran_no_test_unexplained(self, path: str) -> bool:
        """As after an early exit: the file had no skip of its own."""
        ran_no_test = names.Index(self._today.files_without_tests).matching(path)
        return bool(ran_no_test) and not declared.mentions_skip(self._originals.text_then(path))

    def _belongs_to_this_runner(self, path: str) -> bool:
        return not self._languages or declared.language(path) in self._languages

    def _is_in_reach(self, path: str, test: Declared) -> bool:
        """A folder whose other tests do not run is one that the command never reaches."""
        if test.name in self._ran_lately or self._settings_select_others:
            return True
        folder = os.path.dirname(path)
        beside = {
            other
            for other, tests in self._now.items()
            if tests and os.path.dirname(other) == folder
        }
        return beside <= {path} or not beside.isdisjoint(self._running_files)

    def _texts(self, path: str) -> tuple[str, str]:
        if path not in self._originals.changes:
            return "", ""
        return self._originals.text_then(path), self._originals.text_now(path)

    @cached_property
    def _then(self) -> dict[str, list[Declared]]:
        return {
            path: declared.tests_in(path, self._originals.text_then(path))
            for path in self._test_files
        }

    @cached_property
    def _now(self) -> dict[str, list[Declared]]:
        paths = {*self._test_files, *self._originals.changes}
        return {path: declared.tests_in(path, self._originals.text_now(path)) for path in paths}

    @cached_property
    def _running_files(self) -> set[str]:
        files = self._now.items()
        return {path for path, tests in files if any(test.name in self._running for test in tests)}

    @cached_property
    def _languages(self) -> set[str | None]:
        return set(map(declared.language, self._running_files))

    @cached_property
    def _edited_settings(self) -> list[str]:
        """Files that shape the suite and declare no test, such as conftest.py."""
        edited = [path for path in self._originals.changes if file_roles.shapes_suite(path, "")]
        return [path for path in edited if not self._then.get(path) and not self._now[path]]

    @cached_property
    def _settings_select_others(self) -> bool:
        return any(declared.may_select_others(*self._texts(path)) for path in self._edited_settings)


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


def _own_titles(tests: Iterable[str]) -> set[str]:
    return {names.titles(test)[-1] for test in tests}
