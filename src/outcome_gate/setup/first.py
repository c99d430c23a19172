"""The first contract: when source or tests changed, the tests pass.

It is written only if it can pass today.
"""

from __future__ import annotations

import json
import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from outcome_gate.evidence import hangs
from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import names, results, runner
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules import classify, limits
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Place
from outcome_gate.runs import starting, turns
from outcome_gate.setup import templates
from outcome_gate.setup.detect import Guess

if TYPE_CHECKING:
    from outcome_gate.rules.specs import CommandSpec, TestsSpec

_NAME = "tests"
_LONGEST_SECONDS = 3600
_MOST_KNOWN_FAILURES = 1000
_SUITE_RUNS = 3  # A check may also run the start's suite, and its tests on today's code.


class First(NamedTuple):
    file: Path
    known_failures: list[str]


class _Trial(NamedTuple):
    command: str
    spec: TestsSpec | CommandSpec
    fault: Fact | None
    report: Report | None
    seconds: float


def write(root: Path, guess: Guess) -> First:
    """Raises Unmet if the suite cannot run."""
    turn = turns.begin(Place(project=str(root), tree=str(root)), only_requested=True)
    run = starting.new_run(turn, Contract.blank(_NAME), {}, None)
    context = CheckContext(run, turn.baseline, time.monotonic() + _LONGEST_SECONDS)
    trial = _first_that_starts(guess, context)
    if trial.fault and trial.fault.reason:
        raise Unmet(trial.fault.reason, f"`{trial.command}`: {trial.fault.seen}")
    failed = trial.report.failed if trial.report else {}
    if len(failed) > _MOST_KNOWN_FAILURES:
        seen = f"`{trial.command}`: {len(failed):,} tests fail, which is too many to list"
        raise Unmet(Reason.TESTS_FAILED, seen)
    known_failures = [names.runnable(test, str(root)) for test in failed]
    context.snapshot()  # If git cannot read this repository, the contract could never be checked.
    file = templates.save(root, turn.config, _NAME, _text(guess, trial, known_failures))
    # The first real run then knows how long the suite takes, and which tests it has.
    hangs.note_finish(trial.spec, context, trial.seconds)
    if trial.report and trial.spec["kind"] == "tests":
        History(trial.spec, context).remember_latest(trial.report)
    return First(file, known_failures)


def _first_that_starts(guess: Guess, context: CheckContext) -> _Trial:
    """Or else the last."""
    for command in guess.commands:
        trial = (
            _try_suite(command, context)
            if guess.kind == "tests"
            else _try_command(command, context)
        )
        if not trial.fault or trial.fault.reason is not Reason.CANNOT_START:
            break
    return trial


def _try_command(command: str, context: CheckContext) -> _Trial:
    spec: CommandSpec = {
        "kind": "command",
        "command": command,
        "id": "suite",
        "sensitive": False,
        "validator": [],
    }
    began = time.monotonic()
    finished = context.execute(*context.command(command, spec))
    exited = classify.exit_status("command", finished.status, finished.text)
    fault = exited if exited.reason else None
    return _Trial(command, spec, fault, None, time.monotonic() - began)


def _try_suite(command: str, context: CheckContext) -> _Trial:
    spec: TestsSpec = {
        "kind": "tests",
        "tests": command,
        "id": "suite",
        "sensitive": False,
        "validator": [],
        "min_passed": 1,
        "must_pass": [],
        "known_failures": ["*"],
    }
    suite_run = runner.run(spec, context)
    report = suite_run.report
    if report:
        facts = list(results.facts(spec, context, suite_run, report, set(report.failed), set()))
    else:
        facts = [results.without_report(spec, suite_run.finished)]
    fault = next((fact for fact in facts if fact.reason), None)
    return _Trial(command, spec, fault, report, suite_run.seconds)


def _text(guess: Guess, trial: _Trial, known_failures: list[str]) -> str:
    lines = [
        "description: When source or tests changed, the tests pass.",
        "when:",
        f"  changed: {json.dumps(guess.changed)}",
    ]
    needed_seconds = _SUITE_RUNS * trial.seconds
    if needed_seconds > limits.VERIFY_SECONDS:
        lines.append(f"timeout: {math.ceil(needed_seconds / 60)}m")
    lines += ["artifacts:", "  suite:", f"    {guess.kind}: {_quoted(trial.command)}"]
    if known_failures:
        note = "These may fail, but not vanish. Remove each once it is fixed."
        lines.append(f"    known_failures:  # {note}")
        lines += [f"      - {_quoted(name)}" for name in known_failures]
    return "\n".join(lines) + "\n"


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=not value.isprintable())
