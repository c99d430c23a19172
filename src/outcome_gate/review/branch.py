"""What a reviewer wants to know of a branch, for the terminal and as Markdown."""

from __future__ import annotations

import os

from outcome_gate.review import causes
from outcome_gate.review.markdown import code_span, list_item
from outcome_gate.rules import feedback, results
from outcome_gate.rules.policy import Outcome
from outcome_gate.rules.states import REPAIRABLE, UNSETTLED, State, worst
from outcome_gate.rules.text import clip, first_few, plural
from outcome_gate.runs.branch import BranchResult
from outcome_gate.workspace.bases import Base

NOTHING_CHECKED = "nothing was checked: no contract binds this branch's changes."
_FROM_THE_BASE = "Contracts, and the validators that they name, came from the base."
_LISTED = 50
_LINE_CHARACTERS = 500


def state_of(judged: BranchResult) -> State | None:
    """None if nothing was checked."""
    return worst(each.verdict.state for each in judged.outcomes) if judged.outcomes else None


def text(judged: BranchResult) -> str:
    verified = [outcome for outcome in judged.outcomes if outcome.is_verified]
    failed = [outcome for outcome in judged.outcomes if not outcome.is_verified]
    lines = list(map(feedback.in_full, failed))
    if not judged.outcomes:
        lines.append(f"outcome-gate: {NOTHING_CHECKED}")
    elif failed:
        lines += [f"outcome-gate: {each.run.contract} is verified." for each in verified]
    else:
        lines.append(results.in_one_line(verified))
    if judged.edited_checks:
        edited = first_few(judged.edited_checks, _LISTED)
        lines.append(f"outcome-gate: the branch changes {edited}. {_FROM_THE_BASE}")
    return "\n".join(lines)


def markdown(judged: BranchResult, base: Base) -> str:
    state = state_of(judged)
    outcomes = judged.outcomes
    headline = causes.of_state(state) if state else "nothing was checked"
    blocks = [
        f"## outcome-gate: {headline}",
        f"Everything since the merge base with {code_span(base.name)}.",
    ]
    delivered = [name for each in outcomes if each.is_verified for name in each.role.evidence]
    if state is State.VERIFIED and not any(each.role.is_delivery for each in outcomes):
        blocks.append("Nothing broke, and no test or artifact shows the change.")
    sections = {
        "What broke": _faults(outcomes, REPAIRABLE, base.top),
        "What needs a person": _faults(outcomes, UNSETTLED, base.top),
        "Delivered: new artifacts, and tests that fail on the old code": list(
            map(code_span, delivered)
        ),
        **_disclosures(outcomes),
        "The gate's own files that the branch changes": list(map(code_span, judged.edited_checks)),
        "Checked by": [_check(outcome, base.top) for outcome in outcomes],
    }
    blocks += [_section(title, items) for title, items in sections.items() if items]
    return "\n\n".join(blocks) + "\n"


def _faults(outcomes: list[Outcome], states: tuple[State, ...], top: str) -> list[str]:
    items = []
    for outcome in outcomes:
        for fact in feedback.faults_of(outcome):
            if fact.state not in states:
                continue
            lines = [
                clip(line, _LINE_CHARACTERS) for line in fact.seen.splitlines() if line.strip()
            ]
            if fact.expected:
                lines.append(f"Expected: {clip(fact.expected, _LINE_CHARACTERS)}")
            details = [f"\n  - {list_item(line)}" for line in _first(lines)]
            cause = f"{_contract(outcome, top)}: {causes.of_reason(fact.reason)}"
            items.append(cause + "".join(details))
    return items


def _disclosures(outcomes: list[Outcome]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for outcome in outcomes:
        for disclosure in outcome.evidence.disclosures:
            names = list(map(code_span, disclosure.listed))
            if disclosure.count > len(names):
                names.append(f"and {disclosure.count - len(names):,} more")
            sections.setdefault(disclosure.heading, []).extend(names)
    return sections


def _check(outcome: Outcome, top: str) -> str:
    role = "" if outcome.role.is_delivery else ", a guard"
    suites = [
        each.details["tests"] for each in outcome.evidence.findings if "tests" in each.details
    ]
    passes = f", {plural(sum(each['passed'] for each in suites), 'test')} passed" if suites else ""
    return f"{_contract(outcome, top)}{role}: {causes.of_state(outcome.verdict.state)}{passes}"


def _contract(outcome: Outcome, top: str) -> str:
    folder = os.path.relpath(outcome.run.tree, top)
    where = "" if folder == "." else f" in {code_span(folder)}"
    return code_span(outcome.run.contract) + where


def _section(title: str, items: list[str]) -> str:
    listed = [f"- {item}" for item in _first(list(dict.fromkeys(items)))]
    return "\n".join([f"### {title}", "", *listed])


def _first(items: list[str]) -> list[str]:
    others = len(items) - _LISTED
    return [*items[:_LISTED], f"and {others:,} more"] if others > 0 else items
