"""The two pasts that today's tests are compared with: the run's start, and a failed check."""

from __future__ import annotations

from functools import cached_property
from typing import Protocol

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing import by_text
from outcome_gate.kinds.tests.comparing.trials import Files, Trials
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.rules.blocks import Block
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.workspace import file_roles


class Past(Protocol):
    change: Change  # Since then.
    trials: Trials

    def old_tests_on_new_code(self) -> Report | None:
        """None if they cannot be run."""

    def concerns(self, function: str) -> bool: ...

    def knows_every_test(self, on_new_code: Report | None) -> bool:
        """Whether a test that is neither in this report nor without a result there is new."""

    def tests_without_result(self, on_new_code: Report | None) -> list[str]:
        """Those that ran then, and neither pass nor fail in this report."""

    def results(self, files: Files) -> Report | None:
        """Of the old tests on the old code, from a real run where there was one."""

    def probably_failed(self, case: str) -> bool:
        """For when nothing can be run."""

    def distrusts(self, cases: list[str], files: Files) -> bool:
        """Whether a copy of the old tree behaves unlike the real one did."""


class Start:
    def __init__(
        self,
        change: Change,
        trials: Trials,
        history: History,
        today: Report,
        known_failures: list[str],
    ) -> None:
        self.change = change
        self.trials = trials
        self._history = history
        self._today = today
        self._known_failures = known_failures

    def old_tests_on_new_code(self) -> Report | None:
        if not self.change.test_paths and not self.trials.hidden_support:
            return self._today
        real = self._real
        has_new_skips = real is not None and not real.ran.keys().isdisjoint(self._today.skipped)
        if real and not real.failed and not has_new_skips and not self.change.code_paths:
            return real  # The code is the start's, so the answer is known.
        return self.trials.old_tests_on_new_code(None)

    def concerns(self, function: str) -> bool:
        return True

    def knows_every_test(self, on_new_code: Report | None) -> bool:
        return self._has_same_tests or bool(on_new_code and not on_new_code.unloaded_files)

    def tests_without_result(self, on_new_code: Report | None) -> list[str]:
        if not on_new_code:
            return self._silent(Report(), self._listed) + self._guessed(self._unlisted_files())
        unloaded = set(on_new_code.unloaded_files) - set(self._today.unloaded_files)
        files = set(filter(None, map(self.change.old.file_of, unloaded)))
        # A test beside the code, as in Rust, has no old version that could be run alone.
        files.update(self.change.code_texts)
        guessed = self._guessed(files & self._unlisted_files())
        return self._silent(on_new_code, self._ran_at_start(on_new_code) + guessed)

    def results(self, files: Files) -> Report | None:
        known = self._history.at_start
        if known:
            return (
                known.as_report()
                if self._real
                else self.trials.old_tests_on_old_code(files) or known.as_report()
            )
        return self.trials.old_tests_on_old_code(files)

    def probably_failed(self, case: str) -> bool:
        if self._last_seen:
            return has_failed(self._last_seen, case, self.change)
        return names.matcher(self._known_failures)(case)

    def distrusts(self, cases: list[str], files: Files) -> bool:
        really = self._real or (self._last_seen if self.trials.has_new_build else None)
        if not really or not self.change.code_paths:
            return False
        copied = self.trials.old_tests_on_old_code(files)
        passed = filter(really.has_passed, cases)
        return not copied or any(has_failed(copied, case, self.change) for case in passed)

    def _ran_at_start(self, on_new_code: Report) -> list[str]:
        """A list of other code may be out of date, as when the source decides what is skipped."""
        if self._real:
            return self._listed
        nearest = self._history.nearest
        old_skips = set(nearest.skipped if nearest else [])
        skips = [*on_new_code.skipped, *on_new_code.files_without_tests]
        new_skips = [
            test for test in skips if test not in old_skips and test not in self._today.ran
        ]
        suspects = self._silent(on_new_code, self._listed) + new_skips
        if not suspects:
            return []
        before = self.trials.old_tests_on_old_code(self.change.old.files_of(suspects))
        if not before:
            return self._listed + self._guessed(self._unlisted_files())
        # A test that needs a network or a database may skip itself when it is confined.
        vanished = [test for test in self._listed if not self._today.has(test)]
        return [*before.ran, *filter(before.skipped.__contains__, vanished)]

    def _silent(self, report: Report, tests: list[str]) -> list[str]:
        """A case that is merely absent has a made-up name, if others of its function ran."""
        functions = names.by_function(report.ran)
        return [
            test
            for test in tests
            if test not in report.ran
            and (test in report.skipped or names.function_of(test) not in functions)
            and not self._is_made_from_source(test)
        ]

    def _is_made_from_source(self, test: str) -> bool:
        """No text declares it, others of its family still run, and its own file is as it was."""
        if self._today.has(test) or names.is_doctest(test) or self.change.old.find(test):
            return False
        file = self.change.old.file_of(test)
        return file not in self.change.originals.changes and names.family(test) in self._families

    def _guessed(self, paths: set[str]) -> list[str]:
        for path in filter(file_roles.is_code, paths & set(self.change.test_paths)):
            if self.change.originals.is_unknown(path):
                cause = f"{path} was uncommitted, and no copy of it was kept"
                raise Unmet(Reason.NO_TEST_LIST, cause)
        guess = by_text.Guess(self.change, self._today, self._history.nearest)
        return guess.tests_in(sorted(paths))

    def _unlisted_files(self) -> set[str]:
        files = {*self.change.old.test_files, *self.change.own_paths}
        nearest = self._history.nearest
        if not nearest:
            return files
        unloaded = set(filter(None, map(self.change.old.file_of, nearest.unloaded_files)))
        if self._has_same_tests:
            return unloaded
        return unloaded | (files - self._files_as_listed)

    @cached_property
    def _listed(self) -> list[str]:
        """The nearest list still speaks for each file that was the same then as at the start."""
        nearest = self._history.nearest
        if not nearest or self._has_same_tests:
            return list(nearest.ran) if nearest else []
        edited = self._files_as_listed & set(self.change.test_paths)
        return [test for test in nearest.ran if self.change.old.file_of(test) in edited]

    @cached_property
    def _has_same_tests(self) -> bool:
        nearest = self._history.nearest
        return nearest is not None and nearest.test_files == self._history.test_files_at_start

    @cached_property
    def _files_as_listed(self) -> set[str]:
        nearest = self._history.nearest
        listed = nearest.test_files if nearest else None
        same = (listed or {}).items() & self._history.test_files_at_start.items()
        return {path for path, _ in same}

    @cached_property
    def _families(self) -> set[str]:
        return set(map(names.family, self._today.ran))

    @cached_property
    def _real(self) -> Report | None:
        known = self._history.at_start
        return known.as_report() if known and not known.was_confined else None

    @cached_property
    def _last_seen(self) -> Report | None:
        nearest = self._history.nearest
        has_results = nearest and nearest.failed is not None and not nearest.was_confined
        return nearest.as_report() if nearest and has_results else None


class FailedCheck:
    """Only the tests that failed there are in question."""

    def __init__(self, change: Change, trials: Trials, block: Block) -> None:
        self.change = change
        self.trials = trials
        self._block = block
        self._functions = names.by_function(block.failed)
        old = change.old
        unloaded = [name for name in block.failed if "::" not in name and not old.find(name)]
        self._unloaded_files = set(filter(None, map(old.file_of, unloaded)))
        self._tests = sorted(set(block.failed) - set(unloaded))

    def old_tests_on_new_code(self) -> Report | None:
        return self.trials.old_tests_on_new_code(self.change.old.files_of(self._block.failed))

    def concerns(self, function: str) -> bool:
        is_in_unloaded_file = self.change.old.file_of(function) in self._unloaded_files
        return function in self._functions or is_in_unloaded_file

    def knows_every_test(self, on_new_code: Report | None) -> bool:
        return False

    def tests_without_result(self, on_new_code: Report | None) -> list[str]:
        functions = names.by_function(on_new_code.ran if on_new_code else [])
        return [test for test in self._tests if names.function_of(test) not in functions]

    def results(self, files: Files) -> Report | None:
        report = Report()
        if self._holds_the_tests:
            report.failed.update(self._block.failed)
            report.unloaded_files = sorted(self._unloaded_files)
        return report

    def probably_failed(self, case: str) -> bool:
        return self._holds_the_tests

    def distrusts(self, cases: list[str], files: Files) -> bool:
        return False

    @property
    def _holds_the_tests(self) -> bool:
        """ "Change the code" and then "update the tests" is an ordinary plan."""
        return not self._block.is_amid_plan


def has_failed(report: Report, case: str, change: Change) -> bool:
    """Itself, or with its file."""
    if case in report.failed or report.has(case):
        return case in report.failed
    file = change.old.file_of(case) if report.unloaded_files else None
    return file is not None and file in map(change.old.file_of, report.unloaded_files)
