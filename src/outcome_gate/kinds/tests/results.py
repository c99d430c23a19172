"""Weighs one run of a suite: its failures, its exit status and the tests that must pass."""

from __future__ import annotations

import os
import re

from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import names, runners, suite
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.suite import SuiteRun
from outcome_gate.rules import classify
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import quoted_command
from outcome_gate.system.process import Finished
from outcome_gate.workspace import project, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.specs import TestsSpec

LOADING = "loading"  # The condition that some test file loads.
_SHOWN_FAILURES = 5
_ABSENT_RUNNER = r"No module named '?(?P<name>pytest|django)\b(?!\.)"
_PLACE = r"""(?<![\w./-])(?P<file>[\w./@+-]{1,300}\.\w+)(?::|", line )(?P<line>\d+)"""
# What a runner prints when it fails for more than its failing tests.
_OTHER_FAULTS = (
    r"stopping after \d+ failures|Required test coverage .* not reached|Coverage failure"
    r"|[Cc]overage .*(does not meet|threshold .*not met)|Unhandled Errors"
    r"|COMPILATION ERROR|Compilation failed"
)


def without_report(spec: TestsSpec, root: str, finished: Finished) -> Fact:
    if absent := re.search(_ABSENT_RUNNER, finished.text):
        expected = f"{absent['name']} in the project's environment"
        return Fact("tests", Reason.CANNOT_START, expected, finished.text)
    if finished.status:
        return classify.exit_status("tests", finished.status, finished.text)
    if suite.names_its_runner(spec, root):
        cause = "it exited with status 0 and wrote no report, as after an early exit"
        seen = f"{cause}\n{finished.text}".strip()
        return Fact("tests", Reason.NO_TESTS_RAN, "a finished test run", seen)
    expected = "a command that runs a known runner, or writes JUnit XML to {junit} or to `reports`"
    return Fact("tests", Reason.BAD_REPORT, expected, "it wrote no report")


def facts(
    spec: TestsSpec,
    context: CheckContext,
    suite_run: SuiteRun,
    report: Report,
    known: set[str],
    set_aside: set[str],
) -> Iterator[Fact]:
    """Failures that are `known`, or `set_aside` as not the agent's, are no fault here."""
    finished = suite_run.finished
    exited = classify.exit_status("exit status", finished.status, finished.text)
    no_failures = _no_failures(spec, context.tree, report, known | set_aside)
    if suite_run.is_partial:
        yield no_failures.saying(f"{no_failures.seen}\nOnly tests that failed before were run.")
        return
    yield no_failures
    if not suite_run.gave_verdict:
        yield exited
        return
    yield from _of_count(spec, finished, report, known, set_aside)
    if known and not report.ran:
        seen = f"no test could run, as was so before this work: {report.gist(min(known))}"
        yield Fact(LOADING, Reason.CANNOT_START, "a suite that loads", seen)
        return
    was_told_of_failures = suite_run.tolerates(set_aside & report.failed.keys())
    if not report.failed:
        yield from _of_green_report(exited, finished, report)
    elif finished.status and was_told_of_failures:
        yield from _behind_known_failures(spec, context.tree, suite_run, exited)
    every = names.Index({**report.passed, **report.failed, **report.skipped})
    for name in context.fill(spec["must_pass"]):
        yield passes(name, every.matching(name), report)


def _of_count(
    spec: TestsSpec, finished: Finished, report: Report, known: set[str], set_aside: set[str]
) -> Iterator[Fact]:
    """A suite whose tests all fail for causes that are excused has still run."""
    asks_for_no_minimum = spec["min_passed"] == 1
    has_excused_failures = (known and asks_for_no_minimum) or not set_aside.isdisjoint(
        report.failed
    )
    if report.was_cut_short or not has_excused_failures:
        yield _enough_passed(spec, finished, report)


def _of_green_report(exited: Fact, finished: Finished, report: Report) -> Iterator[Fact]:
    yield exited
    if report.counts_failures and not report.has_failing_todo:
        seen = f"the report counts some\n{finished.text}"
        yield Fact("failures", Reason.TESTS_FAILED, "no errors", seen)


def _no_failures(spec: TestsSpec, root: str, report: Report, excused: set[str]) -> Fact:
    expected = f"{quoted_command(spec['tests'])} passes"
    failures = [test for test in report.failed if test not in excused]
    counts = f"{len(failures)} failed, {report.passes} passed"
    if not failures:
        return Fact("failures", None, expected, counts)
    lines = [f"{counts}:"]
    for test in failures[:_SHOWN_FAILURES]:
        lines.append(_described(test, spec, root, report))
    if any(map(names.matcher(spec["known_failures"]), failures)):
        lines.append("A known failure that has been seen passing is no longer excused.")
    return Fact("failures", Reason.TESTS_FAILED, expected, "\n".join(lines))


def _described(test: str, spec: TestsSpec, root: str, report: Report) -> str:
    folder = suite.folder_of(spec, root)
    line = f"{names.runnable(test, folder)}: {report.gist(test)}"
    if place := _place(report.traces.get(test, ""), folder, root):
        line += f" (at {place})"
    if arguments := suite.runner_of(spec, root).rerun(test, folder):
        line += f" [run it alone: {arguments}]"
    return line


def _place(trace: str, folder: str, root: str) -> str | None:
    """The first file of the project that the trace names, with its line."""
    for found in re.finditer(_PLACE, trace.replace(f"{root}/", f" {root}/")):
        file = os.path.normpath(os.path.join(folder, found["file"]))
        path = os.path.relpath(file, root)
        if project.inside(file, root) and not tree.is_by_product(path) and os.path.isfile(file):
            return f"{path}:{found['line']}"
    return None


def _enough_passed(spec: TestsSpec, finished: Finished, report: Report) -> Fact:
    expected = f"a whole run with {spec['min_passed']} passed"
    is_enough = report.passes >= spec["min_passed"] and not report.was_cut_short
    seen = f"{report.passes} passed, {report.skipped.total()} skipped"
    if report.was_cut_short:
        seen += ", then it exited early"
    if finished.status and not is_enough:
        seen += f"\n{finished.text}"
    return Fact.of("min_passed", is_enough, Reason.NO_TESTS_RAN, expected, seen)


def _behind_known_failures(
    spec: TestsSpec, root: str, suite_run: SuiteRun, exited: Fact
) -> Iterator[Fact]:
    """Only known failures failed, and the exit status is not 0. That may hide something else."""
    finished = suite_run.finished
    is_pytest_fault = suite.runner_of(spec, root) is runners.pytest and finished.status > 1
    names_other_fault = re.search(_OTHER_FAULTS, finished.text)
    if suite_run.status_excuses_known_failures or is_pytest_fault or names_other_fault:
        yield exited
    elif suite.has_later_commands(spec, root):
        cause = "a known failure's exit status hides the commands after the runner"
        seen = f"{cause}. Give them artifacts of their own"
        yield Fact("exit status", Reason.BAD_REPORT, "a verdict from every command", seen)


def passes(name: str, tests: list[str], report: Report) -> Fact:
    expected = f"{name} passes"
    if not tests:
        return Fact("must_pass", Reason.REQUIRED_TEST, expected, "no test has that name")
    for test in tests:
        if test in report.failed or test in report.skipped:
            return Fact("must_pass", Reason.REQUIRED_TEST, expected, f"{test} did not pass")
    return Fact("must_pass", None, expected, f"{len(tests)} passed")
