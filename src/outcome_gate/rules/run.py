"""A run, and its life cycle."""

from __future__ import annotations

from enum import Enum, StrEnum, auto

from outcome_gate.rules.contract import Contract, Params, with_dates
from outcome_gate.rules.facts import Fact, Finding
from outcome_gate.rules.record import Json, Record
from outcome_gate.rules.states import REPAIRABLE, UNSETTLED, Reason, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar


class Status(StrEnum):
    ACTIVE = "active"  # It gates its tasks and the end of the turn.
    DORMANT = "dormant"  # It is unfinished, and blocks nothing until it is bound again.
    CLOSED = "closed"
    WAIVED = "waived"


class By(Enum):
    """What binds a contract."""

    REQUEST = auto()  # The user's tag, `when.task` or the environment.
    AGENT = auto()  # A task's tag.
    CHANCE = auto()  # `when.prompt`, and the prompt may just have mentioned it.
    CHANGE = auto()  # `when.changed`.


class Happened(StrEnum):
    BOUND_AGAIN = auto()
    TASK_VERIFIED = auto()
    VERIFIED = auto()  # At the end of the turn, or by a command.
    HELD = auto()  # It is not verified, and the work goes on or waits.
    LET_GO = auto()  # It is not verified, and nothing more is asked of the agent.
    PROMPT_AFTER_PASS = auto()
    PROMPT_WHILE_UNFINISHED = auto()
    APPROVED = auto()
    WAIVED = auto()


# Every change of a run's status. What is not listed leaves the status as it is.
_NEXT_STATUS = {
    (Status.ACTIVE, Happened.VERIFIED): Status.CLOSED,
    (Status.ACTIVE, Happened.LET_GO): Status.DORMANT,
    (Status.ACTIVE, Happened.PROMPT_AFTER_PASS): Status.CLOSED,
    (Status.ACTIVE, Happened.PROMPT_WHILE_UNFINISHED): Status.DORMANT,
    (Status.ACTIVE, Happened.WAIVED): Status.WAIVED,
    (Status.DORMANT, Happened.BOUND_AGAIN): Status.ACTIVE,
    (Status.DORMANT, Happened.TASK_VERIFIED): Status.ACTIVE,
    (Status.DORMANT, Happened.VERIFIED): Status.CLOSED,
    (Status.DORMANT, Happened.HELD): Status.ACTIVE,
    (Status.DORMANT, Happened.APPROVED): Status.ACTIVE,
    (Status.DORMANT, Happened.WAIVED): Status.WAIVED,
    # A closed run is checked again when its task is completed late, or its turn goes on.
    (Status.CLOSED, Happened.HELD): Status.ACTIVE,
    (Status.CLOSED, Happened.LET_GO): Status.DORMANT,
}


def next_status(status: Status, happened: Happened) -> Status:
    return _NEXT_STATUS.get((status, happened), status)


class Tally(Record):
    """The blocks of one task, or of the end of the turn, since the last prompt."""

    failures: int  # Those that use a repair attempt.
    blocks: int  # The others.

    @classmethod
    def fresh(cls) -> Tally:
        return cls(failures=0, blocks=0)

    @property
    def total(self) -> int:
        return self.failures + self.blocks

    def after(self, state: State) -> Tally:
        counted = self.copy()
        if state in REPAIRABLE:
            counted.failures += 1
        elif state in UNSETTLED:
            counted.blocks += 1
        return counted


class Run(Record):
    """One contract, with its params, bound to one piece of work."""

    id: str
    contract: str
    params: Params
    project: str
    tree: str  # Where it was last checked.
    session: str | None
    status: Status  # Only `undergo` changes it.
    is_wrapped: bool  # `run` owns it: hooks check it, but neither re-pin nor close it.
    is_chance_match: bool  # Only `when.prompt` bound it, so the prompt may just have mentioned it.
    turn: int  # The last turn that bound or checked it.
    pinned_turn: int
    started: float
    progressed: float
    progress: str  # A digest of its artifacts at the last look.
    state: State | None  # At the last check.
    tallies: dict[str, Tally]
    has_changed_pin: bool  # At the last check.
    lasting_fact: Fact | None  # It counts at every check: the work failed, or state was lost.
    pending: list[Fact]  # What the last check left for a person to approve.
    approved: list[str]  # The tokens of what they approved.
    reusable: list[Finding]  # Costly findings, which serve again while the tree is unchanged.
    host: str | None = None  # With `session`, it names the conversation.
    unchecked_branches: list[str] | None = None  # At the last check, they held unverified work.
    may_resume: bool = True  # Otherwise a dormant run is only looked at again.
    is_for_other_tree: bool = False  # It judges `tree` alone, wherever the agent is.
    is_bound_by_change: bool = False  # Only `when.changed` bound it: nobody asked for its outcome.
    work: str | None = None  # The id of the latest piece of work that it was bound to.
    asked_for_by: list[str] | None = None  # The pieces that a tag or a pattern bound it to.
    is_agents_choice: bool = False  # Only a task's tag asked for it.
    tag: str | None = None  # As its contract has them.
    based_on: list[str] | None = None
    doubt_holders: dict[str, str] | None = None  # By a doubt's token, the task that it holds.
    reported_doubts: list[str] | None = None  # The tokens of those that a turn has ended with.
    checked_for: str = ""  # The task, or the end of the turn, that its last check was for,
    checked_at: float = 0  # and when that check began.
    dates: Params | None = None  # At its start, and in the time zone there.
    is_job: bool = False  # `outcome-gate run` started it.
    base: str | None = None  # The merge base, if it judges a branch,
    branch: str | None = None  # and that branch's whole name, or else its commit.

    STORED_AS: ClassVar[dict[str, str]] = {
        "is_wrapped": "wrapped",
        "is_chance_match": "by_chance",
        "has_changed_pin": "disputed",
        "lasting_fact": "doubt",
        "reusable": "standing",
    }

    @classmethod
    def from_json(cls, stored: Json) -> Run:
        run = cls._with_stored_fields(stored)
        run.status = Status(run.status)
        run.state = State(run.state) if run.state else None
        run.tallies = {key: Tally(**tally) for key, tally in stored["tallies"].items()}
        run.lasting_fact = Fact.from_json(stored["doubt"]) if stored["doubt"] else None
        run.pending = [Fact.from_json(fact) for fact in stored["pending"]]
        run.reusable = [Finding.from_json(finding) for finding in stored["standing"]]
        return run

    def undergo(self, happened: Happened) -> None:
        self.status = next_status(self.status, happened)

    @property
    def values(self) -> Params:
        """What each `${name}` stands for."""
        return with_dates(self.params, self.dates or {}) | {"run_id": self.id}

    @property
    def is_active(self) -> bool:
        return self.status is Status.ACTIVE

    @property
    def is_open(self) -> bool:
        return self.status in (Status.ACTIVE, Status.DORMANT)

    @property
    def is_unfinished(self) -> bool:
        return self.is_open and self.state is not State.VERIFIED

    @property
    def has_given_up(self) -> bool:
        """Its attempts are spent, and no prompt has given it new ones."""
        return self.state is State.NEEDS_HUMAN and bool(self.tallies)

    @property
    def is_left_over(self) -> bool:
        """It was left to a person, and nothing has bound it since."""
        return self.state is State.NEEDS_HUMAN and self.status is Status.DORMANT

    @property
    def suites(self) -> list[str]:
        """The project's contracts that it checks."""
        return self.based_on or [self.contract]

    @property
    def forgives_the_start(self) -> bool:
        """Whether a test that failed before the work is no fault of it."""
        return self.is_bound_by_change or self.based_on is not None

    @property
    def asks_for_a_pass(self) -> bool:
        return self.tag == "passes"

    @property
    def asks_for_a_failure(self) -> bool:
        return self.tag == "fails"

    @property
    def is_done_with_its_task(self) -> bool:
        """A later task may well make its failing test pass."""
        return self.asks_for_a_failure and self.is_agents_choice and self.state is State.VERIFIED

    @property
    def has_only_inherited_failures(self) -> bool:
        reasons = {fact.reason for fact in self.pending}
        return self.state is State.UNCERTAIN and reasons == {Reason.INHERITED_FAILURE}

    @property
    def approval_helps(self) -> bool:
        """Whether `approve` would settle what holds it, and leave no failure or broken check."""
        if not self.is_open or not self.pending:
            return False
        settled_states = {fact.state for fact in self.pending}
        return self.state in settled_states or self.state is State.WAITING


class Binding(Record):
    """A run with the contract that it pinned."""

    run: Run
    contract: Contract

    @property
    def problem(self) -> str | None:
        return self.contract.problem or self.contract.params_problem(self.run.params)
