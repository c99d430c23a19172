"""Which tests ran at the start, as far as the stored lists and the files' text can tell."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.history import TestList
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source import declared
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.source.declared import Declared

_SELECTION = (
    rf"{declared.SKIP}|\.only\b|\bignore|deselect|addopts|testpaths|python_(files|classes|functions)"
    r"|(^|\s)-[km]\s|mark\.(?!parametrize)|__test__|collect|exclude|include|testmatch|pattern|grep"
    r"""|["']test["']\s*:|^class\s"""
)


class Guess:
    """Of the tests that the files declared at the start, those that probably ran."""

    def __init__(self, change: Change, today: Report, nearest: TestList | None) -> None:
        self._change = change
        self._today = today
        self._running = _by_title(today.ran)
        self._skipped = _by_title(today.skipped)
        self._ran_lately = _by_title(nearest.ran if nearest else [])
        self._skipped_lately = _by_title(nearest.skipped if nearest else [])

    def tests_in(self, paths: Iterable[str]) -> list[str]:
        """By their names in today's report, if they have any."""
        found = []
        for test in filter(self._probably_ran, self._change.old.tests_in(paths)):
            if running := self._reported_as(test, self._running):
                found += running
            elif self._is_in_reach(test) and self._was_left_out(test):
                found += self._reported_as(test, self._skipped) or [test.full_name]
        return found

    def _reported_as(self, test: Declared, by_title: dict[str, list[str]]) -> list[str]:
        alike = ((name, self._change.new.find(name)) for name in by_title.get(test.name, []))
        return [name for name, found in alike if found and found.full_name == test.full_name]

    def _probably_ran(self, test: Declared) -> bool:
        was_skipped = test.name in self._skipped_lately and test.name not in self._ran_lately
        return not test.is_marked_skip and not was_skipped

    def _was_left_out(self, test: Declared) -> bool:
        """It does not run today. If it is still declared, an edit must be why."""
        if test.full_name not in self._still_declared or self._ran_no_test_unexplained(test.path):
            return True
        suspect = _adds_skip if test.name in self._skipped else _may_select_others
        return any(
            suspect(*self._change.texts(path)) for path in [test.path, *self._edited_support]
        )

    def _ran_no_test_unexplained(self, path: str) -> bool:
        """As after an early exit: the file had no skip of its own."""
        ran_no_test = path in map(self._change.new.file_of, self._today.files_without_tests)
        return ran_no_test and not re.search(declared.SKIP, self._change.old.text_of(path))

    def _is_in_reach(self, test: Declared) -> bool:
        """A folder whose other tests do not run is one that the command never reaches."""
        if self._languages and declared.language(test.path) not in self._languages:
            return False
        if test.name in self._ran_lately or self._support_selects_others:
            return True
        beside = self._files_by_folder.get(os.path.dirname(test.path), set())
        return beside <= {test.path} or not beside.isdisjoint(self._running_files)

    @cached_property
    def _tests_today(self) -> list[Declared]:
        change = self._change
        return change.new.tests_in({*change.new.test_files, *change.own_paths})

    @cached_property
    def _still_declared(self) -> set[str]:
        return {test.full_name for test in self._tests_today}

    @cached_property
    def _files_by_folder(self) -> dict[str, set[str]]:
        files: dict[str, set[str]] = {}
        for test in self._tests_today:
            files.setdefault(os.path.dirname(test.path), set()).add(test.path)
        return files

    @cached_property
    def _running_files(self) -> set[str]:
        return {test.path for test in self._tests_today if test.name in self._running}

    @cached_property
    def _languages(self) -> set[str | None]:
        return set(map(declared.language, self._running_files))

    @cached_property
    def _edited_support(self) -> list[str]:
        return [path for path in self._change.test_paths if not self._change.has_tests(path)]

    @cached_property
    def _support_selects_others(self) -> bool:
        return any(_may_select_others(*self._change.texts(path)) for path in self._edited_support)


@lru_cache(maxsize=64)  # Each test of a file asks the same.
def _may_select_others(before: str, after: str) -> bool:
    """Whether the edit touches a line that can decide which tests run."""
    edited = [*_removed_lines(before, after), *_removed_lines(after, before)]
    return any(re.search(_SELECTION, line) for line in edited)


@lru_cache(maxsize=64)
def _adds_skip(before: str, after: str) -> bool:
    return any(re.search(declared.SKIP, line) for line in _removed_lines(after, before))


def _removed_lines(before: str, after: str) -> list[str]:
    lines_before = Counter(map(str.strip, before.splitlines()))
    lines_after = Counter(map(str.strip, after.splitlines()))
    return [line for line in lines_before - lines_after if line]


def _by_title(tests: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for test in tests:
        found.setdefault(names.titles(test)[-1], []).append(test)
    return found
