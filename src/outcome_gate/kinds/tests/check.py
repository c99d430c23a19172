"""A test run, judged by its JUnit reports and by the tests that the suite had at the start."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cached_property

from outcome_gate.evidence import edits, repairs
from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import committed, names, results
from outcome_gate.kinds.tests.blame import Blame
from outcome_gate.kinds.tests.comparing.gaming import Scrutiny
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.mends import Mends
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.tagged import Tagged
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import quoted_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.specs import CheckedKeys, TestsSpec

_KEPT = "no test is weakened, skipped or removed to get there"
_MAY_COME_OF_ABSENCE = (
    Reason.TESTS_FAILED,
    Reason.NO_TESTS_RAN,
    Reason.REQUIRED_TEST,
    Reason.TESTS_LOST,
    Reason.NONZERO_EXIT,
    Reason.CANNOT_START,
)


def prepare(keys: CheckedKeys) -> TestsSpec:
    spec: TestsSpec = {"must_pass": [], "known_failures": []} | keys
    return spec


def promise(spec: TestsSpec) -> str:
    required = f", including {', '.join(spec['must_pass'])}" if spec["must_pass"] else ""
    return f"{quoted_command(spec['tests'])} passes{required}, and {_KEPT}"


def observe(spec: TestsSpec, context: CheckContext) -> Iterator[Fact]:
    with ExitStack() as scratch:
        check = _Check(spec, context, scratch)
        for fact, tests in check.weighed():
            is_fault = fact.after_approvals(context.run.approved).reason in _MAY_COME_OF_ABSENCE
            if is_fault and context.is_in_worktree:
                from outcome_gate.kinds.tests import excuses  # Only a worktree's fault needs it.

                yield excuses.excused(fact, tests, check.suite_run, spec, context)
            else:
                yield fact


class _Check:
    def __init__(self, spec: TestsSpec, context: CheckContext, scratch: ExitStack) -> None:
        self._spec = spec
        self._context = context
        self._scratch = scratch
        self._history = History(spec, context)
        self._tagged = Tagged(spec, context, self._history, lambda: self._change)
        self._blame = Blame(spec, context, self._history, lambda: self._change, self._tagged)
        self.suite_run = self._blame.run_whole()
        if self.suite_run.report and self.suite_run.gave_verdict:
            self.suite_run = self._blame.settle(self.suite_run, self._known(self.suite_run.report))

    def weighed(self) -> Iterator[tuple[Fact, list[str]]]:
        """Each fact, with the tests that it finds fault with."""
        spec, context, suite_run = self._spec, self._context, self.suite_run
        context.details["validator_exit_code"] = suite_run.finished.status
        report = suite_run.report
        if suite_run.finished.status and not (report and report.failed):
            context.failed = repairs.files_named(suite_run.finished.text, context)
        if report is None:
            yield results.without_report(spec, context.tree, suite_run.finished), []
            return
        yield from self._of_results(report)
        if not suite_run.gave_verdict:
            return
        if needs_ignored_file := committed.fact(spec, context, suite_run):
            yield needs_ignored_file, []
        doubts = self._of_gaming(report)
        self._tagged.credit(report)
        self._blame.note_passes(report)  # The start's results may only now be known.
        # While a test is in doubt, the earlier list may be all that shows it.
        if all(fact.token in context.run.approved for fact, _ in doubts if fact.reason):
            self._history.remember_latest(report)
        yield from doubts
        yield from ((fact, []) for fact in repairs.doubts(spec["tests"], spec, context))

    def _known(self, report: Report) -> set[str]:
        listed = _excused(self._spec, report, Mends(self._history, self._context))
        return listed | self._tagged.excused(report)

    def _of_results(self, report: Report) -> Iterator[tuple[Fact, list[str]]]:
        spec, context = self._spec, self._context
        context.details["tests"] = {
            "passed": report.passes,
            "failed": report.failed.total(),
            "skipped": report.skipped.total(),
            "lost": None,
        }
        known = self._known(report)
        set_aside = self._blame.not_the_agents
        to_repair = report.failed.keys() - known - set_aside
        context.failed += sorted(to_repair | self._blame.asked_for)
        if to_repair and self.suite_run.gave_verdict and not report.was_cut_short:
            self._history.remember_latest(report)
        self._tagged.note_start(report)
        of_others = list(self._blame.facts(report))
        for fact in results.facts(spec, context, self.suite_run, report, known, set_aside):
            yield fact, _at_fault(fact, context.fill(spec["must_pass"]), report, known | set_aside)
        yield from ((fact, []) for fact in [*self._tagged.facts(report), *of_others])

    def _of_gaming(self, report: Report) -> list[tuple[Fact, list[str]]]:
        if not self._change:
            cause = f"the working tree was not recorded: {self._context.baseline.problem}"
            return [(_cannot_tell(report, cause), [])]
        scrutiny = Scrutiny(self._spec, self._context, self._history, self._change, self.suite_run)
        try:
            return scrutiny.facts() or [(Fact("old tests", None, _KEPT, "0 lost"), [])]
        except Unmet as error:
            return [(_cannot_tell(report, str(error)), [])]

    @cached_property
    def _change(self) -> Change | None:
        start = self._context.baseline.snapshot
        if not start:
            return None
        originals = self._scratch.enter_context(edits.since(self._context.tree, start))
        return Change(originals, start, self._history)


def _cannot_tell(report: Report, cause: str) -> Fact:
    seen = f"the tests of the start cannot be listed, so a lost one would not show: {cause}"
    return Fact("old tests", Reason.NO_TEST_LIST, _KEPT, seen).approvable(sorted(report.ran))


def _at_fault(fact: Fact, must_pass: list[str], report: Report, excused: set[str]) -> list[str]:
    if fact.reason is Reason.TESTS_FAILED:
        return [test for test in report.failed if test not in excused]
    if fact.reason is Reason.NO_TESTS_RAN and not report.was_cut_short:
        return list(report.skipped)
    if fact.reason is Reason.REQUIRED_TEST:
        every = names.Index({**report.passed, **report.failed, **report.skipped})
        required = [test for name in must_pass for test in every.matching(name) or [name]]
        return [test for test in required if test not in report.passed]
    return []


def _excused(spec: TestsSpec, report: Report, mends: Mends) -> set[str]:
    """The known failures that fail, less those that have been seen passing."""
    if not spec["known_failures"]:
        return set()
    every = names.Index([*report.passed, *report.failed])
    known = {test for name in spec["known_failures"] for test in every.matching(name)}
    failing = known & report.failed.keys()
    mends.note_passing(known - failing)
    broken_again = mends.among(failing)
    mends.note_broken_again(broken_again)
    return failing - broken_again
