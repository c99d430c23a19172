"""The first contract: when source or tests changed, the tests pass. It is written only if it can pass today."""

from __future__ import annotations

import json
import math
import time
from pathlib import Path

from outcome_gate.evidence import hangs
from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import check as tests
from outcome_gate.kinds.tests import runner
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules import classify, limits
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.specs import Spec
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Place
from outcome_gate.runs import starting, turns
from outcome_gate.setup import templates
from outcome_gate.setup.detect import Guess

NAME = "tests"
LONGEST_SECONDS = 3600
MOST_KNOWN_FAILURES = 1000


def write(root: Path, guess: Guess) -> tuple[Path, list[str]]:
    """The file and the tests that already fail. Raises Unmet if the suite cannot run."""
    place: Place = Place(project=str(root), tree=str(root))
    turn = turns.begin(place, only_requested=True)
    run = starting.new_run(turn, Contract.blank(NAME), {}, None)
    context = CheckContext(run, turn.baseline, time.monotonic() + LONGEST_SECONDS)
    for command in guess.commands:
        spec: Spec = {
            "kind": guess.kind,
            guess.kind: command,
            "known_failures": ["*"],
            "must_pass": [],
            "min_passed": 1,
        }
        began = time.monotonic()
        facts, report = tried(spec, context)
        if (
            not (fault := next((fact for fact in facts if fact.reason), None))
            or fault.reason != Reason.CANNOT_START
        ):
            break
    if fault:
        raise Unmet(fault.reason, f"`{command}`: {fault.seen}")
    failing = [tests.runnable(test, str(root)) for test in report.failed] if report else []
    if len(failing) > MOST_KNOWN_FAILURES:
        raise Unmet(
            Reason.TESTS_FAILED,
            f"`{command}`: {len(failing):,} tests fail, which is too many to list",
        )
    context.snapshot()  # If git cannot read this repository, the contract could never be checked.
    seconds = time.monotonic() - began
    file = templates.save(root, turn.config, NAME, text(guess, command, failing, seconds))
    hangs.note_finish(spec, context, seconds)
    if report:  # The first real run then needs no second run to learn which tests there were.
        History(spec, context).remember_latest(report)
    return file, failing


def tried(spec: Spec, context: CheckContext) -> tuple[list[Fact], Report | None]:
    if "command" in spec:
        finished = context.execute(*context.command(spec["command"], spec))
        return [classify.exit_status("command", finished.status, finished.text)], None
    suite_run = runner.run(spec, context)
    if (report := suite_run.report) is None:
        return [tests.without_report(spec, suite_run.finished)], None
    return list(tests.results(spec, context, suite_run, report, excused=set(report.failed))), report


def text(guess: Guess, command: str, failing: list[str], seconds: float) -> str:
    # A change to the tests makes the suite run twice.
    timeout = (
        [f"timeout: {math.ceil(3 * seconds / 60)}m"] if 3 * seconds > limits.VERIFY_SECONDS else []
    )
    known = (
        ["    known_failures:  # These may fail, but not vanish. Remove each once it is fixed."]
        if failing
        else []
    )
    lines = [
        "description: When source or tests changed, the tests pass.",
        "when:",
        f"  changed: {json.dumps(guess.changed)}",
        *timeout,
        "artifacts:",
        "  suite:",
        f"    {guess.kind}: {quoted(command)}",
        *known,
        *(f"      - {quoted(name)}" for name in failing),
    ]
    return "\n".join(lines) + "\n"


def quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=not value.isprintable())
