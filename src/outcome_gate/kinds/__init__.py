"""The kinds of outcome. Each is one module, imported only when a contract uses it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Protocol

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.facts import Fact
    from outcome_gate.rules.specs import Spec

    class Kind(Protocol):
        def prepare(self, spec: Spec) -> Spec:
            """Settle what the schema cannot, once, when the contract is read. Raises BadInput."""

        def promise(self, spec: Spec) -> str:
            """What the agent is told to deliver."""

        def observe(self, spec: Spec, context: CheckContext) -> Iterator[Fact]:
            """Yield facts in the order of `states.ORDER`, and note digests and times in `context.details`."""


# Each kind, with its receipts' `evidence_source`.
SOURCES = {
    "file": "local_file_stat",
    "command": "command_exit_status",
    "tests": "junit_report",
    "url": "http_response",
    "sql": "database_query",
    "git": "git_repository",
    "approval": "human_decision",
    "judge": "model_opinion",
}
NAMES = tuple(SOURCES)
SHELL_KEYS = ("command", "tests", "run")
WATCH_TREE = ("tests", "git")  # These need a snapshot of the working tree from the run's start.
COSTLY = (
    "tests",
    "judge",
)  # Their pass at a task's completion stands at Stop, while no file has changed.


def load(kind: str) -> Kind:
    name = f"{kind}.check" if kind in ("file", "tests", "url", "sql") else kind
    module: Kind = __import__(f"{__name__}.{name}", fromlist=["observe"])
    return module
