"""A test run, judged by its JUnit report and by the tests that the suite had at the start."""

from __future__ import annotations

import os

from .. import classify
from ..errors import Unmet
from ..suite import names, runner
from ..suite.history import History
from .command import shown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..evidence.scene import Scene
    from ..model import Fact, Spec
    from ..process import Finished
    from ..suite.junit import Report

SHOWN_FAILURES = 5
SHOWN_LOST = 10
KEPT = "every test that ran at the start still runs"


def prepare(spec: Spec) -> Spec:
    return {"must_pass": [], "known_failures": [], **spec}


def promise(spec: Spec) -> str:
    required = f", including {', '.join(spec['must_pass'])}" if spec["must_pass"] else ""
    return f"{shown(spec['tests'])} passes{required}, and {KEPT}"


def observe(spec: Spec, scene: Scene) -> Iterator[Fact]:
    finished, report = runner.run(spec, scene)
    scene.record["validator_exit_code"] = finished.status
    if report is None:
        yield without_report(spec, finished)
        return
    counts = {"passed": report.passes, "failed": report.failed.total(), "skipped": report.skipped.total(), "lost": None}
    scene.record["tests"] = counts
    yield from results(spec, scene, finished, report)
    if classify.exit_status("", finished.status, "")["reason"] in (None, "nonzero_exit"):
        yield from losses(spec, scene, report)


def without_report(spec: Spec, finished: Finished) -> Fact:
    if "No module named pytest" in finished.text:
        return classify.fact("tests", "cannot_start", "pytest in the project's environment", finished.text)
    if finished.status:
        return classify.exit_status("tests", finished.status, finished.text)
    if runner.is_pytest(spec) or runner.PLACEHOLDER in runner.text_of(spec):
        seen = f"it exited with status 0 and wrote no report, as after an early exit\n{finished.text}"
        return classify.fact("tests", "no_tests_ran", "a finished test run", seen.strip())
    expected = "a command that writes JUnit XML to {junit}, or that runs pytest"
    return classify.fact("tests", "bad_report", expected, "it wrote no report")


def results(spec: Spec, scene: Scene, finished: Finished, report: Report) -> Iterator[Fact]:
    every, passed = names.Index({**report.passed, **report.failed, **report.skipped}), report.passes
    excused = {test for name in spec["known_failures"] for test in every.matching(name) if test in report.failed}
    failures = [test for test in report.failed if test not in excused]
    lines = [f"{runnable(test, scene.tree)}: {gist(report.messages[test])}" for test in failures[:SHOWN_FAILURES]]
    seen = "\n".join([f"{len(failures)} failed, {passed} passed" + ":" * bool(lines), *lines])
    yield classify.check("failures", not failures, "tests_failed", f"{shown(spec['tests'])} passes", seen)
    exited = classify.exit_status("exit status", finished.status, finished.text)
    if classify.state_of(exited) in ("unverified", "waiting"):
        yield exited
        return
    seen = f"{passed} passed, {report.skipped.total()} skipped" + (", then it exited early" if report.cut_short else "")
    enough = passed >= spec["min_passed"] and not report.cut_short
    seen += f"\n{finished.text}" if finished.status and not enough else ""
    yield classify.check("min_passed", enough, "no_tests_ran", f"a whole run with {spec['min_passed']} passed", seen)
    if not excused or (runner.is_pytest(spec) and finished.status > 1):
        yield exited
        if report.declares_failures and not report.failing_todo:
            yield classify.fact("failures", "tests_failed", "no errors", f"the report counts some\n{finished.text}")
    for name in scene.fill(spec["must_pass"]):
        found = every.matching(name)
        bad = [test for test in found if test in report.failed or test in report.skipped]
        seen = f"{bad[0]} did not pass" if bad else f"{len(found)} passed" if found else "no test has that name"
        yield classify.check("must_pass", bool(found) and not bad, "required_test", f"{name} passes", seen)


def losses(spec: Spec, scene: Scene, report: Report) -> Iterator[Fact]:
    history, ran = History(spec, scene, report), names.Index([*report.ran, *report.unloaded])
    vanished = [name for name in spec["known_failures"] if not ran.matching(name)]
    try:
        lost = history.lost()
    except Unmet as error:
        seen = f"the tests of the start cannot be listed, so a lost one would not show: {error}"
        fact = classify.approvable(classify.fact("lost tests", "no_test_list", KEPT, seen), sorted(report.ran))
    else:
        gone = names.Index(lost)
        lost += [name for name in vanished if not gone.matching(name)]
        scene.record["tests"]["lost"] = len(lost)
        lines = [
            f"{runnable(t, scene.tree)} is {'skipped' if t in report.skipped else 'gone'}" for t in lost[:SHOWN_LOST]
        ]
        lines += ["A known failure that is gone for good should leave the contract."] if vanished else []
        seen = "\n".join([f"{len(lost)} lost" + ":" * bool(lost), *lines])
        fact = classify.check("lost tests", not lost, "tests_lost", KEPT, seen)
        fact = classify.approvable(fact, lost) if lost else fact
    if classify.state_of(classify.after_approvals(fact, scene.run["approved"])) == "verified":
        history.remember(scene.snapshot(), report.ran)
    yield fact


def gist(message: str) -> str:
    """pytest marks the lines that matter with E."""
    lines = message.strip().splitlines()
    marked = [line[1:].strip() for line in lines if line.startswith("E  ")]
    return " ".join(" ".join((marked or lines)[:3]).split())


def runnable(test: str, tree: str) -> str:
    """The name as pytest takes it, where its file can be found."""
    group, _, name = test.partition("::")
    parts = group.split(".")
    for length in range(len(parts), 0, -1):
        if os.path.isfile(f"{tree}/{(file := '/'.join(parts[:length]) + '.py')}"):
            return "::".join(filter(None, [file, *parts[length:], name]))
    return test
