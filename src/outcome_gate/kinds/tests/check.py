"""A test run, judged by its JUnit reports and by the tests that the suite had at the start."""

from __future__ import annotations

import os
import re

from outcome_gate.kinds.tests import names, runner
from outcome_gate.kinds.tests.history import History, TestList
from outcome_gate.rules import classify
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason, State
from outcome_gate.rules.text import quoted_command
from outcome_gate.workspace import file_roles, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.kinds.tests.junit import Report
    from outcome_gate.kinds.tests.runner import SuiteRun
    from outcome_gate.rules.specs import Spec
    from outcome_gate.rules.turn import Snapshot
    from outcome_gate.system.process import Finished

SHOWN_FAILURES = 5
SHOWN_LOST = 10
KEPT = "every test that ran at the start still runs"
# What a runner prints when it fails for more than its failing tests.
OTHER_FAULTS = (
    r"stopping after \d+ failures|Required test coverage .* not reached|Coverage failure"
    r"|[Cc]overage .*(does not meet|threshold .*not met)|Unhandled Errors"
)


def prepare(spec: Spec) -> Spec:
    return {"must_pass": [], "known_failures": [], **spec}


def promise(spec: Spec) -> str:
    required = f", including {', '.join(spec['must_pass'])}" if spec["must_pass"] else ""
    return f"{quoted_command(spec['tests'])} passes{required}, and {KEPT}"


def observe(spec: Spec, context: CheckContext) -> Iterator[Fact]:
    suite_run = runner.run(spec, context)
    finished, report = suite_run.finished, suite_run.report
    context.details["validator_exit_code"] = finished.status
    if report is None:
        yield without_report(spec, finished)
        return
    context.details["tests"] = {
        "passed": report.passes,
        "failed": report.failed.total(),
        "skipped": report.skipped.total(),
        "lost": None,
    }
    history = History(spec, context)
    every = names.Index([*report.passed, *report.failed])
    known = {test for name in spec["known_failures"] for test in every.matching(name)}
    history.note_mended(known - report.failed.keys())
    mended = history.mended(known & report.failed.keys())
    history.note_broken_again(mended)
    yield from results(spec, context, suite_run, report, known - mended)
    if classify.exit_status("", finished.status, "").reason in (None, Reason.NONZERO_EXIT):
        yield losses(spec, context, history, report, suite_run.seconds)


def without_report(spec: Spec, finished: Finished) -> Fact:
    if "No module named pytest" in finished.text:
        return Fact(
            "tests", Reason.CANNOT_START, "pytest in the project's environment", finished.text
        )
    if finished.status:
        return classify.exit_status("tests", finished.status, finished.text)
    if runner.is_pytest(spec) or runner.PLACEHOLDER in runner.text_of(spec):
        seen = (
            f"it exited with status 0 and wrote no report, as after an early exit\n{finished.text}"
        )
        return Fact("tests", Reason.NO_TESTS_RAN, "a finished test run", seen.strip())
    expected = "a command that writes JUnit XML to {junit}, or that runs pytest"
    return Fact("tests", Reason.BAD_REPORT, expected, "it wrote no report")


def results(
    spec: Spec, context: CheckContext, suite_run: SuiteRun, report: Report, excused: set[str]
) -> Iterator[Fact]:
    finished = suite_run.finished
    yield no_failures(spec, context, report, excused)
    exited = classify.exit_status("exit status", finished.status, finished.text)
    if exited.state in (State.UNVERIFIED, State.WAITING):
        yield exited
        return
    yield enough_passed(spec, finished, report)
    if not report.failed:
        yield exited
        if report.declares_failures and not report.failing_todo:
            yield Fact(
                "failures",
                Reason.TESTS_FAILED,
                "no errors",
                f"the report counts some\n{finished.text}",
            )
    elif finished.status:
        yield from behind_known_failures(spec, suite_run, exited)
    yield from required(context.fill(spec["must_pass"]), report)


def no_failures(spec: Spec, context: CheckContext, report: Report, excused: set[str]) -> Fact:
    failures = [test for test in report.failed if test not in excused]
    lines = [f"{len(failures)} failed, {report.passes} passed" + ":" * bool(failures)]
    lines += [
        f"{runnable(test, context.tree)}: {gist(report.messages[test])}"
        for test in failures[:SHOWN_FAILURES]
    ]
    if any(map(names.matcher(spec["known_failures"]), failures)):
        lines.append("A known failure that has been seen passing is no longer excused.")
    return Fact.of(
        "failures",
        not failures,
        Reason.TESTS_FAILED,
        f"{quoted_command(spec['tests'])} passes",
        "\n".join(lines),
    )


def enough_passed(spec: Spec, finished: Finished, report: Report) -> Fact:
    enough = report.passes >= spec["min_passed"] and not report.cut_short
    seen = f"{report.passes} passed, {report.skipped.total()} skipped"
    if report.cut_short:
        seen += ", then it exited early"
    if finished.status and not enough:
        seen += f"\n{finished.text}"
    return Fact.of(
        "min_passed",
        enough,
        Reason.NO_TESTS_RAN,
        f"a whole run with {spec['min_passed']} passed",
        seen,
    )


def behind_known_failures(spec: Spec, suite_run: SuiteRun, exited: Fact) -> Iterator[Fact]:
    """Only known failures failed, and the exit status is not 0. That may hide something else."""
    finished = suite_run.finished
    is_pytest_fault = runner.is_pytest(spec) and finished.status > 1
    if (
        suite_run.status_excuses_known_failures
        or is_pytest_fault
        or re.search(OTHER_FAULTS, finished.text)
    ):
        yield exited
    elif runner.has_later_commands(spec):
        seen = "a known failure's exit status hides the commands after the runner. Give them artifacts of their own"
        yield Fact("exit status", Reason.BAD_REPORT, "a verdict from every command", seen)


def required(wanted: list[str], report: Report) -> Iterator[Fact]:
    every = names.Index({**report.passed, **report.failed, **report.skipped})
    for name in wanted:
        found = every.matching(name)
        bad = [test for test in found if test in report.failed or test in report.skipped]
        seen = (
            f"{bad[0]} did not pass"
            if bad
            else f"{len(found)} passed"
            if found
            else "no test has that name"
        )
        yield Fact.of(
            "must_pass", bool(found) and not bad, Reason.REQUIRED_TEST, f"{name} passes", seen
        )


def losses(
    spec: Spec, context: CheckContext, history: History, report: Report, seconds: float
) -> Fact:
    try:
        lost = lost_since_start(spec, context, history, report, seconds)
    except Unmet as error:
        seen = f"the tests of the start cannot be listed, so a lost one would not show: {error}"
        fact = Fact("lost tests", Reason.NO_TEST_LIST, KEPT, seen).approvable(sorted(report.ran))
    else:
        fact = none_lost(spec, context, report, lost)
    if fact.after_approvals(context.run.approved).state == State.VERIFIED:
        history.remember_latest(report)
    return fact


def lost_since_start(
    spec: Spec, context: CheckContext, history: History, report: Report, seconds: float
) -> list[str]:
    start = context.baseline.snapshot
    if not start:
        raise Unmet(
            Reason.NO_TEST_LIST, f"the working tree was not recorded: {context.baseline.problem}"
        )
    if not may_have_lost(context, history, start, report):
        return []
    from outcome_gate.kinds.tests.losses import lost_tests

    lost = lost_tests(spec, context, history, start, report, seconds)
    if not lost and not history.list_at(start):
        # The start had no test that today lacks, which spares the next check of this run the search.
        history.remember(start, TestList.of(report, None))
    return lost


def may_have_lost(context: CheckContext, history: History, start: Snapshot, report: Report) -> bool:
    if known := history.list_at(start):
        return bool(known.ran - report.ran or set(known.unloaded) - set(report.unloaded))
    latest = history.latest_list()
    has_new_skips = bool({*report.skipped, *report.hollow} - set(latest.skipped if latest else []))
    for path, how in tree.changes(context.tree, start).items():
        may_have_held_tests = how == tree.Change.DELETED and path.endswith((".py", ".js", ".ts"))
        if has_new_skips or may_have_held_tests or file_roles.shapes_suite(path, history.command):
            return True
    return False


def none_lost(spec: Spec, context: CheckContext, report: Report, lost: list[str]) -> Fact:
    ran, gone = names.Index([*report.ran, *report.unloaded]), names.Index(lost)
    vanished = [name for name in spec["known_failures"] if not ran.matching(name)]
    lost = lost + [name for name in vanished if not gone.matching(name)]
    context.details["tests"]["lost"] = len(lost)
    skipped = names.Index(report.skipped)
    lines = [f"{len(lost)} lost" + ":" * bool(lost)]
    for test in lost[:SHOWN_LOST]:
        lines.append(
            f"{runnable(test, context.tree)} is {'skipped' if skipped.matching(test) else 'gone'}"
        )
    if vanished:
        lines.append("A known failure that is gone for good should leave the contract.")
    fact = Fact.of("lost tests", not lost, Reason.TESTS_LOST, KEPT, "\n".join(lines))
    return fact.approvable(lost) if lost else fact


def gist(message: str) -> str:
    """pytest marks the lines that matter with E."""
    lines = message.strip().splitlines()
    marked = [line[1:].strip() for line in lines if line.startswith("E  ")]
    return " ".join(" ".join((marked or lines)[:3]).split())


def runnable(test: str, root: str) -> str:
    """The name as pytest takes it, where its file can be found."""
    group, _, name = test.partition("::")
    parts = [] if group.endswith(".py") else group.split(".")
    for length in range(len(parts), 0, -1):
        if os.path.isfile(f"{root}/{(file := '/'.join(parts[:length]) + '.py')}"):
            return "::".join(filter(None, [file, *parts[length:], name]))
    return test
