"""The kinds of outcome. Each is one module, imported only when a contract uses it."""

from __future__ import annotations

from outcome_gate.rules.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Protocol, TypeVar

    import outcome_gate.kinds.approval
    import outcome_gate.kinds.command
    import outcome_gate.kinds.file.check
    import outcome_gate.kinds.git.check
    import outcome_gate.kinds.judge
    import outcome_gate.kinds.sql.check
    import outcome_gate.kinds.tests.check
    import outcome_gate.kinds.url.check
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules import specs
    from outcome_gate.rules.facts import Fact
    from outcome_gate.rules.record import Json

    OwnSpec = TypeVar("OwnSpec", bound=specs.Spec)

    class Kind(Protocol[OwnSpec]):
        def prepare(self, keys: Json, /) -> OwnSpec:
            """Settle what the schema cannot, once, when the contract is read. Raises BadInput."""

        def promise(self, spec: OwnSpec, /) -> str:
            """What the agent is told to deliver."""

        def observe(self, spec: OwnSpec, context: CheckContext, /) -> Iterator[Fact]:
            """Yield facts in the order of `states.ORDER`.

            Digests and times for the receipt go in `context.details`.
            """

    # These make the type checker hold each module to the protocol.
    _FILE: Kind[specs.FileSpec] = outcome_gate.kinds.file.check
    _COMMAND: Kind[specs.CommandSpec] = outcome_gate.kinds.command
    _TESTS: Kind[specs.TestsSpec] = outcome_gate.kinds.tests.check
    _URL: Kind[specs.UrlSpec] = outcome_gate.kinds.url.check
    _SQL: Kind[specs.SqlSpec] = outcome_gate.kinds.sql.check
    _GIT: Kind[specs.GitSpec] = outcome_gate.kinds.git.check
    _APPROVAL: Kind[specs.ApprovalSpec] = outcome_gate.kinds.approval
    _JUDGE: Kind[specs.JudgeSpec] = outcome_gate.kinds.judge


class _Entry(Record):
    module: str
    evidence_source: str  # As a receipt gives it.


_KINDS = {
    "file": _Entry(module="file.check", evidence_source="local_file_stat"),
    "command": _Entry(module="command", evidence_source="command_exit_status"),
    "tests": _Entry(module="tests.check", evidence_source="junit_report"),
    "url": _Entry(module="url.check", evidence_source="http_response"),
    "sql": _Entry(module="sql.check", evidence_source="database_query"),
    "git": _Entry(module="git.check", evidence_source="git_repository"),
    "approval": _Entry(module="approval", evidence_source="human_decision"),
    "judge": _Entry(module="judge", evidence_source="model_opinion"),
}
NAMES = tuple(_KINDS)
SOURCES = {name: entry.evidence_source for name, entry in _KINDS.items()}
SHELL_KEYS = ("command", "tests", "run")  # The keys whose text a shell reads.
# Their pass at a task's completion stands at Stop, while no file has changed.
COSTLY = ("tests", "judge")


def load(name: str) -> Kind[specs.Spec]:
    """Give it only the specs whose `kind` is `name`."""
    kind: Kind[specs.Spec] = __import__(f"{__name__}.{_KINDS[name].module}", fromlist=["observe"])
    return kind
