"""A test run, judged by its JUnit reports and by the tests that the suite had at the start."""

from __future__ import annotations

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import keeping, names, results, sharing
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.mends import Mends
from outcome_gate.kinds.tests.runner import SuiteRun
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason, State
from outcome_gate.rules.text import quoted_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.specs import CheckedKeys, TestsSpec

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
    return f"{quoted_command(spec['tests'])} passes{required}, and {keeping.KEPT}"


def observe(spec: TestsSpec, context: CheckContext) -> Iterator[Fact]:
    suite_run = sharing.run(spec, context)
    context.details["validator_exit_code"] = suite_run.finished.status
    for fact, tests in _weighed(spec, context, suite_run):
        is_fault = fact.after_approvals(context.run.approved).reason in _MAY_COME_OF_ABSENCE
        if is_fault and context.is_in_worktree:
            from outcome_gate.kinds.tests import excuses  # Only a fault in a worktree needs it.

            yield excuses.excused(fact, tests, suite_run, spec, context)
        else:
            yield fact


def _weighed(
    spec: TestsSpec, context: CheckContext, suite_run: SuiteRun
) -> Iterator[tuple[Fact, list[str]]]:
    """Each fact, with the tests that it finds fault with."""
    report = suite_run.report
    if report is None:
        yield results.without_report(spec, suite_run.finished), []
        return
    context.details["tests"] = {
        "passed": report.passes,
        "failed": report.failed.total(),
        "skipped": report.skipped.total(),
        "lost": None,
    }
    history = History(spec, context)
    excused = _excused(spec, report, Mends(history, context))
    for fact in results.facts(spec, context, suite_run, report, excused):
        yield fact, _at_fault(fact, context.fill(spec["must_pass"]), report, excused)
    if not suite_run.gave_verdict:
        return
    kept, lost = keeping.none_lost(spec, context, history, report, suite_run.seconds)
    if kept.after_approvals(context.run.approved).state is State.VERIFIED:
        history.remember_latest(report)
    yield kept, lost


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
