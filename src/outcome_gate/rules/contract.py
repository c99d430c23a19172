"""A project's config and contracts, as they are pinned."""

from __future__ import annotations

from outcome_gate.rules import limits
from outcome_gate.rules.record import Json, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self

    from outcome_gate.rules.specs import KindName, Spec

USUAL_NAME = "tests"
BUILT_IN_PARAMS = ("run_id", "today", "yesterday")

Params = dict[str, str]
Patterns = list[tuple[str, bool]]  # Each line of gitignore syntax: its regex, and if it selects.


def with_dates(params: Params, dates: Params) -> Params:
    """A param may be set to a built-in date, and wins over one of its own name."""
    by_placeholder = {f"${{{name}}}": date for name, date in dates.items()}
    return dates | {name: by_placeholder.get(value, value) for name, value in params.items()}


class When(Record):
    task: list[str]
    prompt: list[str]
    changed: Patterns

    @classmethod
    def never(cls) -> When:
        return cls(task=[], prompt=[], changed=[])


class Contract(Record):
    id: str
    path: str  # Empty where a tag names no contract.
    problem: str | None  # Why it cannot be used.
    promise: str  # What the agent is told to deliver.
    when: When
    protect: Patterns
    repair_attempts: int
    timeout: float
    params: dict[str, str | None]  # Their defaults. None marks a required one.
    artifacts: list[Spec]
    pins: dict[str, str | None]  # The digests of its file, and of each file that it judges by.
    tag: str | None = None  # The word of the tag that made it,
    based_on: list[str] | None = None  # and the project's contracts whose suites it runs.
    every: float | None = None  # How often a verified run is expected.

    @classmethod
    def blank(cls, name: str, path: str = "", problem: str | None = None) -> Contract:
        """It has no artifact, so it can bind but never be verified."""
        return cls(
            id=name,
            path=path,
            problem=problem,
            promise="",
            when=When.never(),
            protect=[],
            repair_attempts=3,
            timeout=limits.VERIFY_SECONDS,
            params={},
            artifacts=[],
            pins={},
        )

    @classmethod
    def from_json(cls, stored: Json) -> Contract:
        contract = cls._with_stored_fields(stored)
        contract.when = When._with_stored_fields(stored["when"])
        return contract

    def has_kind(self, *kinds: KindName) -> bool:
        return any(spec["kind"] in kinds for spec in self.artifacts)

    @property
    def has_usual_name(self) -> bool:
        """As `init` gives one to each part of a project."""
        return self.id == USUAL_NAME or self.id.startswith(f"{USUAL_NAME}-")

    @property
    def watches_tree(self) -> bool:
        """Whether it needs a snapshot of the working tree from the run's start."""
        return bool(self.protect or self.when.changed) or self.compares_with_start

    @property
    def compares_with_start(self) -> bool:
        """Whether an artifact's check does."""
        return self.has_kind("tests", "git") or any("adds" in spec for spec in self.artifacts)

    def with_defaults(self, given: Params) -> Params:
        defaults = {name: value for name, value in self.params.items() if value is not None}
        return defaults | given

    def params_problem(self, given: Params) -> str | None:
        if unknown := sorted(given.keys() - self.params.keys()):
            takes = ", ".join(self.params) or "none"
            return f"{self.id} has no param {unknown[0]!r} (it takes: {takes})"
        for name, default in self.params.items():
            if default is None and not given.get(name):
                how = f"The user sets it with [contract:{self.id} {name}=VALUE] or --param"
                return f"{self.id} needs the param {name!r}. {how}"
        return None


class Config(Record):
    contracts: str
    validators: str
    require_contract: bool
    stalled_after: float
    problem: str | None

    @classmethod
    def from_json(cls, stored: Json) -> Config:
        return cls._with_stored_fields(stored)


class Catalog(Record):
    config: Config
    contracts: dict[str, Contract]

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        catalog = cls._with_stored_fields(stored)
        catalog.config = Config.from_json(stored["config"])
        catalog.contracts = {
            name: Contract.from_json(one) for name, one in stored["contracts"].items()
        }
        return catalog
