"""How a run stands after its last receipt, and which of the report's figures count it."""

from __future__ import annotations

from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

from outcome_gate.receipts.decoding import Receipt
from outcome_gate.rules.states import REPAIRABLE, Reason, State, needs_person


class NoVerdict(StrEnum):
    """The report's own states, for a run that no check has settled."""

    UNFINISHED = auto()
    WAIVED = auto()


class Mark(StrEnum):
    """What a figure counts. page.js filters by the same words."""

    PERSON = auto()
    CAUGHT = auto()
    DISCLOSED = auto()
    # Of deliveries:
    DELIVERY = auto()
    VERIFIED = auto()
    FIRST_TIME = auto()
    REPAIRED = auto()
    EXISTENCE_ONLY = auto()
    USERS = auto()
    AGENTS = auto()
    # Of guards:
    GUARD = auto()
    HELD = auto()
    GUARD_CAUGHT = auto()
    # Of pieces of work:
    UNCHECKED = auto()
    NO_CONTRACT = auto()
    NOTHING = auto()


class Ending(NamedTuple):
    """Its words may be those of a later release."""

    contract: str | None
    role: str | None  # Release 0.1.0 wrote none.
    chosen_by: str | None
    state: str = NoVerdict.UNFINISHED.value
    reason: str | None = None
    false_completions: int = 0
    work_failed: bool = False
    existence_only: bool = False
    has_disclosures: bool = False
    validators: tuple[tuple[str, str | None], ...] = ()  # The name and digest of each.

    @property
    def contract_label(self) -> str:
        return self.contract or "(unknown tag)"

    @property
    def is_guard(self) -> bool:
        return self.role == "guard"

    @property
    def validator_versions(self) -> list[str]:
        versions = set()
        for name, digest in self.validators:
            version = digest[:_SHOWN_DIGEST] if digest else "(not run)"
            versions.add(f"{name} {version}")
        return sorted(versions)


# Runs that ended alike share one value, which keeps a million of them small.
shared = cache(Ending)
# An enum's member is slow to look up and to compare, and these are needed for every receipt.
_VERIFIED = State.VERIFIED.value
_WAIVED = NoVerdict.WAIVED.value
_UNCHECKED_REASONS = {Reason.WAIVED.value, Reason.EARLIER_DOUBT.value}

FAILURES = {state.value for state in (*REPAIRABLE, State.NEEDS_HUMAN)}
_SHOWN_DIGEST = 8


@cache
def marks(run: Ending) -> frozenset[Mark]:
    is_verified = run.state == State.VERIFIED
    was_caught = run.false_completions > 0
    holds = {
        Mark.PERSON: _is_for_a_person(run),
        Mark.CAUGHT: was_caught,
        Mark.DISCLOSED: run.has_disclosures,
    }
    if run.is_guard:
        holds |= {Mark.GUARD: True, Mark.HELD: is_verified, Mark.GUARD_CAUGHT: was_caught}
    else:
        holds |= {
            Mark.DELIVERY: True,
            Mark.VERIFIED: is_verified,
            Mark.FIRST_TIME: is_verified and not was_caught,
            Mark.REPAIRED: is_verified and was_caught,
            Mark.EXISTENCE_ONLY: is_verified and run.existence_only,
            Mark.USERS: run.chosen_by != "agent",
            Mark.AGENTS: run.chosen_by == "agent",
        }
    return frozenset(mark for mark in holds if holds[mark])


def _is_for_a_person(run: Ending) -> bool:
    if run.state in (State.VERIFIED, *NoVerdict):
        return False
    # The receipts of release 0.1.0 count as they did then.
    was_left_failing = run.role is not None and run.state in FAILURES
    return (
        needs_person(run.state, run.reason) or was_left_failing or run.work_failed or run.is_guard
    )


def after(run: Ending, receipt: Receipt) -> Ending:
    is_check = receipt.kind == "outcome" and receipt.reason not in _UNCHECKED_REASONS
    if not is_check or run.state == _WAIVED:
        return _after_no_check(run, receipt)
    state = receipt.state or State.UNVERIFIED
    caught = run.false_completions
    is_false_claim = state in FAILURES and not receipt.work_failed
    # A failure that is let through repeats the last block, unless there was none.
    if is_false_claim and (receipt.decision == "block" or not caught):
        caught += 1
    if receipt.provisional and state == _VERIFIED:
        state = NoVerdict.UNFINISHED
    existence_only = bool(receipt.artifacts)
    has_disclosures = False
    validators: tuple[tuple[str, str | None], ...] = ()
    for artifact in receipt.artifacts:
        existence_only = existence_only and artifact.existence_only
        has_disclosures = has_disclosures or bool(artifact.disclosed)
        for validator in artifact.validators:
            validators += ((validator.name, validator.sha256),)
        if artifact.validator and not artifact.validators:
            validators += ((artifact.validator, None),)
    return shared(
        receipt.contract,
        receipt.role or run.role,
        receipt.chosen_by or run.chosen_by,
        state,
        receipt.reason,
        caught,
        receipt.work_failed,
        existence_only,
        has_disclosures,
        validators,
    )


def _after_no_check(run: Ending, receipt: Receipt) -> Ending:
    if receipt.decision == "waive" or receipt.reason == Reason.WAIVED:
        run = run._replace(state=_WAIVED, reason=None)
    # One task passed, and the run is still in doubt.
    passed_in_doubt = receipt.kind == "outcome" and receipt.reason == Reason.EARLIER_DOUBT
    if passed_in_doubt and run.state not in (_WAIVED, State.UNCERTAIN):
        run = run._replace(state=State.UNCERTAIN, reason=receipt.reason)
    role = receipt.role or run.role
    chosen_by = receipt.chosen_by or run.chosen_by
    return shared(*run._replace(role=role, chosen_by=chosen_by))
