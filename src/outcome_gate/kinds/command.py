"""A command's exit status."""

from __future__ import annotations

from outcome_gate.evidence import programs
from outcome_gate.evidence.suite_lock import SuiteLock
from outcome_gate.rules import classify
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import quoted_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import CheckedKeys, CommandSpec


def prepare(keys: CheckedKeys) -> CommandSpec:
    spec: CommandSpec = keys
    return spec


def promise(spec: CommandSpec) -> str:
    return f"{quoted_command(spec['command'])} exits 0"


def observe(spec: CommandSpec, context: CheckContext) -> Iterator[Fact]:
    argv, env = context.command(spec["command"], spec)
    with SuiteLock(spec["command"], spec, context) as lock:
        lock.take()
        ran = programs.run(argv, env, context)
    finished = ran.finished
    output = finished.text if finished.status else ""
    exited = classify.exit_status("command", finished.status, output)
    exited.expected = promise(spec)
    folder = spec.get("validators_folder", "validators")  # An older version's pin lacks it.
    if output:
        from outcome_gate.evidence import repairs  # A pass is spared it.

        context.failed = repairs.files_named(output, context)
    yield programs.excused(exited, ran, folder, context)
    if finished.status:
        return
    if "contains" in spec or "absent" in spec or "matches" in spec:
        from outcome_gate.evidence import texts  # Most commands are spared it.

        for fact in texts.facts(spec, context, classify.plain(finished.text)):
            yield _with_output(fact, finished.text) if fact.reason else fact
    if context.blocks_of(spec):
        from outcome_gate.evidence import repairs  # A first pass is spared it.

        yield from repairs.doubts(spec["command"], spec, context)


def _with_output(fact: Fact, output: str) -> Fact:
    where = "present in" if fact.reason is Reason.TEXT_PRESENT else "absent from"
    return Fact(fact.condition, fact.reason, fact.expected, f"{where}: {output}")
