"""Which of a suite's faults in a worktree come of a git-ignored file that it lacks."""

from __future__ import annotations

from outcome_gate.evidence import absence
from outcome_gate.evidence.context import CheckContext
from outcome_gate.evidence.rebuild import Copy
from outcome_gate.kinds.tests import suite
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.rules.facts import Fact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.specs import TestsSpec


def excused(
    fact: Fact, tests: list[str], suite_run: SuiteRun, spec: TestsSpec, context: CheckContext
) -> Fact:
    """`tests` are those that the fact is about. With none, it is about the whole run."""
    messages = suite_run.report.messages if suite_run.report else {}
    texts = {test: messages.get(test, "") for test in tests}
    failures = absence.Failures(
        texts=texts or {absence.WHOLE_CHECK: suite_run.finished.text},
        command=suite.text_of(spec),
        seconds=suite_run.seconds,
        retry=lambda copy: _results_in(copy, suite_run, spec, context),
    )
    return absence.excused(fact, failures, context)


def _results_in(
    copy: Copy, first: SuiteRun, spec: TestsSpec, context: CheckContext
) -> dict[str, str | None]:
    again = suite.run(spec, context, copy)
    report = again.report
    results: dict[str, str | None] = {absence.WHOLE_CHECK: again.finished.text}
    if not report:
        return results
    results |= report.messages
    results |= dict.fromkeys(report.passed.keys() - report.failed.keys())
    is_clean = report.passes and not report.failed and not again.finished.status
    if is_clean and not report.was_cut_short:
        unloaded = first.report.unloaded_files if first.report else []
        results |= dict.fromkeys([absence.WHOLE_CHECK, *unloaded])
    return results
