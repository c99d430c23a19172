"""A test run, judged by its JUnit reports and by the tests that the suite had at the start."""

from __future__ import annotations

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import keeping, names, results, runner
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.mends import Mends
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import State
from outcome_gate.rules.text import quoted_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.specs import CheckedKeys, TestsSpec


def prepare(keys: CheckedKeys) -> TestsSpec:
    spec: TestsSpec = {"must_pass": [], "known_failures": []} | keys
    return spec


def promise(spec: TestsSpec) -> str:
    required = f", including {', '.join(spec['must_pass'])}" if spec["must_pass"] else ""
    return f"{quoted_command(spec['tests'])} passes{required}, and {keeping.KEPT}"


def observe(spec: TestsSpec, context: CheckContext) -> Iterator[Fact]:
    suite_run = runner.run(spec, context)
    report = suite_run.report
    context.details["validator_exit_code"] = suite_run.finished.status
    if report is None:
        yield results.without_report(spec, suite_run.finished)
        return
    context.details["tests"] = {
        "passed": report.passes,
        "failed": report.failed.total(),
        "skipped": report.skipped.total(),
        "lost": None,
    }
    history = History(spec, context)
    excused = _excused(spec, report, Mends(history, context))
    yield from results.facts(spec, context, suite_run, report, excused)
    if not suite_run.gave_verdict:
        return
    kept = keeping.none_lost(spec, context, history, report, suite_run.seconds)
    if kept.after_approvals(context.run.approved).state is State.VERIFIED:
        history.remember_latest(report)
    yield kept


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
