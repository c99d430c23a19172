"""What a check found: a fact for each condition, and a finding for each artifact."""

from __future__ import annotations

from outcome_gate.rules import hashing
from outcome_gate.rules.disclosures import Disclosure
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.states import Reason, State, worst

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import ClassVar

    from outcome_gate.rules.receipt import ArtifactDetails


class FileMark(Record):
    """A file as it was judged."""

    signature: str  # Of its size and times. Empty if they may hide a later write.
    sha256: str


class Fact(Record):
    condition: str
    reason: Reason | None  # None: the condition holds.
    expected: str
    seen: str
    token: str | None = None  # Names exactly what a person would approve.
    files: dict[str, FileMark] | None = None  # Those that they would review.
    quotes_nothing: bool = False  # What was seen may be shown even of a sensitive artifact.

    def __init__(self, condition: str, reason: Reason | None, expected: str, seen: str) -> None:
        self.condition = condition
        self.reason = reason
        self.expected = expected
        self.seen = seen

    @classmethod
    def of(cls, condition: str, holds: bool, otherwise: Reason, expected: str, seen: str) -> Fact:
        return cls(condition, None if holds else otherwise, expected, seen)

    @classmethod
    def from_json(cls, stored: Json) -> Fact:
        fact = cls._with_stored_fields(stored)
        fact.reason = Reason(fact.reason) if fact.reason else None
        if stored.get("files"):
            fact.files = {
                file: FileMark(signature=signature, sha256=sha256)
                for file, (signature, sha256) in stored["files"].items()
            }
        return fact

    def to_json(self) -> Json:
        if not self.files:
            return super().to_json()
        files = {file: [mark.signature, mark.sha256] for file, mark in self.files.items()}
        return super().to_json() | {"files": files}

    @property
    def state(self) -> State:
        return self.reason.state if self.reason else State.VERIFIED

    @property
    def awaits_approval(self) -> bool:
        return self.token is not None and self.reason is not Reason.APPROVED

    def saying(self, seen: str) -> Fact:
        reworded = self.copy()
        reworded.seen = seen
        return reworded

    def quoting_nothing(self) -> Fact:
        marked = self.copy()
        marked.quotes_nothing = True
        return marked

    def approvable(self, exactly: object) -> Fact:
        """An approval covers `exactly`, and is void once that differs."""
        offered = self.copy()
        offered.token = hashing.digest([self.reason, exactly])
        return offered

    def after_approvals(self, approved: list[str]) -> Fact:
        if self.token not in approved:
            return self
        return self.because(Reason.APPROVED)

    def because(self, reason: Reason) -> Fact:
        other = self.copy()
        other.reason = reason
        return other


class Finding(Record):
    artifact_id: str
    state: State
    reason: Reason | None
    facts: list[Fact]
    details: ArtifactDetails  # The part that is safe for a receipt.
    tree_digest: str | None = None  # Of the tree that it was given on, if it may serve again there.
    disclosures: tuple[Disclosure, ...] = ()
    failed: tuple[str, ...] = ()  # The tests that failed, or the files that a failed command named.
    delivered: tuple[str, ...] = ()  # What is new: a fresh artifact, or tests that old code fails.
    was_met_before: bool = False  # The test that a tag names passed at the start.
    has_failed_first_try: bool = False  # A new test fails, and has not passed before.

    STORED_AS: ClassVar[dict[str, str]] = {"details": "record", "tree_digest": "stands_for"}

    @classmethod
    def of(cls, artifact_id: str, facts: list[Fact], details: ArtifactDetails) -> Finding:
        state = worst(fact.state for fact in facts)
        reason = first_reason(state, facts)
        return cls(
            artifact_id=artifact_id, state=state, reason=reason, facts=facts, details=details
        )

    @classmethod
    def from_json(cls, stored: Json) -> Finding:
        finding = cls._with_stored_fields(stored)
        finding.state = State(finding.state)
        finding.reason = Reason(finding.reason) if finding.reason else None
        finding.facts = [Fact.from_json(fact) for fact in stored["facts"]]
        finding.disclosures = tuple(Disclosure(**one) for one in stored.get("disclosures", []))
        finding.failed = tuple(finding.failed)
        finding.delivered = tuple(finding.delivered)
        return finding

    def with_facts(self, facts: list[Fact]) -> Finding:
        other = self.copy()
        other.facts = facts
        other.state = worst(fact.state for fact in facts)
        other.reason = first_reason(other.state, facts)
        return other

    @property
    def digest(self) -> str | None:
        """Of the bytes that were judged. It is keyed if the artifact is sensitive."""
        return self.details["sha256"] or self.details.get("hmac_sha256")


class Evidence(Record):
    """All that one look at a run found."""

    run_facts: list[Fact]  # About the run as a whole, such as a changed pin.
    findings: list[Finding]
    unchecked_branches: list[str] | None = None  # Other than the agent's present one.
    notice: str = ""  # For the user, whatever the verdict.

    @property
    def facts(self) -> list[Fact]:
        about_artifacts = [fact for finding in self.findings for fact in finding.facts]
        return [*self.run_facts, *about_artifacts]

    @property
    def disclosures(self) -> list[Disclosure]:
        return [one for finding in self.findings for one in finding.disclosures]

    @property
    def has_changed_pin(self) -> bool:
        return any(fact.reason is Reason.PIN_CHANGED for fact in self.run_facts)

    @property
    def state(self) -> State:
        """A changed pin comes before anything else."""
        if self.has_changed_pin:
            return State.UNCERTAIN
        of_artifacts = worst(finding.state for finding in self.findings)
        return worst([of_artifacts, *(fact.state for fact in self.run_facts)])

    @property
    def reason(self) -> Reason | None:
        if self.has_changed_pin:
            return Reason.PIN_CHANGED
        return first_reason(self.state, self.facts)


def first_reason(state: State, facts: Iterable[Fact]) -> Reason | None:
    reasons = (fact.reason for fact in facts if fact.reason and fact.state is state)
    return next(reasons, None)
