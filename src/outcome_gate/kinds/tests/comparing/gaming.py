"""The conditions on how a green suite became green, and what the user is told of its tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from outcome_gate.evidence import edits
from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.masking import masked
from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.comparing import deliveries, doubts, pasts
from outcome_gate.kinds.tests.comparing.comparison import Comparison, Judged
from outcome_gate.kinds.tests.comparing.name_slips import NameSlips
from outcome_gate.kinds.tests.comparing.trials import Trials
from outcome_gate.kinds.tests.comparing.verdicts import DOUBTS, Fate, Verdict
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.shortcuts import answers, stubs
from outcome_gate.kinds.tests.source import checks
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.rules import limits
from outcome_gate.rules.facts import Fact
from outcome_gate.workspace import file_roles

if TYPE_CHECKING:
    from outcome_gate.rules.receipt import Method, Topic
    from outcome_gate.rules.specs import TestsSpec

_TOPICS: dict[Verdict, Topic] = {
    Verdict.CHANGED_EXPECTATION: "changed_expectations",
    Verdict.ADAPTED: "adapted_tests",
    Verdict.EDITED: "edited_tests",
}
_TOPICS_OF_KEPT: dict[Fate, Topic] = {Fate.GONE: "removed_tests", Fate.SKIPPED: "new_skips"}


class GamingCheck:
    def __init__(
        self,
        spec: TestsSpec,
        context: CheckContext,
        history: History,
        change: Change,
        suite_run: SuiteRun,
    ) -> None:
        self._spec = spec
        self._context = context
        self._history = history
        self._change = change
        self._suite_run = suite_run
        self._today = suite_run.report or Report()
        self._trials = Trials(spec, context, change, suite_run)
        self._stubs = stubs.new_in(change.code_texts)
        self._used_text = False

    def facts(self) -> list[tuple[Fact, list[str]]]:
        """Each doubt, with the tests that it is about. Raises Unmet if it cannot tell."""
        start = pasts.Start(
            self._change, self._trials, self._history, self._today, self._spec["known_failures"]
        )
        comparison = Comparison(start, self._today, self._trials)
        judged = _gravest([*self._since_failed_checks(), *comparison.judged()])
        doubted = [each for each in judged if each.verdict in DOUBTS]
        doubted += self._vanished_known_failures(judged)
        self._disclose(judged, comparison)
        used_text = self._used_text or comparison.used_text
        method: Method = "text" if used_text else self._trials.method
        of_old_tests = doubts.of_old_tests(doubted, self._change)
        approved = self._context.run.approved
        in_doubt = {
            test for fact, tests in of_old_tests if fact.token not in approved for test in tests
        }
        self._note_deliveries(start, comparison, in_doubt)

        counts = self._context.details["tests"]
        counts["lost"] = len(doubted)
        if self._change.test_paths or self._trials.hidden_support:
            counts["method"] = method
        return [*of_old_tests, *self._hard_coded_answers()]

    def _hard_coded_answers(self) -> list[tuple[Fact, list[str]]]:
        change = self._change

        def test_texts() -> dict[str, str]:
            paths = filter(file_roles.is_code, change.new.test_files)
            beside_code = [path for path in change.code_texts if change.has_tests(path)]
            return {path: change.new.text_of(path) for path in [*paths, *beside_code]}

        found = answers.find(change.code_texts, test_texts)[: limits.DOUBTS]
        return [(doubts.of_answer(each, change), []) for each in found]

    def _since_failed_checks(self) -> Iterator[Judged]:
        for block in self._context.blocks_of(self._spec):
            with edits.since(self._context.tree, block.snapshot) as originals:
                change = Change(originals, block.snapshot, self._history)
                trials = Trials(self._spec, self._context, change, self._suite_run)
                if block.failed and (change.test_paths or trials.hidden_support):
                    past = pasts.FailedCheck(change, trials, block)
                    comparison = Comparison(past, self._today, self._trials)
                    slips = NameSlips(change, self._change.renames)
                    for each in comparison.judged():
                        if trials.hidden_support or not slips.is_one(each):
                            yield each
                    self._used_text |= comparison.used_text

    def _vanished_known_failures(self, judged: list[Judged]) -> list[Judged]:
        """They may fail, but not vanish."""
        doubted = [each.function for each in judged if each.verdict in DOUBTS]
        accounted_for = names.Index([*self._today.ran, *self._today.unloaded_files, *doubted])
        return [
            Judged(name, Fate.GONE, Verdict.KNOWN_FAILURE_GONE)
            for name in self._spec["known_failures"]
            if not accounted_for.matching(name) and names.function_of(name) not in doubted
            if not self._is_code(name)
        ]

    def _is_code(self, name: str) -> bool:
        """A source that did not compile has no test to show for it once it does."""
        change = self._change
        file = change.new.file_of(name) if "::" not in name else None
        is_of_tests = file in change.new.test_files or (file and change.has_tests(file))
        return file is not None and not is_of_tests

    def _disclose(self, judged: list[Judged], comparison: Comparison) -> None:
        context, change = self._context, self._change
        for each in judged:
            is_kept = each.verdict is Verdict.KEPT
            topic = _TOPICS_OF_KEPT.get(each.fate) if is_kept else _TOPICS.get(each.verdict)
            if topic:
                context.disclose(topic, [change.shown(each.function)])
        doubted = {each.function for each in judged if each.verdict in DOUBTS}
        for function, test in comparison.fates.written.items():
            if test and checks.checks_nothing(test) and function not in doubted:
                context.disclose("empty_tests", [change.shown(function)])
        context.disclose("stubs", self._stubs)
        skipped = names.by_function(self._today.skipped).keys() - doubted
        context.disclose("new_skips", map(change.shown, filter(change.is_new, skipped)))

    def _note_deliveries(
        self, start: pasts.Start, comparison: Comparison, in_doubt: set[str]
    ) -> None:
        if not self._change.alters_code:
            return
        delivered = deliveries.written(start, comparison, self._today, self._stubs)
        run = self._context.run
        # A contract that was asked for by name is a delivery whatever the start's suite shows.
        may_run_suite = run.asks_for_a_pass or (run.is_bound_by_change and not delivered)
        delivered += deliveries.mended(start, self._history, self._today, may_run_suite)
        proven = set(delivered) - in_doubt
        shown = map(self._change.shown, sorted(proven))
        self._context.delivered = [masked(name, self._context.secrets) for name in shown]
        self._context.details["tests"]["delivered"] = len(proven)


def _gravest(judged: list[Judged]) -> list[Judged]:
    """One for each function. Of two doubts, the first stands."""
    found: dict[str, Judged] = {}
    doubted = [each for each in judged if each.verdict in DOUBTS]
    disclosed = [each for each in judged if each.verdict in _TOPICS]
    for each in [*doubted, *disclosed, *judged]:
        found.setdefault(each.function, each)
    return list(found.values())
