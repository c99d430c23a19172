"""The one line that tells the user what a checked turn came to."""

from __future__ import annotations

from outcome_gate.rules.policy import Outcome
from outcome_gate.rules.text import first_few, plural, printable

_SHOWN_NAMES = 3
_SHOWN_RUNS = 5


def in_one_line(verified: list[Outcome]) -> str:
    if not verified:
        return ""
    delivered = [_delivery(outcome) for outcome in verified if outcome.role.is_delivery]
    if delivered:
        result = f"delivered: {first_few(delivered, _SHOWN_RUNS, separator='; ')}."
    else:
        result = _guards(verified)
    every = (one.sentence for outcome in verified for one in outcome.evidence.disclosures)
    return printable(" ".join([f"outcome-gate: {result}", *dict.fromkeys(every)]))


def _delivery(outcome: Outcome) -> str:
    run = outcome.run
    evidence = outcome.role.evidence
    if run.asks_for_a_failure:
        return f"the new test {first_few(evidence, _SHOWN_NAMES)} runs and fails, as asked"
    tests_that_ran = _tests_of(outcome)
    of_tests = [name for name in evidence if name in tests_that_ran]
    of_others = [name for name in evidence if name not in tests_that_ran]
    parts = []
    if of_others:
        verb = "has" if len(of_others) == 1 else "have"
        parts.append(f"{first_few(of_others, _SHOWN_NAMES)} {verb} new content")
    if of_tests:
        verbs = ("fails", "passes") if len(of_tests) == 1 else ("fail", "pass")
        tests = first_few(of_tests, _SHOWN_NAMES)
        parts.append(f"{tests} {verbs[0]} on the old code and {verbs[1]} now")
    if not run.tag and not run.is_bound_by_change:
        parts.append(f"the contract {run.contract} is met{_passes([outcome])}")
    return ", and ".join(parts)


def _guards(verified: list[Outcome]) -> str:
    passes = _passes(verified)
    if any(outcome.run.tag for outcome in verified):
        return f"nothing broke{passes}, and what the tag names is nothing new."
    if passes:
        return f"nothing broke{passes}, and no test shows the change."
    contracts = ", ".join(dict.fromkeys(name for each in verified for name in each.run.suites))
    return f"nothing broke (checked by {contracts}), and no check shows the change."


def _tests_of(outcome: Outcome) -> set[str]:
    suites = [each for each in outcome.evidence.findings if each.details["kind"] == "tests"]
    return {name for suite in suites for name in suite.delivered}


def _passes(outcomes: list[Outcome]) -> str:
    """Several runs may have checked one suite."""
    counts = {
        (finding.artifact_id, finding.details["tests"]["passed"]): finding.details["tests"][
            "passed"
        ]
        for outcome in outcomes
        for finding in outcome.evidence.findings
        if "tests" in finding.details
    }
    return f" ({plural(sum(counts.values()), 'test')} passed)" if counts else ""
