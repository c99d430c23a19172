"""Deliveries and guards. A guard shows only that nothing broke."""

from __future__ import annotations

from outcome_gate.rules import hashing
from outcome_gate.rules.facts import Evidence
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import State


class Credit(Record):
    """Who first showed one new test or artifact."""

    run: str
    work: str | None


class Role(Record):
    is_delivery: bool
    is_credited: bool  # It is a delivery check for this very piece of work.
    evidence: list[str]  # The new tests and artifacts that the run is credited with,
    own_evidence: list[str]  # and those of them that this piece is.


def new_evidence(run: Run, evidence: Evidence) -> dict[str, str]:
    """By keys that are the same for every run that starts from the same prompt.

    A test is evidence once when it fails as it was asked to, and once more when it passes.
    """
    return {
        hashing.digest([run.started, run.tree, run.asks_for_a_failure, name, finding.digest]): name
        for finding in evidence.findings
        if finding.state is State.VERIFIED or finding.details["kind"] == "tests"
        for name in finding.delivered
    }


def at_start(run: Run, work: str | None) -> Role:
    is_asked_for = not run.is_bound_by_change
    is_credited = is_asked_for and _asked(run, work)
    return Role(is_delivery=is_asked_for, is_credited=is_credited, evidence=[], own_evidence=[])


def after_check(run: Run, work: str | None, evidence: Evidence, credits: dict[str, Credit]) -> Role:
    """`credits` has an entry for each piece of new evidence."""
    names = new_evidence(run, evidence)
    of_run = [key for key in names if credits[key].run == run.id]
    of_piece = [key for key in of_run if credits[key].work == work]
    was_met_before = any(finding.was_met_before for finding in evidence.findings)
    # A tag only promises new evidence. Once it holds, the evidence alone counts.
    goes_by_evidence = bool(run.tag) and (evidence.state is State.VERIFIED or was_met_before)
    asked = at_start(run, work)
    return Role(
        is_delivery=bool(of_run) or (asked.is_delivery and not goes_by_evidence),
        is_credited=bool(of_piece) or (asked.is_credited and not goes_by_evidence),
        evidence=[names[key] for key in of_run],
        own_evidence=[names[key] for key in of_piece],
    )


def _asked(run: Run, work: str | None) -> bool:
    return run.asked_for_by is None or work in run.asked_for_by
