"""Puts the gate's recorder into a run of unittest or of Django's runner, and reads its results."""

from __future__ import annotations

import json
import re
import shutil
from pathlib import Path

from outcome_gate.evidence import pythonpath
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners.base import Launch
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system.process import Finished

_FOLDER_VARIABLE = "OUTCOME_GATE_UNITTEST"
_HOME = Path(__file__).parents[1]
_MODULES = (  # Each imports only those before it.
    "names",
    "runners.injected.lenient",
    "runners.injected.unittest_cases",
    "runners.injected.unittest_trial",
    "runners.injected.unittest_recorder",
)
_ABSENT_RUNNER = r"No module named '?django\b(?!\.)"
_SUMMARY = r"(?m)^Ran \d+ tests? in .*\n\nOK"
# Of a test's several results, as of its subtests or its tear-down, the worst stands.
_WORST_FIRST = ("unloaded", "failed", "no tests", "skipped", "passed")


def prepare(launch: Launch) -> None:
    folder = Path(launch.scratch)
    launch.env[_FOLDER_VARIABLE] = launch.scratch
    pythonpath.put_first(launch.env, launch.scratch)
    launch.command = pythonpath.keeping(launch.command, _FOLDER_VARIABLE)
    launch.can_be_narrowed = launch.excuses_in_status = True
    request = {
        "root": launch.seen_at,
        "known_failures": launch.tolerated,
        "trial": launch.trial._asdict() if launch.trial else None,
        "sources": {name: _source(name) for name in _MODULES},
    }
    (folder / "sessions").mkdir()
    (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
    shutil.copyfile(_HOME / "runners/injected/unittest_start.py", folder / "sitecustomize.py")


def read(launch: Launch, finished: Finished) -> Report | None:
    files = sorted(Path(launch.scratch, "sessions").iterdir())
    crash = Path(launch.scratch, "crash")
    has_runner = not re.search(_ABSENT_RUNNER, finished.text)
    if finished.status and not files and crash.exists() and has_runner:
        files = [crash]  # It has no end, so no known failure can make it look like a whole run.
    if not files and re.search(_SUMMARY, finished.text):
        cause = "the tests ran in a Python that ignores the check's environment"
        raise Unmet(Reason.BAD_REPORT, f"{cause}, as under -I, -E, tox or in a container")
    if sum(file.stat().st_size for file in files) > limits.PARSED_BYTES:
        most = limits.PARSED_BYTES // limits.MIB
        raise Unmet(Reason.OVER_LIMIT, f"the test results are over {most} MiB")
    return _report([_results_in(file) for file in files]) if files else None


def _source(module: str) -> str:
    return (_HOME / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8")


def _results_in(file: Path) -> list[list[str]]:
    *whole_lines, _ = file.read_bytes().split(b"\n")
    try:
        return list(json.loads(b"[%b]" % b",".join(whole_lines)))
    except ValueError as error:
        raise Unmet(Reason.BAD_REPORT, f"the test results cannot be read: {error}") from None


def _report(sessions: list[list[list[str]]]) -> Report:
    report = Report()
    report.was_cut_short = not all(results and results[-1][0] == "end" for results in sessions)
    every = [result for results in sessions for result in results if result[0] != "end"]
    for outcome, test, message, trace in sorted(every, key=_rank):
        if not report.has(test):
            _add(report, outcome, test, message, trace)
    return report


def _rank(result: list[str]) -> int:
    return _WORST_FIRST.index(result[0])


def _add(report: Report, outcome: str, test: str, message: str, trace: str) -> None:
    if outcome == "passed":
        report.passed[test] = 1
    elif outcome == "no tests":
        report.files_without_tests.append(test)
    elif outcome == "skipped":
        report.skipped[test] = 1
        report.messages[test] = message
    else:
        report.failed[test] = 1
        report.messages[test] = message
        report.traces[test] = trace
    if outcome == "unloaded":
        report.unloaded_files.append(test)
