"""Sorts a red suite's failures: inherited, asked for, flaky, or the agent's to repair."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.suite_lock import SuiteLock
from outcome_gate.kinds.tests import names, sharing, suite
from outcome_gate.kinds.tests.comparing.trials import Trials, shows_confinement
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.inherited import Inherited
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners.base import Trial
from outcome_gate.kinds.tests.source import renames
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.kinds.tests.tagged import Tagged
from outcome_gate.rules import limits
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import clip, first_few

if TYPE_CHECKING:
    from outcome_gate.rules.specs import TestsSpec

_ROUNDS = 2  # A run may stop at one failure, and so hide the next.
_TIME_MARGIN = 1.5
_SHOWN_TESTS = 10
_GIST_CHARACTERS = 200


class Blame:
    def __init__(
        self,
        spec: TestsSpec,
        context: CheckContext,
        history: History,
        change: Callable[[], Change | None],
        tagged: Tagged,
    ) -> None:
        """`change` gives None if the start is unknown."""
        self._spec = spec
        self._context = context
        self._history = history
        self._change = change
        self._tagged = tagged
        self._memory = Inherited(history, context.run.id)
        self.inherited: set[str] = set()
        self.asked_for: set[str] = set()
        self.flaky: set[str] = set()

    @property
    def not_the_agents(self) -> set[str]:
        return self.inherited | self.asked_for | self.flaky

    def settle(self, first: SuiteRun, known: set[str]) -> SuiteRun:
        """Returns the whole run that the verdict rests on. `known` failures are excused."""
        latest = first
        for _ in range(_ROUNDS):
            failing = _failures(latest) - known - self.not_the_agents
            rest = failing - self._set_aside(failing, latest)
            retry = self._retry(rest, latest)
            if retry and retry.report:
                self.flaky |= set(filter(retry.report.has_passed, rest))
            if self.asked_for or rest - self.flaky:
                return latest
            if retry and not retry.can_be_narrowed:  # That was a whole run.
                latest = retry
                continue
            # A failure that the runner was not told of may have kept it from other tests.
            is_complete = latest.tolerates(failing) or not latest.status_excuses_known_failures
            if (is_complete and not rest) or not self._has_time_for(latest):
                return latest
            latest = self.run_whole()
        return latest

    def run_whole(self) -> SuiteRun:
        tolerated = [*self._spec["known_failures"], *self._tagged.may_fail, *sorted(self.flaky)]
        if self._context.run.forgives_the_start:
            tolerated += self._memory.tests
        return sharing.run({**self._spec, "known_failures": tolerated}, self._context)

    def facts(self, report: Report) -> Iterator[Fact]:
        """For the failures that are not the agent's."""
        self.note_passes(report)
        self._context.disclose("flaky_tests", map(self._shown, self.flaky - report.failed.keys()))
        self._memory.note(dict.fromkeys(self._tagged.lasting_excuses(report), True))
        # A tag says what was asked for, so no other old failure can be that.
        in_doubt = set() if self._context.run.tag else self.inherited
        unapproved = [test for test in in_doubt if not self._memory.is_approved(test)]
        inherited = {test: self._inherited(test, report) for test in sorted(unapproved)}
        approved = self._context.run.approved
        self._memory.note({test: fact.token in approved for test, fact in inherited.items()})
        yield from (fact for test, fact in inherited.items() if test in report.failed)
        for test in sorted(self.flaky & report.failed.keys()):
            cause = "is flaky, or depends on other tests: on the same tree it passed once"
            seen = f"{self._shown(test)} {cause}. In the whole suite: {_gist(report, test)}"
            yield Fact("flakes", Reason.FLAKY_TEST, "one whole green run", seen).approvable(test)
        if self.asked_for:
            tests = first_few(sorted(map(self._shown, self.asked_for)), _SHOWN_TESTS)
            seen = f"only tests were changed, and only new ones fail: {tests}"
            yield Fact("new tests", Reason.NEW_TESTS_FAIL, "code that passes them", seen)

    def note_passes(self, report: Report) -> None:
        """Whatever breaks them again is not inherited."""
        at_start = self._history.at_start
        self._memory.note_passes(report, list(at_start.as_report().failed) if at_start else [])

    def _set_aside(self, failing: set[str], latest: SuiteRun) -> set[str]:
        """A contract that a prompt or a task bound by its name demands a green suite."""
        change = self._change() if failing and self._context.run.forgives_the_start else None
        if not change:
            return set()
        report = latest.report or Report()
        forgivable = failing - set(self._tagged.must_pass(report))
        self.inherited |= self._failing_at_start(forgivable, latest, change)
        self._memory.note({test: self._memory.is_approved(test) for test in self.inherited})
        rest = failing - self.inherited
        may_be_asked_for = not change.alters_code and not self._context.run.tag
        if may_be_asked_for and all(_is_new(change, report, test) for test in rest):
            self.asked_for = rest
        return self.inherited | self.asked_for

    def _failing_at_start(self, failing: set[str], latest: SuiteRun, change: Change) -> set[str]:
        failing = {test for test in failing if not self._memory.was_mended(test)}
        approved = set(filter(self._memory.is_approved, failing))
        unknown = {test for test in failing - approved if not change.is_new(test)}
        known = self._history.at_start
        if not unknown or (known and not known.was_confined):
            return approved | (unknown & known.as_report().failed.keys() if known else set())
        trials = Trials(self._spec, self._context, change, latest)
        before = trials.start(change.old.files_of(unknown)) or Report()
        today = latest.report or Report()
        failed_before = unknown & before.failed.keys()
        # Confinement alone fails some tests, but then not in the way that they fail today.
        alike = {test for test in failed_before if before.gist(test) == today.gist(test)}
        suspect = {test for test in failed_before - alike if not shows_confinement(before, test)}
        control = trials.control(change.new.files_of(suspect)) or Report()
        return approved | alike | {t for t in suspect if control.gist(t) != before.gist(t)}

    def _retry(self, failing: set[str], latest: SuiteRun) -> SuiteRun | None:
        """Runs them once more, on the real tree."""
        tests = sorted(failing.intersection(latest.report.ran if latest.report else []))
        if not tests or not self._has_time_for(latest):
            return None
        change = self._change()
        files = change.new.files_of(tests) if change else None
        trial = Trial(files=sorted(files) if files else None, tests=tests)
        with SuiteLock(self._spec["tests"], self._spec, self._context) as lock:
            lock.take()
            return suite.run(self._spec, self._context, trial=trial)

    def _has_time_for(self, suite_run: SuiteRun) -> bool:
        needed = _TIME_MARGIN * suite_run.seconds + limits.AFTER_TRIAL_SECONDS
        return time.monotonic() + needed < self._context.deadline

    def _inherited(self, test: str, report: Report) -> Fact:
        seen = f"{self._shown(test)} fails, and also fails without this work: {_gist(report, test)}"
        fact = Fact("inherited failures", Reason.INHERITED_FAILURE, "a green suite", seen)
        return fact.approvable([self._history.command, self._history.folder, test])

    def _shown(self, test: str) -> str:
        return names.runnable(test, suite.folder_of(self._spec, self._context.tree))


def _failures(suite_run: SuiteRun) -> set[str]:
    return set(suite_run.report.failed if suite_run.report else [])


def _is_new(change: Change, report: Report, test: str) -> bool:
    """A file may fail to load because its new tests import what is still to be written."""
    if test not in report.unloaded_files:
        return change.is_new(test)
    has_new_tests = change.new.file_of(test) in {each.path for each in change.written_tests}
    return has_new_tests and renames.complains_of_a_name(report.messages[test])


def _gist(report: Report, test: str) -> str:
    return clip(report.gist(test), _GIST_CHARACTERS)
