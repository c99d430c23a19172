"""The shapes of the plain values that flow from event to receipt.

They are dictionaries, so they are stored as JSON unchanged. Only the type checker imports this module:
`typing` and `dataclasses` would add half again to an idle event. For the same reason other modules set
`TYPE_CHECKING = False` themselves.
"""

from typing import Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]
Spec = dict[str, Any]  # One artifact of a contract: its keys, with `id` and `kind` added.
Patterns = list[tuple[str, bool]]  # gitignore patterns, as (regular expression, selects).
Params = dict[str, str]
Status = Literal["active", "dormant", "closed", "waived"]


class Place(TypedDict):
    project: str  # The main checkout, which has the log.
    tree: str  # The same folder in the worktree that holds the evidence.


class When(TypedDict):
    task: list[str]
    prompt: list[str]
    changed: Patterns


class Contract(TypedDict):
    id: str
    path: str
    problem: str | None  # Why it cannot be used.
    promise: str  # What the agent is told to deliver.
    when: When
    protect: Patterns
    repair_attempts: int
    timeout: float
    params: dict[str, str | None]  # None marks a required one.
    artifacts: list[Spec]
    pins: dict[
        str, str | None
    ]  # Digests of the contract's file and of every file that it judges by.


class Config(TypedDict):
    contracts: str
    validators: str
    require_contract: bool
    stalled_after: float
    problem: str | None


class Catalog(TypedDict):
    config: Config
    contracts: dict[str, Contract]


class Snapshot(TypedDict):
    """A working tree, as a commit and the files that differ from it. None marks a deleted file."""

    head: str | None
    files: dict[str, str | None]
    nested: NotRequired[
        dict[str, "Snapshot"]
    ]  # Of the submodules and repositories among the files.


class Stamp(TypedDict):
    mtime_ns: int
    size: int
    sha256: str | None  # None: it was not hashed.


class Baseline(TypedDict):
    tree: str
    started: float
    late: bool  # No start was recorded, so `started` is only when the gate first looked.
    head: str | None
    files: dict[str, dict[str, Stamp]]  # By declared path, then by member.
    snapshot: Snapshot | None
    problem: str | None  # Why there is no snapshot.


class Turn(Catalog):
    """What was pinned at a user prompt."""

    number: int
    place: Place
    baseline: Baseline
    guard: Snapshot | None  # For `protect`. Taken at every prompt, even when the baseline is kept.


class Basis(TypedDict):
    """What a run is judged against."""

    contract: Contract
    baselines: dict[str, Baseline]  # By tree; the first is where the run started.
    guards: dict[str, Snapshot | None]


class Fact(TypedDict):
    condition: str
    reason: str | None  # None: the condition holds.
    expected: str
    seen: str
    token: NotRequired[str]  # Names exactly what a person would approve.
    files: NotRequired[
        dict[str, tuple[str, str]]
    ]  # The files that they would review, with signature and digest.


class Finding(TypedDict):
    artifact_id: str
    state: str
    reason: str | None
    facts: list[Fact]
    record: Json  # The part that is safe for a receipt.
    stands_for: NotRequired[str]  # The working tree that a costly verdict was given on.


class Verdict(TypedDict):
    state: str
    block: bool
    step: str  # A key of `feedback.STEPS`.
    halt: bool


class Tally(TypedDict):
    failures: int  # Those that use a repair attempt.
    blocks: int  # The others.


class Run(TypedDict):
    id: str
    contract: str
    params: Params
    project: str
    tree: str
    session: str | None
    status: Status
    wrapped: bool  # `run` owns it: hooks check it, but neither re-pin nor close it.
    by_chance: bool  # Only `when.prompt` bound it.
    turn: int  # The last turn that bound or checked it.
    pinned_turn: int
    started: float
    progressed: float
    progress: str
    state: str | None
    tallies: dict[str, Tally]
    disputed: bool  # A pin differed at the last check.
    doubt: Fact | None
    pending: list[Fact]  # What the last check left for a person to approve.
    approved: list[str]
    standing: list[Finding]  # Costly verdicts that hold while the working tree is unchanged.


class Session(TypedDict):
    turn: int
    home: Place | None  # The project of the turn's prompt.
    started: float | None  # None: no prompt was seen.
    ended: float | None
    switches: dict[
        str, list[str]
    ]  # The host's settings that keep the gate on, or would turn it off.
    branch: str | None
    prompts: dict[str, str]  # Recent prompt ids, with the registration that judges each.
    scheduled: list[str]  # Prompts that the agent has arranged to send itself.
    typed: bool  # A prompt began this turn.
    runs: list[str]  # This turn's, those carried over, and those that may resume.
    left: list[str]  # The latest that were left unfinished, which `[approve]` and `[waive]` mean.
    tasks: dict[str, list[str]]
    recovered: list[str]  # Runs whose tasks were forgotten with the state, and so gate every task.


Moment = Literal[
    "prompt", "notice", "tool", "task_new", "task_seen", "task_done", "stop", "resume", "settings"
]


class Event(TypedDict):
    """A host's event, in words that no host owns."""

    moment: Moment | None
    host: str
    name: str
    session: str
    cwd: str
    origin: str  # The registration that started the hook; empty when piped by hand.
    deadline: float  # On the monotonic clock.
    prompt_id: str
    text: str  # The prompt, the task's subject, the agent's last message or the settings file.
    detail: str  # The task's description, or what marks this Stop in the transcript.
    transcript: str  # Where to find the last message, if the payload lacks it.
    task: str
    busy: bool  # A background subagent is still working.
    scheduled: list[str]
    again: bool  # A hook has already blocked this Stop.
    echo: bool  # The prompt may be our own block, which this host sends back as one.


class Reply(TypedDict, total=False):
    block: str  # Why, for the agent.
    halt: bool
    context: str  # For the agent.
    notice: str  # For the user.
    note: str  # For stderr alone.


class Occasion(TypedDict):
    """Why a run is being verified."""

    trigger: str
    gate: Literal["task", "stop", "final"]
    deadline: float
    task: NotRequired[str]
    place: NotRequired[Place | None]  # Where the event happened.
    wait: NotRequired[str | None]  # The reason for a declared wait.
    wrote: NotRequired[bool]
    glance: NotRequired[bool]  # Do not wait for late evidence.


class Outcome(TypedDict):
    run: Run
    verdict: Verdict
    observed: str  # What the evidence says, before policy.
    reason: str | None
    tally: Tally  # Before this check.
    attempts: int
    doubts: list[Fact]  # Against the run as a whole.
    findings: list[Finding]
