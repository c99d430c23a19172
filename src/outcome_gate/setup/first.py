"""A part's first contract: when anything but docs changed, its tests pass.

It is written only if the suite can run. Tests that fail today become known failures.
"""

from __future__ import annotations

import json
import math
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from outcome_gate.contracts import catalog
from outcome_gate.evidence import hangs
from outcome_gate.evidence.context import CheckContext
from outcome_gate.kinds.tests import names, results, suite
from outcome_gate.kinds.tests.history import History
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners.base import Suite
from outcome_gate.rules import classify, limits
from outcome_gate.rules.contract import USUAL_NAME, Contract
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Place
from outcome_gate.runs import starting, turns
from outcome_gate.setup import templates
from outcome_gate.setup.detect import Part

if TYPE_CHECKING:
    from outcome_gate.rules.specs import CommandSpec, TestsSpec

_LONGEST_SECONDS = 3600
_MOST_KNOWN_FAILURES = 1000
_DOCS = (".md", ".rst")
_SUITE_RUNS = 3  # A check may also run the start's suite, and its tests on today's code.


class Attempt(NamedTuple):
    """One command, as it ran today."""

    command: str
    spec: TestsSpec | CommandSpec
    fault: Fact | None
    report: Report | None
    seconds: float


class First(NamedTuple):
    file: Path
    suite: Suite
    tests: Attempt
    builds: list[Attempt]  # Those with a fault are left out of the contract.
    known_failures: list[str]


def write(root: Path, part: Part, announce: Callable[[str], None]) -> First:
    """Raises Unmet if the suite cannot run. `announce` gets each command before it runs."""
    context = _context(root, part.name)
    builds = []
    for command in part.candidates[0].builds:  # First, since the tests may use what they make.
        announce(command)
        builds.append(_try_command(command, part.folder, context))
    chosen, tests = _first_that_runs(part, context, announce)
    known_failures = _known_failures(tests, str(root / part.folder))
    context.snapshot()  # If git cannot read this repository, the contract could never be checked.
    passing = [build for build in builds if not build.fault]
    text = _text(part, chosen, tests, passing, known_failures)
    file = templates.save(root, catalog.of_root(str(root)).config, part.name, text)
    return First(file, chosen, tests, builds, known_failures)


def remember(root: Path, written: list[First]) -> None:
    """The first real run then knows how long each suite takes, and the results at its start."""
    for first in written:
        context = _context(root, first.file.stem)
        spec, report = first.tests.spec, first.tests.report
        hangs.note_finish(spec, context, first.tests.seconds)
        if report and spec["kind"] == "tests":
            History(spec, context).remember_latest(report)


def _context(root: Path, name: str) -> CheckContext:
    turn = turns.begin(Place(project=str(root), tree=str(root)), only_requested=True)
    run = starting.new_run(turn, Contract.blank(name), {}, None)
    return CheckContext(run, turn.baseline, time.monotonic() + _LONGEST_SECONDS)


def _first_that_runs(
    part: Part, context: CheckContext, announce: Callable[[str], None]
) -> tuple[Suite, Attempt]:
    failed: list[Attempt] = []
    for candidate in part.candidates:
        for command in candidate.commands:
            announce(command)
            attempt = _try(candidate, command, context)
            if not attempt.fault:
                return candidate, attempt
            failed.append(attempt)
    started = [
        each for each in failed if each.fault and each.fault.reason is not Reason.CANNOT_START
    ]
    telling = (started or failed)[0]
    seen = telling.fault.seen if telling.fault else ""
    raise Unmet(Reason.CANNOT_START, f"`{telling.command}`: {seen}")


def _try(candidate: Suite, command: str, context: CheckContext) -> Attempt:
    if candidate.kind == "command":
        return _try_command(command, candidate.folder, context)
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
    if candidate.folder:
        spec["dir"] = candidate.folder
    if candidate.reports:
        spec["reports"] = [candidate.reports]
    try:
        suite_run = suite.run(spec, context)
    except Unmet as error:
        return Attempt(command, spec, Fact("tests", error.reason, "", str(error)), None, 0)
    report = suite_run.report
    if report:
        facts = list(results.facts(spec, context, suite_run, report, set(report.failed), set()))
    else:
        facts = [results.without_report(spec, context.tree, suite_run.finished)]
    # A suite of which nothing loads yet still gets its contract, which then says so.
    faults = [fact for fact in facts if fact.reason and fact.condition != results.LOADING]
    fault = next(iter(faults), None)
    return Attempt(command, spec, fault, report, suite_run.seconds)


def _try_command(command: str, folder: str, context: CheckContext) -> Attempt:
    spec: CommandSpec = {
        "kind": "command",
        "command": command,
        "id": "suite",
        "sensitive": False,
        "validator": [],
    }
    if folder:
        spec["dir"] = folder
    began = time.monotonic()
    finished = context.execute(*context.command(command, spec))
    exited = classify.exit_status("command", finished.status, finished.text)
    fault = exited if exited.reason else None
    return Attempt(command, spec, fault, None, time.monotonic() - began)


def _known_failures(tests: Attempt, folder: str) -> list[str]:
    """Where the cases are too many to list, their functions are listed, or else their files."""
    failed = list(tests.report.failed) if tests.report else []
    functions = list(names.by_function(failed))
    families = list(dict.fromkeys(names.family(test) or test for test in failed))
    for listed in (failed, functions, families):
        if len(listed) <= _MOST_KNOWN_FAILURES:
            # In a contract `${` would name a param. As a pattern, this still matches.
            return [names.runnable(test, folder).replace("${", "$*{") for test in listed]
    seen = f"`{tests.command}`: {len(failed):,} tests fail, which is too many to list"
    raise Unmet(Reason.TESTS_FAILED, seen)


def _text(
    part: Part, chosen: Suite, tests: Attempt, builds: list[Attempt], known_failures: list[str]
) -> str:
    lines = [
        "description: When anything but docs changed, the tests pass.",
        "when:",
        f"  changed: {json.dumps([*part.changed, *_tested_docs(tests, part.folder)])}",
    ]
    needed_seconds = _SUITE_RUNS * tests.seconds + sum(build.seconds for build in builds)
    if needed_seconds > limits.VERIFY_SECONDS:
        lines.append(f"timeout: {math.ceil(needed_seconds / 60)}m")
    lines.append("artifacts:")
    ending = part.name.removeprefix(USUAL_NAME)  # A tag's check may hold every part's artifacts.
    for build in builds:
        name = re.sub(r"\W+", "-", build.command.split()[-1])
        lines += _artifact(name + ending, "command", build.command, part.folder)
    lines += _artifact(f"suite{ending}", chosen.kind, tests.command, part.folder)
    if chosen.reports:
        lines.append(f"    reports: {_quoted(chosen.reports)}")
    if known_failures:
        note = "These may fail, but not vanish. Remove each once it is fixed."
        lines.append(f"    known_failures:  # {note}")
        lines += [f"      - {_quoted(name)}" for name in known_failures]
    return "\n".join(lines) + "\n"


def _tested_docs(tests: Attempt, folder: str) -> list[str]:
    """A README that runs as a doctest is more than docs."""
    files = {test.partition("::")[0] for test in (tests.report.ran if tests.report else [])}
    return sorted(os.path.join("/", folder, file) for file in files if file.endswith(_DOCS))


def _artifact(name: str, kind: str, command: str, folder: str) -> list[str]:
    lines = [f"  {name}:", f"    {kind}: {_quoted(command)}"]
    return [*lines, f"    dir: {_quoted(folder)}"] if folder else lines


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=not value.isprintable())
