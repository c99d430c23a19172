"""Whether today's tests expect something new where an old test broke, or merely expect less."""

from __future__ import annotations

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing.fates import Fates
from outcome_gate.kinds.tests.comparing.trials import Trials
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source import checks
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
        self._fates = fates
        self._on_new_code = on_new_code
        self._broken = broken
        self._old_cases = names.by_function(on_new_code.ran)
        self._successors = {
            function: fates.successors(function, self.broken_check(function, cases[0]))
            for function, cases in broken.items()
        }
        wanted = [each for found in self._successors.values() for each in found]
        files = change.new.files_of([*wanted, *fates.written]) if wanted else set()
        self._on_old_code = trials.new_tests(files) or Report()
        self._ran_on_old_code = names.by_function(self._on_old_code.ran)

    def are_new(self, function: str) -> bool:
        return all(
            any(self._takes_up(case, successor) for successor in self._successors[function])
            for case in self._broken[function]
        )

    def broken_check(self, function: str, case: str) -> str:
        """The old statement at which the new code fails, if the trace shows it."""
        old = self._change.old.find(function)
        trace = self._on_new_code.traces.get(case, "")
        statement = checks.failing_statement(old, trace) if old else None
        return self._change.renames.forward(statement.text) if statement else ""

    def _takes_up(self, case: str, successor: str) -> bool:
        function = names.function_of(case)
        # If it cannot be run on the old code, its text alone decides.
        ran = self._ran_on_old_code.get(successor)
        failing = [each for each in ran if each in self._on_old_code.failed] if ran else [successor]
        surviving = [
            each for each in self._old_cases[function] if each not in self._broken[function]
        ]
        is_satisfied_too = self._on_old_code.has_passed(case) and not checks.is_numbered(case)
        if successor == function and is_satisfied_too:
            return False
        following = [each for each in failing if checks.follows(case, each, surviving)]
        return any(self._checks_as_closely(case, each) for each in following)

    def _checks_as_closely(self, old_case: str, new_case: str) -> bool:
        function = names.function_of(old_case)
        old = self._change.old.find(function)
        new = self._change.new.find(new_case)
        if not old or not new:
            return True
        before = {self._change.renames.forward(each.text) for each in old.statements}
        added = [each.text for each in new.statements if each.text not in before]
        broken = self.broken_check(function, old_case)
        if not broken or broken in _texts(new):
            return not checks.checks_nothing(new) and not any(map(checks.swallows_failure, added))
        failing = checks.failing_statement(new, self._on_old_code.traces.get(new_case, ""))
        return checks.takes_up(broken, [*added, new.marks], failing.text if failing else None)


def _texts(test: Declared) -> list[str]:
    return [statement.text for statement in test.statements]
