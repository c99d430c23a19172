"""The tests that fail on the old code and pass on the new, and so show that work was delivered."""

from __future__ import annotations

import re

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing.comparison import Comparison
from outcome_gate.kinds.tests.comparing.pasts import Start, has_failed
from outcome_gate.kinds.tests.comparing.trials import shows_confinement
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source import checks
from outcome_gate.workspace import file_roles


def written(start: Start, comparison: Comparison, today: Report, stubs: list[str]) -> list[str]:
    """Of the functions that are new or edited, or that have new cases."""
    stub_names = {re.split(r"::|\.", stub)[-1] for stub in stubs}
    change = start.change
    before = comparison.on_new_code
    unseen = [case for case in today.passed if before and not before.has_passed(case)]
    candidates = {*comparison.fates.written, *names.by_function(unseen)}
    passing = sorted(candidates - names.by_function(today.failed).keys())
    on_old_code = start.trials.new_tests_on_old_code(change.new.files_of(passing)) or Report()
    confined = [case for case in on_old_code.failed if shows_confinement(on_old_code, case)]
    ran = names.by_function(on_old_code.ran).keys() - names.by_function(confined).keys()
    failed = names.by_function(on_old_code.failed)

    def needs_new_name(function: str) -> bool:
        if test := change.new.find(function):
            return change.renames.uses_added(test.text)
        # It may be a whole program, as ctest runs.
        sources = filter(file_roles.is_code, change.test_paths)
        is_new = function in comparison.fates.written
        return is_new and any(
            change.renames.uses_added(change.new.text_of(each)) for each in sources
        )

    def shows_work(function: str) -> bool:
        test = change.new.find(function)
        new_names = change.renames.added_in(test.text) if test else frozenset()
        if test and new_names and (new_names <= stub_names or not checks.checks_behaviour(test)):
            return False  # It passes, or would pass, though the new function does nothing.
        return function in failed if function in ran else needs_new_name(function)

    return list(filter(shows_work, passing))


def mended(start: Start, history: History, today: Report, may_run_suite: bool) -> list[str]:
    """Of the functions that failed at the start."""
    if not history.at_start and may_run_suite:
        whole = start.trials.old_tests_on_old_code(None)
        if whole:
            history.remember_start(whole)
    if not history.at_start:
        return []
    change = start.change
    stored = history.at_start.as_report()
    cases = [case for case in today.passed if has_failed(stored, case, change)]
    cases = list(filter(today.has_passed, cases))
    files = change.new.files_of(cases)
    before = start.trials.old_tests_on_old_code(files)
    if before:
        # It may have failed only because a server was down, or may fail in any copy.
        control = start.trials.control(files) or Report()
        cases = [case for case in cases if has_failed(before, case, change)]
        cases = [
            case
            for case in cases
            if control.has_passed(case) or _is_for_real(history, before, case)
        ]
    return list(names.by_function(cases))


def _is_for_real(history: History, before: Report, case: str) -> bool:
    """No copy can run it, and the real tree failed it."""
    return history.real_results is not None and shows_confinement(before, case)
