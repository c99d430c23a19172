"""A command's exit status."""

from __future__ import annotations

from outcome_gate.rules import classify
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import quoted_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.facts import Fact
    from outcome_gate.rules.specs import Spec


def prepare(spec: Spec) -> Spec:
    return spec


def promise(spec: Spec) -> str:
    return f"{quoted_command(spec['command'])} exits 0"


def observe(spec: Spec, context: CheckContext) -> Iterator[Fact]:
    finished = context.execute(*context.command(spec["command"], spec))
    context.details["validator_exit_code"] = finished.status
    fact = classify.exit_status(
        "command", finished.status, finished.text if finished.status else ""
    )
    if fact.reason == "nonzero_exit":
        from outcome_gate.evidence import crashes

        folder = spec.get("validators_folder", "validators")  # An older version's pin lacks it.
        fact = crashes.excused(fact, finished.text, folder, context)
    fact.expected = promise(spec)
    yield fact
    for needle in [] if finished.status else context.fill(spec.get("contains", [])):
        fact = classify.occurs(
            "contains", needle, classify.plain(finished.text), Reason.TEXT_ABSENT
        )
        yield fact.saying(f"absent from: {finished.text}") if fact.reason else fact
