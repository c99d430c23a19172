"""Looks at each artifact of a contract, in the child process."""

from __future__ import annotations

import os
import time

from outcome_gate import kinds
from outcome_gate.evidence import hangs
from outcome_gate.evidence.context import Look, CheckContext
from outcome_gate.rules import classify
from outcome_gate.rules.errors import Unmet, explain
from outcome_gate.rules.states import REPAIRABLE
from outcome_gate.system import digests, process
from outcome_gate.system.isolation import isolated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.model import Baseline, Contract, Fact, Finding, Json, Run, Spec

QUOTE_NOTHING = (
    "not_found",
    "empty",
    "secret_unset",
    "extra_missing",
    "unreadable",
    "over_limit",
    "not_asked",
)
WITHHELD = "withheld, because the artifact is sensitive"


def findings(
    contract: Contract, run: Run, baseline: Baseline, deadline: float, all_facts: bool = False
) -> list[Finding]:
    """One finding for each artifact. If the child stalls or dies, none of them is `verified` for sure."""
    context = CheckContext(run, baseline, deadline)
    received, fault = isolated(
        lambda: look_at_all(contract["artifacts"], context, all_facts), deadline
    )
    latest: dict[str, Finding] = {finding["artifact_id"]: finding for finding in received}
    if fault:
        process.end_marked(context.mark, os.getpid())
        cut_short = [spec for spec in contract["artifacts"] if spec["id"] not in latest]
        for spec in cut_short or contract["artifacts"]:
            latest[spec["id"]] = classify.finding(
                spec["id"], [classify.fact("check", fault.reason, "", str(fault))], blank(spec)
            )
    return [latest[spec["id"]] for spec in contract["artifacts"]]


def look_at_all(specs: list[Spec], context: CheckContext, all_facts: bool) -> Iterator[Finding]:
    for spec in sorted(
        specs, key=lambda spec: "targets" in spec
    ):  # Others' results come before opinions on them.
        finding = judged(spec, context)
        context.findings[spec["id"]], context.looks[spec["id"]] = finding, context.look
        context.secrets.update(declared_secrets(specs))
        yield presentable(spec, finding, context, all_facts)
    # A validator, a later command or another process may have rewritten what was judged.
    for spec in specs:
        if changed := digests.first_changed(context.looks[spec["id"]].files):
            seen = f"{os.path.relpath(changed, context.tree)} changed while it was being checked"
            hint = "the same bytes throughout; a check that writes it must come before it in the contract"
            doubt = classify.fact("stable", "changed_during_check", hint, seen)
            finding = classify.finding(spec["id"], [doubt], context.findings[spec["id"]]["record"])
            yield presentable(spec, finding, context, all_facts)


def declared_secrets(specs: list[Spec]) -> list[str]:
    """Every program inherits them, so any artifact's output may show one that another declares."""
    names = [part.partition("}")[0] for part in str(specs).split("${env:")[1:]]
    names += [name for spec in specs if isinstance(spec.get("env"), list) for name in spec["env"]]
    return [os.environ[name] for name in names if os.environ.get(name)]


def judged(spec: Spec, context: CheckContext) -> Finding:
    def look() -> Finding:
        return hangs.explained(observed(spec, context), spec, context)

    context.look = Look()
    if spec["kind"] in kinds.COSTLY:
        from outcome_gate.evidence import standing

        return standing.finding(spec, context, look)
    if spec["kind"] in hangs.KINDS and context.baseline["snapshot"]:
        from outcome_gate.evidence import standing

        return standing.unless_it_hung(spec, context, look)
    return look()


def observed(spec: Spec, context: CheckContext) -> Finding:
    """Look again until the evidence is there or the artifact's `observe_for` ends."""
    began, pause = time.monotonic(), 0.05
    closes = min(began + spec.get("observe_for", 0), context.deadline - 1)
    while True:
        context.record, context.look = blank(spec), Look()
        finding = classify.finding(spec["id"], list(weighed(spec, context)), context.record)
        if (
            finding["state"] == "verified"
            or "targets" in spec
            or (left := closes - time.monotonic()) <= 0
        ):
            finding["record"]["duration_ms"] = round((time.monotonic() - began) * 1000)
            return finding
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, 1)


def weighed(spec: Spec, context: CheckContext) -> Iterator[Fact]:
    """A kind yields its facts lazily and in order, so nothing runs after one that needs a repair."""
    try:
        context.adopt_session_env()
        for fact in kinds.load(spec["kind"]).observe(spec, context):
            yield classify.after_approvals(fact, context.run["approved"])
            if classify.state_of(fact) in REPAIRABLE:
                return
    except Unmet as error:
        yield classify.fact(spec["kind"], error.reason, error.expected, str(error))
    except Exception as error:
        reason = "unreadable" if isinstance(error, OSError) else "gate_fault"
        yield classify.fact(spec["kind"], reason, "", explain(error))


def blank(spec: Spec) -> Json:
    return {
        "kind": spec["kind"],
        "evidence_source": kinds.SOURCES[spec["kind"]],
        "modified_at": None,
        "sha256": None,
        "expected_sha256": None,
        "validator": spec["validator"][0]["name"] if spec["validator"] else None,
        "validator_exit_code": None,
    }


def presentable(spec: Spec, finding: Finding, context: CheckContext, all_facts: bool) -> Finding:
    facts = []
    for fact in finding["facts"]:
        if all_facts or fact["reason"]:
            from outcome_gate.evidence.masking import masked

            quotes_content = fact["condition"] != "fresh" and fact["reason"] not in QUOTE_NOTHING
            seen = (
                WITHHELD
                if spec["sensitive"] and quotes_content
                else masked(fact["seen"], context.secrets)
            )
            shown: Fact = {
                **fact,
                "expected": masked(fact["expected"], context.secrets),
                "seen": seen,
            }
            facts.append(shown)
    return {**finding, "facts": facts}
