"""What is recorded when work starts, to judge that work against."""

from __future__ import annotations

from outcome_gate.rules.contract import Catalog, Contract
from outcome_gate.rules.record import Json, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar, Self

Counts = dict[str, int]  # How often each text occurs in a file.


class Place(Record):
    project: str  # The main checkout, which has the log.
    tree: str  # The same folder in the worktree that holds the evidence.

    @classmethod
    def from_json(cls, stored: Json) -> Place:
        return cls._with_stored_fields(stored)


class Snapshot(Record):
    """A working tree, as a commit and the files that differ from it."""

    head: str | None
    files: dict[str, str | None]  # Their identities. None marks a deleted file.
    nested: dict[str, Snapshot] | None = None  # Of the repositories among those files.
    has_moved: bool = False  # It was worked out from an earlier one, and other people's commits.
    texts: dict[str, str] | None = None  # By identity, of the versions that this merged.

    @classmethod
    def at_commit(cls, head: str | None) -> Snapshot:
        return cls(head=head, files={})

    @classmethod
    def from_json(cls, stored: Json) -> Snapshot:
        snapshot = cls._with_stored_fields(stored)
        if nested := stored.get("nested"):
            snapshot.nested = {folder: cls.from_json(inner) for folder, inner in nested.items()}
        return snapshot


class Position(Record):
    """Where a checkout stood at one moment. It tells later commits from those that were there."""

    tree: str
    at: float
    head: str | None
    branch: str | None  # Its whole name.
    tips: dict[str, str]  # Of the local branches, by their whole names.
    unchecked: list[str] | None = None  # Those whose commits stay the agent's, wherever they go.

    @classmethod
    def from_json(cls, stored: Json) -> Position:
        return cls._with_stored_fields(stored)


class Arrivals(Record):
    """What the commits of HEAD amount to, once some that were made elsewhere are among them."""

    own_paths: list[str]  # The files that the agent's commits changed.
    are_new: bool  # Otherwise those of others were all on local branches already.


class Stamp(Record):
    """A declared file at one moment."""

    mtime_ns: int
    size: int
    sha256: str | None  # None: it was not hashed.


class Baseline(Record):
    tree: str
    started: float
    is_late: bool  # No start was recorded, so `started` is only when the gate first looked.
    head: str | None
    files: dict[str, dict[str, Stamp]]  # By declared path, then by member.
    snapshot: Snapshot | None
    problem: str | None  # Why there is no snapshot.
    position: Position | None = None  # At the snapshot. With none, every change is the agent's.
    arrivals: Arrivals | None = None  # Set for one check, and never stored.
    counts: dict[str, dict[str, Counts]] | None = None  # For `adds`, by path and then by member.

    STORED_AS: ClassVar[dict[str, str]] = {"is_late": "late"}

    @classmethod
    def from_json(cls, stored: Json) -> Baseline:
        baseline = cls._with_stored_fields(stored)
        baseline.snapshot = _optional_snapshot(stored["snapshot"])
        baseline.position = _optional_position(stored.get("position"))
        baseline.files = {
            path: {member: Stamp(**stamp) for member, stamp in members.items()}
            for path, members in stored["files"].items()
        }
        return baseline

    def gain_counts(self, later: Baseline) -> None:
        """For the paths that it has none of."""
        if later.counts:
            self.counts = later.counts | (self.counts or {})


class Turn(Catalog):
    """What was pinned at a user's prompt."""

    number: int
    place: Place
    baseline: Baseline
    protected: Snapshot | None  # For `protect`.
    pinned_at: Position | None = None  # When that and the contracts' pins were taken.
    pins_from_turn: int | None = None  # The number of the earlier turn whose pins this one keeps.

    STORED_AS: ClassVar[dict[str, str]] = {"protected": "guard"}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        turn = super().from_json(stored)
        turn.place = Place.from_json(stored["place"])
        turn.baseline = Baseline.from_json(stored["baseline"])
        turn.protected = _optional_snapshot(stored["guard"])
        turn.pinned_at = _optional_position(stored.get("pinned_at"))
        return turn

    @property
    def branch(self) -> str | None:
        return self.baseline.position.branch if self.baseline.position else None

    @property
    def problems(self) -> list[str]:
        of_contracts = [contract.problem for contract in self.contracts.values()]
        found = [self.config.problem, self.baseline.problem, *of_contracts]
        return [problem for problem in found if problem]


class Pinned(Record):
    """What one run is judged against."""

    contract: Contract
    baselines: dict[str, Baseline]  # By tree. The first is where the run started.
    protected: dict[str, Snapshot | None]  # By tree.
    pinned_at: Position | None = None

    STORED_AS: ClassVar[dict[str, str]] = {"protected": "guards"}

    @classmethod
    def from_json(cls, stored: Json) -> Pinned:
        pinned = cls._with_stored_fields(stored)
        pinned.contract = Contract.from_json(stored["contract"])
        pinned.baselines = {
            tree: Baseline.from_json(one) for tree, one in stored["baselines"].items()
        }
        pinned.protected = {tree: _optional_snapshot(one) for tree, one in stored["guards"].items()}
        pinned.pinned_at = _optional_position(stored.get("pinned_at"))
        return pinned

    @property
    def first_baseline(self) -> Baseline:
        return next(iter(self.baselines.values()))


def _optional_snapshot(stored: Json | None) -> Snapshot | None:
    return Snapshot.from_json(stored) if stored else None


def _optional_position(stored: Json | None) -> Position | None:
    return Position.from_json(stored) if stored else None
