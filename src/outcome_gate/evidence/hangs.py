"""Tells a change that hangs from a check that is only slow, by how long the check used to take."""

from __future__ import annotations

from outcome_gate.rules.facts import Fact, Finding
from outcome_gate.rules.states import Reason, State
from outcome_gate.system import store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import Spec

REASONS = (Reason.TIMED_OUT, Reason.MAY_HANG)
KINDS = ("tests", "command")  # These run the project's own code.
_TIMES_AS_LONG = 2


def note_finish(spec: Spec, context: CheckContext, seconds: float) -> None:
    store.write(_file(spec, context), {"seconds": seconds})


def explained(found: Finding, spec: Spec, context: CheckContext) -> Finding:
    """With no record of the working tree, a delay cannot be laid at the work's door."""
    if context.has_waited:
        return found.with_facts([_after_a_wait(fact) for fact in found.facts])
    if spec["kind"] not in KINDS or not context.baseline.snapshot:
        return found
    waited = found.details["duration_ms"] / 1000
    if found.reason is not Reason.TIMED_OUT:
        if found.state is State.VERIFIED:
            note_finish(spec, context, waited)
        return found
    used_to_take = store.recall(_file(spec, context)).get("seconds")
    if used_to_take is None:
        return found
    is_much_slower = waited > _TIMES_AS_LONG * used_to_take
    if not is_much_slower or context.snapshot() == context.baseline.snapshot:
        return found
    return found.with_facts([_as_hang(fact, used_to_take) for fact in found.facts])


def _after_a_wait(fact: Fact) -> Fact:
    if fact.reason is not Reason.TIMED_OUT:
        return fact
    return fact.saying(f"after a wait for another gate in this checkout, {fact.seen}")


def _as_hang(fact: Fact, used_to_take: float) -> Fact:
    if fact.reason is not Reason.TIMED_OUT:
        return fact
    expected = f"an end, as before, after about {max(1, round(used_to_take))} s"
    seen = f"your change may hang, as in an endless loop or a wait: {fact.seen}"
    return Fact(fact.condition, Reason.MAY_HANG, expected, seen)


def _file(spec: Spec, context: CheckContext) -> str:
    return context.memory_file("seconds", spec)
