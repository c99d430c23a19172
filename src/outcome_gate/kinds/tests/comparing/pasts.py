"""The two pasts that today's tests are compared with: the run's start, and a failed check."""

from __future__ import annotations

from functools import cached_property
from typing import Protocol

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing import reach
from outcome_gate.kinds.tests.comparing.old_tests import OldTests
from outcome_gate.kinds.tests.comparing.trials import Files, Trials
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.rules.blocks import Block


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
        self._old_tests = OldTests(change, trials, history, today)

    def old_tests_on_new_code(self) -> Report | None:
        if not self.change.test_paths and not self.trials.hidden_support:
            return self._today
        real = self._history.real_results
        has_new_skips = real is not None and not real.ran.keys().isdisjoint(self._today.skipped)
        if real and not real.failed and not has_new_skips and not self.change.code_paths:
            return real  # The code is the start's, so the answer is known.
        return self._with_only_changed_files_run() or self.trials.old_tests_on_new_code(None)

    def _with_only_changed_files_run(self) -> Report | None:
        """The other files are as they were, so today's results speak for their old versions."""
        change = self.change
        if not self._may_run_only_changed_files():
            return None
        changed = set(change.test_paths)
        of_others = self._today.only(lambda test: change.new.file_of(test) not in changed)
        old_files = {path for path in changed if change.old.text_of(path)}
        rerun = self.trials.old_tests_on_new_code(old_files) if old_files else Report()
        if not rerun:
            return None
        newly_failing = rerun.failed.keys() - self._today.failed.keys()
        may_need_other_files = not all(map(change.has_edited, newly_failing))
        return None if may_need_other_files else of_others.joined(rerun)

    def _may_run_only_changed_files(self) -> bool:
        """Where the start had a failure, more is at stake: to pass it now counts as a delivery."""
        nearest = self._history.nearest
        was_green = not nearest or not nearest.failed
        if not was_green or not self.trials.can_be_narrowed or self.trials.hidden_support:
            return False
        knows_each_file = self.change.new.files_of(self._today.ran) is not None
        return knows_each_file and reach.is_within_own_files(self.change)

    def concerns(self, function: str) -> bool:
        return True

    def knows_every_test(self, on_new_code: Report | None) -> bool:
        have_all_run = on_new_code is not None and not on_new_code.unloaded_files
        return have_all_run or self._old_tests.are_all_listed

    def tests_without_result(self, on_new_code: Report | None) -> list[str]:
        return self._old_tests.without_result(on_new_code)

    def results(self, files: Files) -> Report | None:
        return self._history.real_results or self.trials.old_tests_on_old_code(files)

    def probably_failed(self, case: str) -> bool:
        if self._last_real_results:
            return has_failed(self._last_real_results, case, self.change)
        return names.matcher(self._known_failures)(case)

    def distrusts(self, cases: list[str], files: Files) -> bool:
        really = self._history.real_results
        if not really and self.trials.has_new_build:
            really = self._last_real_results
        if not really or not self.change.code_paths:
            return False
        copied = self.trials.old_tests_on_old_code(files)
        passed = filter(really.has_passed, cases)
        return not copied or any(has_failed(copied, case, self.change) for case in passed)

    @cached_property
    def _last_real_results(self) -> Report | None:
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
