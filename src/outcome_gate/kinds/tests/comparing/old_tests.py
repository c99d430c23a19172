"""Which tests ran at the start: by a stored list, a run of the start's copy, or the files' text."""

from __future__ import annotations

from functools import cached_property

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing import by_text
from outcome_gate.kinds.tests.comparing.trials import Trials
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.workspace import file_roles


class OldTests:
    def __init__(self, change: Change, trials: Trials, history: History, today: Report) -> None:
        self._change = change
        self._trials = trials
        self._history = history
        self._today = today

    def without_result(self, on_new_code: Report | None) -> list[str]:
        """Those that neither pass nor fail in this report. Raises Unmet if they cannot be told."""
        if not on_new_code:
            return self._not_run_in(Report(), self._listed) + self._declared_in(
                self._unlisted_files()
            )
        unloaded = set(on_new_code.unloaded_files) - set(self._today.unloaded_files)
        files = set(filter(None, map(self._change.old.file_of, unloaded)))
        # A test beside the code, as in Rust, has no old version that could be run alone.
        files.update(self._change.code_texts)
        guessed = self._declared_in(files & self._unlisted_files())
        return self._not_run_in(on_new_code, self._ran_at_start(on_new_code) + guessed)

    def _ran_at_start(self, on_new_code: Report) -> list[str]:
        """A list of other code may be out of date, as when the source decides what is skipped."""
        if self._history.real_results:
            return self._listed
        if whole := self._whole_start_if_tests_may_be_dropped():
            return list(whole.ran)
        nearest = self._history.nearest
        old_skips = set(nearest.skipped if nearest else [])
        skips = [*on_new_code.skipped, *on_new_code.files_without_tests]
        new_skips = [
            test for test in skips if test not in old_skips and test not in self._today.ran
        ]
        suspects = self._not_run_in(on_new_code, self._listed) + new_skips
        if not suspects:
            return []
        before = self._trials.old_tests_on_old_code(self._change.old.files_of(suspects))
        if not before:
            return self._listed + self._declared_in(self._unlisted_files())
        # A test that needs a network or a database may skip itself when it is confined.
        vanished = [test for test in self._listed if not self._today.has(test)]
        return [*before.ran, *filter(before.skipped.__contains__, vanished)]

    def _whole_start_if_tests_may_be_dropped(self) -> Report | None:
        """A manifest is code, so old tests on the new code lack whatever it now leaves out."""
        may_be_dropped = any(map(file_roles.may_drop_tests, self._change.code_paths))
        if self.are_all_listed or not may_be_dropped:
            return None
        return self._trials.old_tests_on_old_code(None)

    def _not_run_in(self, report: Report, tests: list[str]) -> list[str]:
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
        if self._today.has(test) or names.is_doctest(test) or self._change.old.find(test):
            return False
        file = self._change.old.file_of(test)
        return file not in self._change.originals.changes and names.family(test) in self._families

    def _declared_in(self, paths: set[str]) -> list[str]:
        for path in filter(file_roles.is_code, paths & set(self._change.test_paths)):
            if self._change.originals.is_unknown(path):
                cause = f"{path} was uncommitted, and no copy of it was kept"
                raise Unmet(Reason.NO_TEST_LIST, cause)
        guess = by_text.Guess(self._change, self._today, self._history.nearest)
        return guess.tests_in(sorted(paths))

    def _unlisted_files(self) -> set[str]:
        files = {*self._change.old.test_files, *self._change.own_paths}
        nearest = self._history.nearest
        if not nearest:
            return files
        unloaded = set(filter(None, map(self._change.old.file_of, nearest.unloaded_files)))
        if self.are_all_listed:
            return unloaded
        return unloaded | (files - self._files_unchanged_since_the_list)

    @cached_property
    def _listed(self) -> list[str]:
        """The nearest list still speaks for each file that was the same then as at the start."""
        nearest = self._history.nearest
        if not nearest or self.are_all_listed:
            return list(nearest.ran) if nearest else []
        edited = self._files_unchanged_since_the_list & set(self._change.test_paths)
        return [test for test in nearest.ran if self._change.old.file_of(test) in edited]

    @cached_property
    def are_all_listed(self) -> bool:
        nearest = self._history.nearest
        return nearest is not None and nearest.test_files == self._history.test_files_at_start

    @cached_property
    def _files_unchanged_since_the_list(self) -> set[str]:
        nearest = self._history.nearest
        listed = nearest.test_files if nearest else None
        same = (listed or {}).items() & self._history.test_files_at_start.items()
        return {path for path, _ in same}

    @cached_property
    def _families(self) -> set[str]:
        return set(map(names.family, self._today.ran))
