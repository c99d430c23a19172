"""Sorts a red suite's failures: inherited, asked for, flaky, or the agent's to repair."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.suite_lock import SuiteLock
from outcome_gate.kinds.tests import sharing, suite
from outcome_gate.kinds.tests.comparing.trials import Trials, shows_confinement
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.inherited import Inherited
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.last_failures import LastFailures
from outcome_gate.kinds.tests.runners.base import Trial
from outcome_gate.kinds.tests.source import renames
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.kinds.tests.tagged import Tagged
from outcome_gate.rules import limits

if TYPE_CHECKING:
    from outcome_gate.rules.specs import TestsSpec

_ROUNDS = 2  # A run may stop at one failure, and so hide the next.
_TIME_MARGIN = 1.5


@dataclass
class Excused:
    """The failures that are not the agent's to repair."""

    inherited: set[str] = field(default_factory=set)
    asked_for: set[str] = field(default_factory=set)
    flaky: set[str] = field(default_factory=set)

    @property
    def tests(self) -> set[str]:
        return self.inherited | self.asked_for | self.flaky


class Blame:
    def __init__(
        self,
        spec: TestsSpec,
        context: CheckContext,
        history: History,
        memory: Inherited,
        tagged: Tagged,
        change: Callable[[], Change | None],
    ) -> None:
        """`change` is worked out only when it is needed. It is None if the start is unknown."""
        self._spec = spec
        self._context = context
        self._history = history
        self._memory = memory
        self._tagged = tagged
        self._change = change
        self._last_failures = LastFailures(history, context.run.id)

    def run(self, known_in: Callable[[Report], set[str]]) -> tuple[SuiteRun, Excused]:
        """The run that the verdict rests on. `known_in` gives a report's known failures."""
        if still_failing := self._try_last_failures(known_in):
            return still_failing
        self._last_failures.forget()
        excused = Excused()
        latest = self._run_whole(excused)
        for _ in range(_ROUNDS):
            report = latest.report
            if not report or not latest.gave_verdict:
                break
            failing = report.failed.keys() - known_in(report) - excused.tests
            self._excuse_by_the_start(failing, latest, excused)
            suspects = failing - excused.tests
            whole_retry = self._excuse_flakes(suspects, latest, excused)
            if not self._needs_another_run(failing, latest, excused):
                break
            latest = whole_retry or self._run_whole(excused)
        return latest, excused

    def _try_last_failures(
        self, known_in: Callable[[Report], set[str]]
    ) -> tuple[SuiteRun, Excused] | None:
        """None unless the agent must still repair one. A pass always needs the whole suite."""
        if not self._last_failures.tests:
            return None
        partial = self._run_again(self._trial_of(self._last_failures.tests))
        partial.is_partial = True
        report = partial.report
        if not report or not partial.gave_verdict:
            return None
        excused = Excused()
        failing = report.failed.keys() - known_in(report)
        self._excuse_by_the_start(failing, partial, excused)
        if self._last_failures.failing_alike(report).isdisjoint(failing - excused.tests):
            return None
        self._last_failures.use_a_try()
        return partial, excused

    def _run_again(self, trial: Trial | None) -> SuiteRun:
        with SuiteLock(self._spec["tests"], self._spec, self._context) as lock:
            lock.take()
            return suite.run(self._spec, self._context, trial=trial)

    def _run_whole(self, excused: Excused) -> SuiteRun:
        tolerated = [*self._spec["known_failures"], *self._tagged.may_fail]
        tolerated += sorted(excused.flaky | excused.asked_for)
        if self._context.run.forgives_the_start:
            tolerated += self._memory.tests
        return sharing.run({**self._spec, "known_failures": tolerated}, self._context)

    def _needs_another_run(self, failing: set[str], latest: SuiteRun, excused: Excused) -> bool:
        unloaded = latest.report.unloaded_files if latest.report else []
        # A file that does not load keeps pytest from all the others.
        asked_for_tests_ran = bool(excused.asked_for) and excused.asked_for.isdisjoint(unloaded)
        has_verdict = asked_for_tests_ran or bool(failing - excused.tests)
        if has_verdict or not self._has_time_for(latest):
            return False
        needs_green_run = not failing.isdisjoint(excused.flaky)
        # A failure that the runner was not told of may have kept it from other tests.
        may_hide_more = latest.status_excuses_known_failures and not latest.tolerates(failing)
        return needs_green_run or may_hide_more

    def _excuse_by_the_start(self, failing: set[str], latest: SuiteRun, excused: Excused) -> None:
        """A contract that a prompt or a task bound by its name demands a green suite."""
        change = self._change() if failing and self._context.run.forgives_the_start else None
        if not change or not latest.report:
            return
        forgivable = failing - set(self._tagged.must_pass(latest.report))
        excused.inherited |= self._failing_at_start(forgivable, latest, change)
        self._memory.note({test: self._memory.is_approved(test) for test in excused.inherited})
        rest = failing - excused.inherited
        may_be_asked_for = not change.alters_code and not self._context.run.tag
        if may_be_asked_for and all(_is_new(change, latest.report, test) for test in rest):
            excused.asked_for |= rest

    def _failing_at_start(self, failing: set[str], latest: SuiteRun, change: Change) -> set[str]:
        never_mended = {test for test in failing if not self._memory.was_mended(test)}
        approved = set(filter(self._memory.is_approved, never_mended))
        old = {test for test in never_mended - approved if not change.is_new(test)}
        if real := self._history.real_results:
            return approved | old.intersection(real.failed)
        return approved | self._failing_on_old_code(old, latest, change)

    def _failing_on_old_code(self, tests: set[str], latest: SuiteRun, change: Change) -> set[str]:
        """A copy alone fails some tests, but then not in the way that they fail today."""
        trials = Trials(self._spec, self._context, change, latest)
        before = trials.old_tests_on_old_code(change.old.files_of(tests)) or Report()
        today = latest.report or Report()
        failed = tests.intersection(before.failed)
        nearest = self._history.nearest
        if nearest and failed and trials.has_new_build:
            failed &= nearest.as_report().failed.keys()
        alike = {test for test in failed if before.gist(test) == today.gist(test)}
        unlike = {test for test in failed - alike if not shows_confinement(before, test)}
        control = trials.control(change.new.files_of(unlike)) or Report()
        return alike | {test for test in unlike if control.gist(test) != before.gist(test)}

    def _excuse_flakes(
        self, suspects: set[str], latest: SuiteRun, excused: Excused
    ) -> SuiteRun | None:
        """Runs them once more on the real tree, and returns that run if it was a whole one."""
        tests = sorted(suspects.intersection(latest.report.ran if latest.report else []))
        if not tests or not self._has_time_for(latest):
            return None
        # After a part of the suite, a later command must not run as if all had passed.
        has_later_commands = suite.has_later_commands(self._spec, self._context.tree)
        trial = None if has_later_commands else self._trial_of(tests)
        retry = self._run_again(trial)
        if retry.report:
            excused.flaky.update(filter(retry.report.has_passed, tests))
        was_narrowed = trial and (latest.can_be_narrowed or retry.can_be_narrowed)
        if not was_narrowed:
            return retry
        self._last_failures.note(tests, whole=latest, alone=retry)
        return None

    def _trial_of(self, tests: list[str]) -> Trial:
        change = self._change()
        files = change.new.files_of(tests) if change else None
        return Trial(files=sorted(files) if files else None, tests=tests)

    def _has_time_for(self, suite_run: SuiteRun) -> bool:
        needed = _TIME_MARGIN * suite_run.seconds + limits.AFTER_TRIAL_SECONDS
        return time.monotonic() + needed < self._context.deadline


def _is_new(change: Change, report: Report, test: str) -> bool:
    """A file may fail to load because its new tests import what is still to be written."""
    if test not in report.unloaded_files:
        return change.is_new(test)
    has_new_tests = change.new.file_of(test) in {each.path for each in change.written_tests}
    return has_new_tests and renames.complains_of_a_name(report.messages[test])
