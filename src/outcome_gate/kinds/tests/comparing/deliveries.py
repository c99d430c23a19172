"""The tests that fail on the old code and pass on the new, and so show that work was delivered."""

from __future__ import annotations

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing.comparison import Comparison
from outcome_gate.kinds.tests.comparing.pasts import Start, has_failed
from outcome_gate.kinds.tests.comparing.trials import shows_confinement
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report


def written(start: Start, comparison: Comparison, today: Report) -> list[str]:
    """Of the functions that are new or edited, or that have new cases."""
    change = start.change
    before = comparison.on_new_code
    unseen = [case for case in today.passed if before and not before.has_passed(case)]
    candidates = {*comparison.fates.written, *names.by_function(unseen)}
    passing = sorted(candidates - names.by_function(today.failed).keys())
    on_old_code = start.trials.new_tests(change.new.files_of(passing)) or Report()
    confined = [case for case in on_old_code.failed if shows_confinement(on_old_code, case)]
    ran = names.by_function(on_old_code.ran).keys() - names.by_function(confined).keys()
    failed = names.by_function(on_old_code.failed)

    def fails_on_old_code(function: str) -> bool:
        if function in ran:
            return function in failed
        # It could not be run there, but it cannot pass without a name that is new.
        test = change.new.find(function)
        return test is not None and change.renames.uses_added(test.text)

    return list(filter(fails_on_old_code, passing))


def mended(start: Start, history: History, today: Report, may_run_suite: bool) -> list[str]:
    """Of the functions that failed at the start."""
    if history.at_start:
        before = history.at_start.as_report()
    elif may_run_suite and (copied := start.trials.start(None)):
        before = copied
        history.remember_start(copied)
    else:
        return []
    cases = [case for case in today.passed if has_failed(before, case, start.change)]
    cases = [
        case for case in cases if today.has_passed(case) and not shows_confinement(before, case)
    ]
    if cases and (not history.at_start or history.at_start.was_confined):
        control = start.trials.control(start.change.new.files_of(cases)) or Report()
        cases = list(filter(control.has_passed, cases))
    return list(names.by_function(cases))
