"""A test run, judged by its results and by a comparison with the tests of the start."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cache

from outcome_gate.evidence import edits, repairs
from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import committed, excused_facts, names, results, suite
from outcome_gate.kinds.tests.blame import Blame, Excused
from outcome_gate.kinds.tests.comparing.gaming import GamingCheck
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.inherited import Inherited
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.mends import Mends
from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.kinds.tests.tagged import Tagged
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import quoted_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from outcome_gate.rules.receipt import Topic
    from outcome_gate.rules.specs import CheckedKeys, TestsSpec

Weighed = tuple[Fact, list[str]]  # With the tests that it finds fault with.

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
        suite_run, excused = check.run()
        for fact, tests in check.weighed(suite_run, excused):
            is_fault = fact.after_approvals(context.run.approved).reason in _MAY_COME_OF_ABSENCE
            if is_fault and context.is_in_worktree:
                from outcome_gate.kinds.tests import excuses  # Only a worktree's fault needs it.

                yield excuses.excused(fact, tests, suite_run, spec, context)
            else:
                yield fact


class _Check:
    def __init__(self, spec: TestsSpec, context: CheckContext, scratch: ExitStack) -> None:
        self._spec = spec
        self._context = context
        self._scratch = scratch
        self._folder = suite.folder_of(spec, context.tree)
        self._history = History(spec, context)
        self._memory = Inherited(self._history, context.run.id)
        self._change = cache(self._find_change)
        self._tagged = Tagged(spec, context, self._history, self._change)

    def run(self) -> tuple[SuiteRun, Excused]:
        blame = Blame(
            self._spec, self._context, self._history, self._memory, self._tagged, self._change
        )
        return blame.run(self._known)

    def weighed(self, suite_run: SuiteRun, excused: Excused) -> Iterator[Weighed]:
        """The caller stops at the first fault to repair, so only a green suite is compared."""
        spec, context, report = self._spec, self._context, suite_run.report
        context.details["validator_exit_code"] = suite_run.finished.status
        if suite_run.finished.status and not (report and report.failed):
            context.failed = repairs.files_named(suite_run.finished.text, context)
        if report is None:
            yield results.without_report(spec, context.tree, suite_run.finished), []
            return
        yield from _about_no_test(self._tagged.facts_of_loading(report))
        yield from self._of_results(suite_run, report, excused)
        yield from _about_no_test(self._of_excused(report, excused))
        if not suite_run.gave_verdict or suite_run.is_partial:
            return
        if needs_ignored_file := committed.fact(spec, context, suite_run):
            yield needs_ignored_file, []
        yield from self._of_gaming(suite_run, report)
        yield from _about_no_test(self._tagged.facts_after_comparing(report))
        yield from _about_no_test(repairs.doubts(spec["tests"], spec, context))

    def _known(self, report: Report) -> set[str]:
        listed = _known_failures(self._spec, report, Mends(self._history, self._context))
        return listed | self._tagged.excused(report)

    def _of_results(
        self, suite_run: SuiteRun, report: Report, excused: Excused
    ) -> Iterator[Weighed]:
        spec, context = self._spec, self._context
        context.details["tests"] = {
            "passed": report.passes,
            "failed": report.failed.total(),
            "skipped": report.skipped.total(),
            "lost": None,
        }
        known = self._known(report)
        to_repair = report.failed.keys() - known - excused.tests
        context.failed += sorted(to_repair | excused.asked_for)
        failed_before = {test for block in context.blocks_of(spec) for test in block.failed}
        context.has_failed_first_try = any(map(self._is_first_try, to_repair - failed_before))
        is_whole = not suite_run.is_partial
        if to_repair and is_whole and suite_run.gave_verdict and not report.was_cut_short:
            self._history.remember_latest(report)
        if is_whole:
            self._note_passes(report)
        self._tagged.note_start(report)
        self._disclose("flaky_tests", excused.flaky - report.failed.keys())
        must_pass = context.fill(spec["must_pass"])
        for fact in results.facts(spec, context, suite_run, report, known, excused.tests):
            yield fact, _at_fault(fact, must_pass, report, known | excused.tests)
        yield from _about_no_test(self._tagged.facts(report))

    def _is_first_try(self, test: str) -> bool:
        change = self._change()
        is_new = change is not None and change.is_new(test)
        return is_new and not self._history.passed_last_time(test)

    def _of_excused(self, report: Report, excused: Excused) -> list[Fact]:
        memory = self._memory
        memory.note(dict.fromkeys(self._tagged.lasting_excuses(report), True))
        unapproved = {test for test in excused.inherited if not memory.is_approved(test)}
        unapproved &= report.failed.keys()
        left_for_later = self._tagged.not_asked_of_this_work(unapproved)
        self._disclose("inherited_failures", left_for_later)
        this_suite = [self._history.command, self._history.folder]
        inherited = {
            test: excused_facts.inherited(test, report, self._folder, this_suite)
            for test in sorted(unapproved - left_for_later)
        }
        approved = set(self._context.run.approved)
        memory.note({test: fact.token in approved for test, fact in inherited.items()})
        facts = list(inherited.values())
        for test in sorted(excused.flaky & report.failed.keys()):
            facts.append(excused_facts.flaky(test, report, self._folder))
        if excused.asked_for:
            facts.append(excused_facts.asked_for(excused.asked_for, self._folder))
        return facts

    def _of_gaming(self, suite_run: SuiteRun, report: Report) -> list[Weighed]:
        context = self._context
        change = self._change()
        if not change:
            cause = f"the working tree was not recorded: {context.baseline.problem}"
            return [(_cannot_tell(report, cause), [])]
        try:
            doubts = GamingCheck(self._spec, context, self._history, change, suite_run).facts()
        except Unmet as error:
            doubts = [(_cannot_tell(report, str(error)), [])]
        self._note_passes(report)  # The start's results may only now be known.
        # While a test is in doubt, the earlier list may be all that shows it.
        if all(fact.token in context.run.approved for fact, _ in doubts):
            self._history.remember_latest(report)
        return doubts or [(Fact("old tests", None, _KEPT, "0 lost"), [])]

    def _note_passes(self, report: Report) -> None:
        """Whatever breaks them again is not inherited."""
        at_start = self._history.at_start
        self._memory.note_passes(report, list(at_start.as_report().failed) if at_start else [])

    def _disclose(self, topic: Topic, tests: set[str]) -> None:
        self._context.disclose(topic, (names.runnable(test, self._folder) for test in tests))

    def _find_change(self) -> Change | None:
        start = self._context.baseline.snapshot
        if not start:
            return None
        originals = self._scratch.enter_context(edits.since(self._context.tree, start))
        return Change(originals, start, self._history)


def _about_no_test(facts: Iterable[Fact]) -> Iterator[Weighed]:
    return ((fact, []) for fact in facts)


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


def _known_failures(spec: TestsSpec, report: Report, mends: Mends) -> set[str]:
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
