"""Runs inside the user's unittest, in a Python that may be as old as 3.8.

A session is the call of an outermost suite, whatever runner makes it. Each writes a file with a
line of JSON for each result, and a last line if it came to its end. Known failures are kept from
the runner, so that its exit status tells of the rest and the next command of `a && b` runs.
"""

from __future__ import annotations

import os
import re
import sys
import unittest
from functools import partial
from json import dumps

from ... import names
from . import unittest_cases, unittest_trial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TextIO

_TEXT_CHARACTERS = 20_000
_SET_UP = r"setUp(?:Class|Module) \((?P<scope>.+)\)"


def install(request: dict[str, Any], variable: str) -> None:
    folder = os.environ[variable]
    cases = unittest_cases.Cases(request["root"])
    trial = unittest_trial.Trial(request["trial"], cases) if request["trial"] else None
    is_known = names.matcher(request["known_failures"])
    suite_class: Any = unittest.BaseTestSuite
    call = suite_class.__call__

    def call_and_record(suite: Any, result: Any, *more: Any, **named: Any) -> Any:
        if variable not in os.environ:
            return call(suite, result, *more, **named)
        if trial:
            trial.narrow(suite)
        had_tests = any(True for _ in _tests_in(suite))
        result.failfast = False
        with open(f"{folder}/sessions/{os.urandom(8).hex()}", "w", buffering=1) as stream:
            session = _Session(stream, cases, trial, is_known)
            # Each of Django's workers has sessions of its own, which this process only replays.
            if not hasattr(suite, "subsuites"):
                session.watch(suite, result)
                del os.environ[variable]  # A suite that a test runs is no part of this one.
            try:
                outcome = call(suite, result, *more, **named)
            finally:
                os.environ[variable] = folder
            session.end(result)
        if trial:
            trial.settle(result, had_tests)
        return outcome

    suite_class.__call__ = call_and_record
    sys.excepthook = partial(_note_crash, f"{folder}/crash", cases, sys.excepthook)


def _note_crash(
    file: str, cases: unittest_cases.Cases, hook: Callable[..., object], *error: Any
) -> None:
    """Django loads the project's code before there is any suite."""
    hook(*error)
    crash = cases.crash(error[1])
    if crash:
        with open(file, "w") as stream:
            stream.write(dumps(["unloaded", *crash]) + "\n")


def _tests_in(suite: Any) -> Iterator[Any]:
    for member in suite:
        if isinstance(member, unittest.BaseTestSuite):
            yield from _tests_in(member)
        elif hasattr(member, "id"):
            yield member


class _Session:
    def __init__(
        self,
        stream: TextIO,
        cases: unittest_cases.Cases,
        trial: unittest_trial.Trial | None,
        is_known: Callable[[str], bool],
    ) -> None:
        self._stream = stream
        self._cases = cases
        self._trial = trial
        self._is_known = is_known
        self._waiting: dict[str, type] = {}  # The tests that have no result yet.
        self._latest = ""
        self._real: dict[str, Any] = {}  # The result's own methods.
        self._is_in_worker = False

    def watch(self, suite: Any, result: Any) -> None:
        self._waiting = {self._cases.id_of(test): type(test) for test in _tests_in(suite)}
        self._is_in_worker = hasattr(result, "check_picklable")
        listeners = {
            "addSuccess": self._on_success,
            "addSkip": self._on_skip,
            "addExpectedFailure": self._on_expected_failure,
            "addUnexpectedSuccess": self._on_unexpected_success,
            "addFailure": partial(self._on_failure, "addFailure"),
            "addError": partial(self._on_failure, "addError"),
            "addSubTest": self._on_subtest,
        }
        self._real = {name: getattr(result, name) for name in listeners if hasattr(result, name)}
        vars(result).update({name: listeners[name] for name in self._real})

    def end(self, result: Any) -> None:
        vars(result).update(self._real)
        if not result.shouldStop:
            self._record("skipped", list(self._waiting), "it did not run")
            self._record("end", [""])

    def _on_success(self, test: Any) -> None:
        self._record("passed", self._ids(test))
        self._real["addSuccess"](test)

    def _on_skip(self, test: Any, reason: object) -> None:
        outcome = "no tests" if unittest_cases.is_whole_file(test) else "skipped"
        self._record(outcome, self._ids(test), str(reason))
        self._real["addSkip"](test, reason)

    def _on_expected_failure(self, test: Any, error: Any) -> None:
        self._record("skipped", self._ids(test), "expected failure")
        self._real["addExpectedFailure"](test, error)

    def _on_unexpected_success(self, test: Any) -> None:
        tests = self._ids(test)
        self._record("failed", tests, "unexpected success: it is marked as an expected failure")
        if not all(map(self._is_known, tests)):
            self._real["addUnexpectedSuccess"](test)

    def _on_subtest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is None:
            self._real["addSubTest"](test, subtest, error)
        else:
            self._on_failure("addFailure", test, error, f"{subtest._subDescription()} ")

    def _on_failure(self, method: str, test: Any, error: Any, label: str = "") -> None:
        message, trace = self._cases.failure(test, error)
        if self._trial and "NameError" in message:
            message += "\n".join(self._trial.load_errors(test))
        tests = self._ids(test)
        outcome = "unloaded" if unittest_cases.is_whole_file(test) else "failed"
        self._record(outcome, tests, label + message, trace)
        if self._is_in_worker:  # Django would stop at a traceback, which it cannot pickle.
            error = (AssertionError, AssertionError(message), None)
        if not all(map(self._is_known, tests)):
            self._real[method](test, error)

    def _ids(self, test: Any) -> list[str]:
        """A set-up speaks for the tests that it kept from running, and a tear-down for the last."""
        if isinstance(test, unittest.TestCase):
            is_subtest = hasattr(test, "_subDescription")
            return [self._cases.id_of(vars(test)["test_case"] if is_subtest else test)]
        set_up = re.fullmatch(_SET_UP, test.id())
        if not set_up:
            return [self._latest or test.id()]
        return [
            name
            for name, owner in self._waiting.items()
            if set_up["scope"] in (owner.__module__, f"{owner.__module__}.{owner.__qualname__}")
        ] or [self._latest or test.id()]

    def _record(self, outcome: str, tests: list[str], message: str = "", trace: str = "") -> None:
        for test in tests:
            self._waiting.pop(test, None)
            self._latest = test
            line = [outcome, test, message[:_TEXT_CHARACTERS], trace[:_TEXT_CHARACTERS]]
            self._stream.write(dumps(line) + "\n")
