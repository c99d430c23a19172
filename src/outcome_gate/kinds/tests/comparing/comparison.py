"""Gathers what `verdicts` needs to know of each old test, with as few runs as that takes."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing import verdicts
from outcome_gate.kinds.tests.comparing.expectations import Expectations
from outcome_gate.kinds.tests.comparing.fates import Fates
from outcome_gate.kinds.tests.comparing.pasts import Past, has_failed
from outcome_gate.kinds.tests.comparing.trials import Files, Trials, shows_confinement
from outcome_gate.kinds.tests.comparing.verdicts import DOUBTS, Compared, Fate, Verdict
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source import checks

Cases = dict[str, list[str]]  # By their function.


class Judged(NamedTuple):
    function: str
    fate: Fate
    verdict: Verdict
    old_check: str = ""  # What its old version says,
    old_failure: str = ""  # and how the new code fails that.


class Comparison:
    def __init__(self, past: Past, today: Report, from_start: Trials) -> None:
        """`from_start` has the old code, which is the start's whatever the past."""
        self._past = past
        self._change = past.change
        self._today = today
        self._from_start = from_start
        # The files whose old tests had to be fitted to the new code.
        self._fitted: set[str] = set()
        self.on_new_code = self._old_tests_on_new_code()
        report = self.on_new_code
        self._old_cases = names.by_function([*report.ran, *report.skipped] if report else [])
        self.used_text = report is None  # For want of a run that could be trusted.
        self._unrun = names.by_function(past.tests_without_result(report))
        old_functions = {*self._old_cases, *self._unrun} if past.knows_every_test(report) else None
        self.fates = Fates(self._change, today, old_functions)

    def judged(self) -> list[Judged]:
        broken = self._broken()
        of_runs = self._by_running(broken)
        untrusted = {name: cases for name, cases in broken.items() if name not in of_runs}
        self.used_text |= bool(untrusted)
        of_text = [self._by_text(name, cases) for name, cases in (self._unrun | untrusted).items()]
        still_passing = names.by_function(self.on_new_code.passed if self.on_new_code else [])
        kept = [
            self._kept(function, cases)
            for function, cases in still_passing.items()
            if function not in broken and function not in self._unrun
        ]
        every = [*of_runs.values(), *of_text, *kept]
        return [each for each in every if self._past.concerns(each.function)]

    def _old_tests_on_new_code(self) -> Report | None:
        first = self._past.old_tests_on_new_code()
        if not first or not (first.ran or first.unloaded_files or first.skipped):
            return None
        newly_failing = [test for test in first.failed if test not in self._today.failed]
        ill_fitting = [test for test in newly_failing if self._may_only_need_fitting(first, test)]
        if not ill_fitting:
            return first
        files = self._change.old.files_of(ill_fitting)
        second = self._past.trials.old_tests_fitted(files)
        if not second:
            return first
        self._fitted = files or set(self._change.test_paths)
        for name in set(first.unloaded_files) & set(ill_fitting):
            del first.failed[name]
            first.unloaded_files.remove(name)
        return first.joined(second)

    def _may_only_need_fitting(self, report: Report, test: str) -> bool:
        if test in report.unloaded_files:
            return True
        if not self._change.renames.pairs:
            return False
        return self._used_old_name(test) or self._lacks_removed_name(report, test)

    def _broken(self) -> Cases:
        """The old cases that fail on the new code, though today's report has no such failure."""
        report = self.on_new_code or Report()
        failing = [test for test in report.failed if test in report.ran]
        hidden = [test for test in failing if not self._fails_today(test)]
        return {
            function: cases
            for function, cases in names.by_function(hidden).items()
            if self._past.concerns(function)
        }

    def _fails_today(self, case: str) -> bool:
        has_made_up_name = not self._today.has(case) and not self._change.has_edited(case)
        return case in self._today.failed or (
            has_made_up_name and names.function_of(case) in self._failing_today
        )

    def _by_running(self, broken: Cases) -> dict[str, Judged]:
        """Only for the functions whose runs can be trusted."""
        report = self.on_new_code
        if not report or not broken:
            return {}
        before = self._past.results(self._change.old.files_of(broken))
        if not before:
            return {}
        hindered = self._hindered_by_confinement(broken, report)
        fair = {name: cases for name, cases in broken.items() if name not in hindered}
        failing = {
            function
            for function, cases in fair.items()
            if any(has_failed(before, case, self._change) for case in cases)
        }
        once_passing = {name: cases for name, cases in fair.items() if name not in failing}
        expectations = Expectations(
            self._change, self.fates, self._from_start, report, once_passing
        )
        judged = {}
        for function, cases in fair.items():
            lacks_removed = all(self._lacks_removed_name(report, case) for case in cases)
            compared = Compared(
                fate=self.fates.of(function, cases),
                was_failing=function in failing,
                passes_on_new_code=False,
                uses_removed=lacks_removed and not self.fates.is_silenced(function),
                has_new_expectation=function not in failing and expectations.are_new(function),
            )
            old_check = expectations.broken_check(function, cases[0])
            verdict = verdicts.verdict(compared)
            judged[function] = Judged(
                function, compared.fate, verdict, old_check, report.gist(cases[0])
            )
        return self._confirmed(judged, broken)

    def _hindered_by_confinement(self, broken: Cases, report: Report) -> set[str]:
        """A test may be about a refused connection, so the start's copy must show the same."""
        suspects = [name for name, cases in broken.items() if _is_confined(report, cases)]
        copied = (
            self._from_start.old_tests_on_old_code(self._change.old.files_of(suspects)) or Report()
        )
        return {name for name in suspects if not any(map(copied.has_passed, broken[name]))}

    def _confirmed(self, judged: dict[str, Judged], broken: Cases) -> dict[str, Judged]:
        """Nobody is blamed for a flake, nor for what a scratch copy does to a test."""
        doubted = [name for name, each in judged.items() if each.verdict in DOUBTS]
        files = self._change.old.files_of(doubted)
        steady = self._steady(doubted, broken, files)
        for function in set(doubted) - steady:
            judged[function] = self._kept(function, broken[function])
        untrusted = self._failing_in_a_copy(set(judged))
        untrusted |= {name for name in steady if self._past.distrusts(broken[name], files)}
        return {name: each for name, each in judged.items() if name not in untrusted}

    def _failing_in_a_copy(self, functions: set[str]) -> set[str]:
        """Those whose present versions pass only on the real tree."""
        fates = self.fates
        present = {
            name: [name] if name in fates.running else fates.successors(name, "")
            for name in functions
        }
        files = self._change.new.files_of(each for found in present.values() for each in found)
        control = self._from_start.control(files) or Report()
        failing = names.by_function(control.failed.keys() - self._today.failed.keys()).keys()
        return {name for name in functions if not failing.isdisjoint(present[name])}

    def _steady(self, doubted: list[str], broken: Cases, files: Files) -> set[str]:
        """Those that fail a second time."""
        again = self._past.trials.old_tests_on_new_code(files) if doubted else None
        return {
            function
            for function in doubted
            if not again or not all(map(again.has_passed, broken[function]))
        }

    def _kept(self, function: str, cases: list[str]) -> Judged:
        """Its old version passes, though perhaps only once it was fitted to the new code."""
        fate = self.fates.of(function, cases)
        file = self._change.old.file_of(function) if self._fitted else None
        if file not in self._fitted:
            is_gone = fate is Fate.EDITED and self.fates.has_only_unrelated_successors(function)
            return Judged(function, Fate.GONE if is_gone else fate, Verdict.KEPT)
        if fate in (Fate.GONE, Fate.SKIPPED):
            before = self._past.results(self._fitted)
            if before and has_failed(before, cases[0], self._change):
                return Judged(function, fate, Verdict.CHANGED_WHILE_FAILING)
        is_adapted = fate is Fate.EDITED and self._used_old_name(function)
        return Judged(function, fate, Verdict.ADAPTED if is_adapted else Verdict.KEPT)

    def _by_text(self, function: str, cases: list[str]) -> Judged:
        old = self._change.old.find(function)
        text = old.text if old else names.titles(function)[-1].rpartition(".")[-1]
        compared = Compared(
            fate=self.fates.of(function, cases),
            was_failing=any(map(self._was_failing_and_is_not, cases)),
            passes_on_new_code=None,
            uses_removed=self._change.renames.uses_removed(text),
            has_only_new_support=self._has_only_new_support(function),
        )
        old_check = next(iter(checks.assertions(old)), "") if old else ""
        return Judged(function, compared.fate, verdicts.verdict(compared), old_check)

    def _was_failing_and_is_not(self, case: str) -> bool:
        return case not in self._today.failed and self._past.probably_failed(case)

    def _has_only_new_support(self, function: str) -> bool:
        change = self._change
        if change.code_paths:
            return False
        return self._has_new_support or change.old.file_of(function) in change.test_paths

    def _lacks_removed_name(self, report: Report, case: str) -> bool:
        old = self._change.old
        found = old.find(case)
        files = filter(None, [old.file_of(case), found.path if found else None])
        text = "\n".join(map(old.text_of, files))
        return self._change.renames.explain(report.messages.get(case, ""), text)

    def _used_old_name(self, function: str) -> bool:
        old = self._change.old.find(function)
        return old is not None and self._change.renames.forward(old.text) != old.text

    @cached_property
    def _has_new_support(self) -> bool:
        return not all(map(self._change.has_tests, self._change.test_paths))

    @cached_property
    def _failing_today(self) -> Cases:
        return names.by_function(self._today.failed)


def _is_confined(report: Report, cases: list[str]) -> bool:
    return any(shows_confinement(report, case) for case in cases)
