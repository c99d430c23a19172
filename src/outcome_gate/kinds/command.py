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
    from outcome_gate.rules.specs import CheckedKeys, CommandSpec
    from outcome_gate.system.process import Finished


def prepare(keys: CheckedKeys) -> CommandSpec:
    spec: CommandSpec = keys
    return spec


def promise(spec: CommandSpec) -> str:
    return f"{quoted_command(spec['command'])} exits 0"


def observe(spec: CommandSpec, context: CheckContext) -> Iterator[Fact]:
    argv, env = context.command(spec["command"], spec)
    finished = context.execute(argv, env)
    context.details["validator_exit_code"] = finished.status
    exited = _exit_status(spec, context, finished)
    exited.expected = promise(spec)
    yield exited
    if finished.status:
        return
    for needle in context.fill(spec.get("contains", [])):
        yield _contains(needle, finished.text)


def _exit_status(spec: CommandSpec, context: CheckContext, finished: Finished) -> Fact:
    output = finished.text if finished.status else ""
    fact = classify.exit_status("command", finished.status, output)
    if fact.reason is not Reason.NONZERO_EXIT:
        return fact
    from outcome_gate.evidence import crashes  # A pass is spared it.

    folder = spec.get("validators_folder", "validators")  # An older version's pin lacks it.
    return crashes.excused(fact, output, folder, context)


def _contains(needle: str, output: str) -> Fact:
    fact = classify.occurs("contains", needle, classify.plain(output), Reason.TEXT_ABSENT)
    return fact.saying(f"absent from: {output}") if fact.reason else fact
