"""A person's decision on other artifacts' exact bytes."""

from __future__ import annotations

from outcome_gate.rules import classify, hashing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.model import Fact, Spec


def prepare(spec: Spec) -> Spec:
    return {**spec, "targets": spec["approval"], "target_kinds": ["file", "url", "sql", "git"]}


def promise(spec: Spec) -> str:
    return f"a person approves {', '.join(spec['targets'])}; you cannot do that for them"


def observe(spec: Spec, context: CheckContext) -> Iterator[Fact]:
    digests = context.digests_of(spec["targets"])
    context.record["sha256"] = hashing.digest(digests)
    seen = ", ".join(f"{name} (digest {digest[:12]})" for name, digest in digests.items())
    fact = classify.fact(
        "approval", "approval_pending", "a person's approval of exactly these bytes", seen
    )
    files = {
        file: mark for name in spec["targets"] for file, mark in context.looks[name].files.items()
    }
    yield {**classify.approvable(fact, [spec["id"], digests]), "files": files}
