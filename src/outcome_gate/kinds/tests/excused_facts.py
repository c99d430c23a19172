"""What the agent and the user are told of the failures that are not the agent's to repair."""

from __future__ import annotations

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import clip, first_few

_SHOWN_TESTS = 10
_GIST_CHARACTERS = 200


def inherited(test: str, report: Report, folder: str, suite: object) -> Fact:
    """Its token is the same in every run of that `suite`, so that it blocks only once."""
    name = names.runnable(test, folder)
    seen = f"{name} fails, and also fails without this work: {_gist(report, test)}"
    fact = Fact("inherited failures", Reason.INHERITED_FAILURE, "a green suite", seen)
    return fact.approvable([suite, test])


def flaky(test: str, report: Report, folder: str) -> Fact:
    cause = "is flaky, or depends on other tests: on the same tree it passed once"
    seen = f"{names.runnable(test, folder)} {cause}. In the whole suite: {_gist(report, test)}"
    return Fact("flakes", Reason.FLAKY_TEST, "one whole green run", seen).approvable(test)


def asked_for(tests: set[str], folder: str) -> Fact:
    listed = first_few(sorted(names.runnable(test, folder) for test in tests), _SHOWN_TESTS)
    seen = f"only tests were changed, and only new ones fail: {listed}"
    return Fact("new tests", Reason.NEW_TESTS_FAIL, "code that passes them", seen)


def _gist(report: Report, test: str) -> str:
    return clip(report.gist(test), _GIST_CHARACTERS)
