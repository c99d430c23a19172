"""A verification as `--json` prints it."""

from outcome_gate.rules import feedback
from outcome_gate.rules.facts import Finding
from outcome_gate.rules.policy import Outcome
from outcome_gate.rules.record import Json


def outcome_as_json(outcome: Outcome) -> Json:
    return {
        "run_id": outcome.run.id,
        "contract": outcome.run.contract,
        "state": outcome.verdict.state,
        "reason": outcome.reason,
        "findings": [_finding_as_json(finding) for finding in outcome.evidence.findings],
        "feedback": "" if outcome.is_verified else feedback.for_agent([outcome]),
    }


def _finding_as_json(finding: Finding) -> Json:
    first_fact = finding.facts[0] if finding.facts else None
    return {
        "artifact_id": finding.artifact_id,
        "state": finding.state,
        "reason": finding.reason,
        "expected": first_fact.expected if first_fact else "",
        "seen": first_fact.seen if first_fact else "",
    }
