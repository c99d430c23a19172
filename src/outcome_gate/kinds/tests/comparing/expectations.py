"""Whether today's tests expect something new where an old test broke, or merely expect less."""

from __future__ import annotations

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing.fates import Fates
from outcome_gate.kinds.tests.comparing.trials import Trials
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source import checks, renames
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.source.declared import Declared


class Expectations:
    def __init__(
        self,
        change: Change,
        fates: Fates,
        trials: Trials,
        on_new_code: Report,
        broken: dict[str, list[str]],
    ) -> None:
        """`broken` has the cases of each old function that the new code fails."""
        self._change = change
        self._on_new_code = on_new_code
        self._broken = broken
        self._old_cases = names.by_function(on_new_code.ran)
        self._successors = {
            function: fates.successors(function, self.broken_check(function, cases[0]))
            for function, cases in broken.items()
        }
        wanted = [each for found in self._successors.values() for each in found]
        files = change.new.files_of([*wanted, *fates.written]) if wanted else set()
        self._on_old_code = trials.new_tests_on_old_code(files) or Report()
        if not names.by_function(self._on_old_code.ran).keys() >= set(wanted):
            self._on_old_code = trials.fitting_tests_on_old_code(files) or self._on_old_code
        self._ran_on_old_code = names.by_function(self._on_old_code.ran)

    def are_new(self, function: str) -> bool:
        left = self._broken[function]
        surviving = list(set(self._old_cases[function]) - set(left))
        for successor in self._successors[function]:
            new_cases = checks.Cases(self._failing_on_old_code(successor), surviving)
            left = [case for case in left if not self._takes_up(case, successor, new_cases)]
        return not left

    def broken_check(self, function: str, case: str) -> str:
        """The old statement at which the new code fails, if the trace shows it."""
        old = self._change.old.find(function)
        trace = self._on_new_code.traces.get(case, "")
        statement = checks.failing_statement(old, trace) if old else None
        return self._change.renames.forward(statement.text) if statement else ""

    def _failing_on_old_code(self, function: str) -> list[str]:
        """If it cannot be run there, its text alone decides."""
        if function not in self._ran_on_old_code:
            return [function]
        return list(filter(self._on_old_code.failed.__contains__, self._ran_on_old_code[function]))

    def _takes_up(self, case: str, successor: str, new_cases: checks.Cases) -> bool:
        is_itself = successor == names.function_of(case)
        if is_itself and not checks.is_numbered(case) and self._on_old_code.has(case):
            return case in self._on_old_code.failed and self._checks_as_closely(case, case)
        return any(self._checks_as_closely(case, each) for each in new_cases.following(case))

    def _checks_as_closely(self, old_case: str, new_case: str) -> bool:
        function = names.function_of(old_case)
        old = self._change.old.find(function)
        new = self._change.new.find(new_case)
        if not old or not new:
            return True
        before = [self._change.renames.forward(text) for text in _texts(old)]
        added = [text for text in _texts(new) if text not in before]
        removed = [text for text in before if text not in _texts(new)]
        broken = self.broken_check(function, old_case)
        was_run = names.function_of(new_case) in self._ran_on_old_code
        is_plain_to_read = broken in removed and checks.is_exact(broken)
        if not was_run and not is_plain_to_read:
            return checks.differ_only_in_values(removed, added) and _still_checks(new, added)
        if broken not in removed:
            return _still_checks(new, added)
        refuted = self._refuted(new, new_case)
        subjects = {broken, checks.with_its_body(before, broken)}
        return any(checks.takes_up(each, [*added, new.marks], refuted) for each in subjects)

    def _refuted(self, new: Declared, case: str) -> str | None:
        """Any new name or argument makes the old code fail, and that shows no expectation."""
        if renames.complains_of_a_call(self._on_old_code.messages.get(case, "")):
            return None
        statement = checks.failing_statement(new, self._on_old_code.traces.get(case, ""))
        return statement.text if statement else None


def _still_checks(new: Declared, added: list[str]) -> bool:
    return not checks.checks_nothing(new) and not any(map(checks.swallows_failure, added))


def _texts(test: Declared) -> list[str]:
    return [statement.text for statement in test.statements]
