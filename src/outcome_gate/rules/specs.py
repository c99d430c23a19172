"""Each kind's keys, as a contract pins them. Only the type checker imports this module.

A spec is one artifact of a contract, after the reader and the kind's `prepare` have been over it.
docs/contracts.md says what each key means.
"""

from typing import Any, Literal, NotRequired, TypedDict

from outcome_gate.rules.contract import Patterns

KindName = Literal["file", "command", "tests", "url", "sql", "git", "approval", "judge"]
Freshness = Literal["changed", "written", "any"]
Command = str | list[str]  # A shell's text, or a program with its arguments.
# An artifact's JSON, once the schema has passed it. The type checker cannot see what the schema
# proved, so each kind's `prepare` says which spec these keys make.
CheckedKeys = Any


class PinnedFile(TypedDict):
    """A file in the validators folder."""

    name: str
    path: str
    sha256: str | None


class Validator(PinnedFile):
    """It has one of these two."""

    schemas: NotRequired[dict[str, str]]  # The path of each, by the address that it is asked for.
    argv: NotRequired[list[str]]


class CommonKeys(TypedDict):
    id: str
    sensitive: bool
    validator: list[Validator]
    observe_for: NotRequired[float]
    dir: NotRequired[str]  # Where its program runs, unless that is the project's root.
    env: NotRequired[list[str] | dict[str, str]]


class TextKeys(CommonKeys):
    contains: NotRequired[list[str]]
    absent: NotRequired[list[str]]
    matches: NotRequired[list[str]]


class ContentKeys(TextKeys):
    """For the kinds whose artifact has bytes."""

    identity: NotRequired[str | dict[str, Any]]
    sha256: NotRequired[str]
    min_bytes: NotRequired[int]
    columns: NotRequired[list[str]]
    min_rows: NotRequired[int]
    not_null: NotRequired[list[str]]
    unique: NotRequired[list[str]]
    is_from_tag: NotRequired[bool]


class OpinionKeys(CommonKeys):
    """For the kinds that are about other artifacts."""

    targets: list[str]
    target_kinds: list[KindName]


class FileSpec(ContentKeys):
    kind: Literal["file"]
    file: str
    fresh: Freshness
    min_files: int
    max_age: NotRequired[float]
    adds: NotRequired[list[str]]
    outside: NotRequired[bool]
    check_format: NotRequired[bool]


class CommandSpec(TextKeys):
    kind: Literal["command"]
    command: Command
    validators_folder: NotRequired[str]


class TestsSpec(CommonKeys):
    kind: Literal["tests"]
    tests: Command
    min_passed: int
    must_pass: list[str]
    known_failures: list[str]
    tag: NotRequired[str]  # The name of the one that made the contract.
    is_last_suite: NotRequired[bool]
    runner: NotRequired[str]
    reports: NotRequired[list[str]]
    compare: NotRequired[Literal["confined", "anywhere"]]
    on_committed: NotRequired[bool]  # A `git` artifact of its contract wants everything committed.


class UrlSpec(ContentKeys):
    kind: Literal["url"]
    url: str
    status: int
    headers: dict[str, str]
    request_headers: dict[str, str]
    browser: dict[str, list[str]]
    canonical: NotRequired[str]


class SqlSpec(ContentKeys):
    kind: Literal["sql"]
    sql: str
    database: str
    equals: NotRequired[Any]


class GitRules(TypedDict):
    committed: bool
    pushed: bool
    touches: list[tuple[str, Patterns]]  # Each line as it was written, and as it is matched.


class GitSpec(CommonKeys):
    kind: Literal["git"]
    git: GitRules


class ApprovalSpec(OpinionKeys):
    kind: Literal["approval"]
    approval: list[str]


class JudgeSpec(OpinionKeys):
    kind: Literal["judge"]
    judge: str
    rubric: PinnedFile
    run: Command
    model: NotRequired[str]


Spec = FileSpec | CommandSpec | TestsSpec | UrlSpec | SqlSpec | GitSpec | ApprovalSpec | JudgeSpec
