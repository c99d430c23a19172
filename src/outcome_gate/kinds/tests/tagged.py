"""What `[passes: TEST]` and `[fails: TEST]` ask of a suite's report."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import names, results, suite
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.source import checks, renames
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.rules import tags
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason
from outcome_gate.rules.tags import Word

if TYPE_CHECKING:
    from outcome_gate.rules.specs import TestsSpec

_SLIP = r"NameError|UnboundLocalError|ReferenceError|SyntaxError|.*fixture '\w+' not found"


class Tagged:
    def __init__(
        self,
        spec: TestsSpec,
        context: CheckContext,
        history: History,
        change: Callable[[], Change | None],
    ) -> None:
        self._spec = spec
        self._context = context
        self._history = history
        self._change = change
        self._tag = tags.of_name(spec.get("tag", ""))

    @property
    def may_fail(self) -> list[str]:
        """The tests that tags name so. The agent's count only for a task with such a tag."""
        run = self._context.run
        works = set(run.asked_for_by or [])

        def counts_here(other: Run) -> bool:
            is_of_same_task = not works.isdisjoint(other.asked_for_by or [])
            return run.asks_for_a_failure or is_of_same_task or not other.is_agents_choice

        failing = [each for each in (run, *self._context.related) if each.asks_for_a_failure]
        return self._values(filter(counts_here, failing))

    def not_asked_of_this_work(self, inherited: set[str]) -> set[str]:
        """The user's tag says what was asked for. The agent's may only leave a test to a task."""
        if self._tag and not self._context.run.is_agents_choice:
            return inherited
        return set(filter(names.matcher(self._promised_by_others), inherited))

    def must_pass(self, report: Report) -> list[str]:
        return self._named(report) if self._tag and self._tag.word is Word.PASSES else []

    def excused(self, report: Report) -> set[str]:
        failing = names.Index([test for test in report.failed if test in report.ran])
        named = {test for name in self.may_fail for test in failing.matching(name)}
        return set(filter(self._is_new, named)) - set(self.must_pass(report))

    def lasting_excuses(self, report: Report) -> list[str]:
        """The user's tag excuses its test until that has been seen passing."""
        is_users = self._context.run.asks_for_a_failure and not self._context.run.is_agents_choice
        return sorted(self.excused(report) & set(self._named(report))) if is_users else []

    def note_start(self, report: Report) -> None:
        named = self.must_pass(report)
        at_start = self._history.at_start
        if named and at_start:
            self._context.was_met_before = all(map(at_start.as_report().has_passed, named))

    def facts_of_loading(self, report: Report) -> Iterator[Fact]:
        """Test-first work needs other advice than to mend the code."""
        change = self._change() if self._context.run.asks_for_a_failure else None
        if not change or change.alters_code:
            return
        for file in report.unloaded_files:
            is_written = change.new.file_of(file) in change.test_paths
            if is_written and renames.complains_of_a_name(report.messages[file]):
                fix = "Import inside the test what does not exist yet"
                seen = f"{change.shown(file)} does not load. {fix}: {report.gist(file)}"
                yield Fact("fails", Reason.REQUIRED_TEST, f"{self._test} runs, and fails", seen)

    def facts(self, report: Report) -> Iterator[Fact]:
        if not self._tag:
            return
        named = self._named(report)
        self._context.details["tests"]["tagged"] = len(named)
        if not named and self._is_in_another_suite():
            return
        if self._tag.word is Word.PASSES:
            yield results.passes(self._tag.value, named, report)
        elif not self._passes_by_now(report):
            yield self._fails(self._tag.value, named, report)

    def facts_after_comparing(self, report: Report) -> Iterator[Fact]:
        """A test that was mended before its task was ticked off must not be broken again."""
        if self._tag and self._passes_by_now(report):
            name = self._tag.value
            if _among(self._context.delivered, [self._test]):
                seen = "it fails on the old code, but the code has been mended since"
                fact = Fact("fails", Reason.ALREADY_MENDED, f"{name} is new, and fails", seen)
                yield fact.approvable(name)
            else:
                yield self._fails(name, self._named(report), report)
        self._credit(report)

    def _passes_by_now(self, report: Report) -> bool:
        named = self._named(report)
        is_about_failing = self._tag is not None and self._tag.word is Word.FAILS
        return is_about_failing and bool(named) and all(map(report.has_passed, named))

    def _credit(self, report: Report) -> None:
        """A tag's run is credited with its own test, and no other run is."""
        context = self._context
        if self._tag and self._tag.word is Word.FAILS:
            failing = sorted(self.excused(report) & set(self._named(report)))
            context.failed += failing
            functions = names.by_function(failing)
            folder = suite.folder_of(self._spec, context.tree)
            context.delivered = [names.runnable(name, folder) for name in functions]
        elif self._tag:
            context.delivered = _among(context.delivered, [self._test])
        else:
            promised = _among(context.delivered, self._promised_by_others)
            context.delivered = sorted(set(context.delivered) - set(promised))

    @property
    def _promised_by_others(self) -> list[str]:
        return self._values(run for run in self._context.related if run.asks_for_a_pass)

    @property
    def _test(self) -> str:
        return next(iter(self._values([self._context.run])), "")

    def _values(self, runs: Iterable[Run]) -> list[str]:
        """A tag may name its test from the project's root, and the report does from `dir`."""
        folder = os.path.join(self._spec.get("dir", ""), "")
        named = (tags.of_name(run.contract) for run in runs)
        return [tag.value.removeprefix(folder) for tag in named if tag]

    def _fails(self, name: str, named: list[str], report: Report) -> Fact:
        failing = [test for test in named if test in report.failed and test in report.ran]
        if not named:
            seen = "no test has that name"
        elif not failing:
            seen = "it passes, or is skipped"
        elif all(re.match(_SLIP, report.gist(test)) for test in failing):
            seen = f"it fails only for a slip in its own text: {report.gist(failing[0])}"
        elif all(map(self._only_gives_up, failing)):
            seen = "it fails whatever the code does. Have it check the code"
        elif not self.excused(report).issuperset(failing):
            seen = "it fails, but it is not new"
        else:
            return Fact("fails", None, f"{name} is new, and fails", report.gist(failing[0]))
        return Fact("fails", Reason.REQUIRED_TEST, f"{name} is new, and fails", seen)

    def _only_gives_up(self, test: str) -> bool:
        change = self._change()
        declared = change.new.find(test) if change else None
        return declared is not None and checks.only_gives_up(declared)

    def _named(self, report: Report) -> list[str]:
        every = names.Index([*report.ran, *report.skipped])
        return every.matching(self._test) if self._tag else []

    def _is_new(self, test: str) -> bool:
        """A new case of an old function is a new test too."""
        change = self._change()
        if not change:
            return False
        nearest = self._history.nearest
        is_unlisted_case = names.is_case(test) and nearest is not None and test not in nearest.ran
        return change.is_new(test) or (is_unlisted_case and change.has_edited(test))

    def _is_in_another_suite(self) -> bool:
        earlier = (finding.details.get("tests") for finding in self._context.findings.values())
        was_found = any(counts and counts.get("tagged") for counts in earlier)
        return was_found or not self._spec.get("is_last_suite")


def _among(functions: list[str], wanted: list[str]) -> list[str]:
    """A tag may name one case of a function."""
    index = names.Index(functions)
    whole_functions = [*wanted, *(name.partition("[")[0] for name in wanted)]
    return sorted({function for name in whole_functions for function in index.matching(name)})
