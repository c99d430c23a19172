"""All that a receipt may hold. Only the type checker imports this module.

No field is for a path, a URL, a prompt, task text, content or output. schemas/receipt.schema.json
describes the same fields for other programs, and a test keeps the two in step.
"""

from typing import Literal, NotRequired, TypedDict

from outcome_gate.rules.specs import KindName
from outcome_gate.rules.states import Reason, State

Signal = Literal["start", "outcome", "progress", "decision"]
Decision = Literal["allow", "block", "approve", "waive", "archive"]
Role = Literal["delivery", "guard"]
Chooser = Literal["user", "agent"]
Method = Literal["confined", "unconfined", "text"]
Topic = Literal[
    "changed_expectations",
    "adapted_tests",
    "edited_tests",
    "removed_tests",
    "new_skips",
    "empty_tests",
    "stubs",
    "flaky_tests",
    "inherited_failures",
]


class ValidatorDetails(TypedDict):
    name: str
    sha256: str | None
    duration_ms: int


class TestCounts(TypedDict):
    passed: int
    failed: int
    skipped: int
    lost: int | None
    delivered: NotRequired[int]
    tagged: NotRequired[int]
    method: NotRequired[Method]


class ArtifactDetails(TypedDict):
    """What a kind notes while it looks."""

    kind: KindName
    evidence_source: str
    modified_at: str | None
    sha256: str | None
    expected_sha256: str | None
    validator: str | None
    validator_exit_code: int | None
    hmac_sha256: NotRequired[str]
    validators: NotRequired[list[ValidatorDetails]]
    duration_ms: NotRequired[int]
    reused: NotRequired[bool]
    existence_only: NotRequired[bool]
    files: NotRequired[int]
    tests: NotRequired[TestCounts]
    disclosed: NotRequired[dict[Topic, int]]
    http_status: NotRequired[int]
    rows: NotRequired[int]
    deterministic: NotRequired[bool]
    rubric: NotRequired[str]
    rubric_sha256: NotRequired[str | None]
    model: NotRequired[str | None]


class ArtifactReceipt(ArtifactDetails):
    artifact_id: str
    state: State
    reason: Reason | None


class Receipt(TypedDict):
    """The log adds `key_id`, `prev` and `mac` when it seals one."""

    v: Literal[1]
    kind: Signal
    run_id: str | None
    trigger: str
    session_id: str | None
    task_id: str | None
    contract: str | None
    observed_at: str
    work_id: NotRequired[str]
    turn_id: NotRequired[str]
    role: NotRequired[Role]
    credited: NotRequired[bool]
    chosen_by: NotRequired[Chooser]
    work_failed: NotRequired[bool]
    trace_id: NotRequired[str]
    span_id: NotRequired[str]
    contract_sha256: NotRequired[str | None]
    pins_sha256: NotRequired[str]
    run_started_at: NotRequired[str]
    state: NotRequired[State]
    reason: NotRequired[Reason | None]
    decision: NotRequired[Decision]
    attempt: NotRequired[int]
    artifacts: NotRequired[list[ArtifactReceipt]]
    provisional: NotRequired[bool]
