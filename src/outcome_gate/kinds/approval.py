"""A person's decision on other artifacts' exact bytes."""

from __future__ import annotations

from outcome_gate.rules import hashing
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import ApprovalSpec, CheckedKeys


def prepare(keys: CheckedKeys) -> ApprovalSpec:
    spec: ApprovalSpec = keys
    return {**spec, "targets": spec["approval"], "target_kinds": ["file", "url", "sql", "git"]}


def promise(spec: ApprovalSpec) -> str:
    return f"a person approves {', '.join(spec['targets'])}; you cannot do that for them"


def observe(spec: ApprovalSpec, context: CheckContext) -> Iterator[Fact]:
    digests = context.digests_of(spec["targets"])
    context.details["sha256"] = hashing.digest(digests)
    seen = ", ".join(f"{name} (digest {digest[:12]})" for name, digest in digests.items())
    expected = "a person's approval of exactly these bytes"
    fact = Fact("approval", Reason.APPROVAL_PENDING, expected, seen)
    pending = fact.approvable([spec["id"], digests])
    pending.files = {}
    for name in spec["targets"]:
        pending.files |= context.read_for[name].files
    yield pending
