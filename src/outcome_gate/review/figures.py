"""The report's figures, as `report --json` prints them. docs/receipts.md defines them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from outcome_gate.receipts.audit import Failure
from outcome_gate.review import endings
from outcome_gate.review.endings import Ending, Mark
from outcome_gate.review.items import Item, Items
from outcome_gate.review.summary import Summary

if TYPE_CHECKING:
    from outcome_gate.rules.jobs import Overdue

RunsByState = dict[str, int]

_LISTED = 20


class Setting(NamedTuple):
    """What the report says of itself."""

    project: str
    generated_at: str
    audit_failures: list[Failure]
    overdue: Sequence[Overdue] = ()


class Audited(TypedDict):
    ok: bool
    failures: list[Failure]


class Coverage(TypedDict):
    runs: int
    total: int


class Share(TypedDict):
    verified: int
    expected: int


class Guards(TypedDict):
    total: int
    held: int
    false_completions: int
    runs_with_false_completions: int
    contracts: dict[str, RunsByState]


class Outside(TypedDict):
    """What the period or the choice of a contract leaves out."""

    runs: int
    needs_person: int
    never_checked: int


class Figures(TypedDict):
    audit: Audited
    overdue: list[Overdue]
    project: str
    generated_at: str
    since: str | None
    until: str | None
    contract: str | None
    outside: Outside
    verified: int
    expected: int
    coverage: Coverage
    never_checked: int
    tasks_without_contract: int
    nothing_to_deliver: int
    guards: Guards
    chosen_by: dict[str, Share]
    false_completions: int
    runs_with_false_completions: int
    runs_with_disclosures: int
    verified_first_time: int
    verified_after_repair: int
    verified_by_existence_only: int
    gate_faults: int
    contracts: dict[str, RunsByState]
    validators: dict[str, RunsByState]
    needs_person: int
    for_a_person: list[Item]
    unchecked_work: list[Item]
    deliveries: list[Item]
    damaged_lines: int
    receipts_with_unknown_fields: int
    warnings: list[str]


def of(summary: Summary, setting: Setting, items: Items) -> Figures:
    runs = _Runs(summary.counts)
    outside = _Runs(summary.counts_outside)
    deliveries = runs.having(Mark.DELIVERY)
    pieces = summary.pieces
    unchecked = pieces.unchecked
    logs = summary.logs
    return Figures(
        audit=Audited(ok=not setting.audit_failures, failures=setting.audit_failures),
        overdue=list(setting.overdue),
        project=setting.project,
        generated_at=setting.generated_at,
        since=logs.period.since or None,
        until=logs.period.until or None,
        contract=summary.contract,
        outside=Outside(
            runs=outside.count(),
            needs_person=outside.count(Mark.PERSON),
            never_checked=pieces.unchecked_outside,
        ),
        verified=runs.count(Mark.VERIFIED),
        expected=deliveries.count(),
        coverage=Coverage(runs=summary.covered, total=summary.covered + len(unchecked)),
        never_checked=len(unchecked),
        tasks_without_contract=sum(piece.is_task and not piece.runs for piece in unchecked),
        nothing_to_deliver=len(pieces.with_nothing_to_deliver),
        guards=_guards(runs.having(Mark.GUARD)),
        chosen_by={"user": _share(runs, Mark.USERS), "agent": _share(runs, Mark.AGENTS)},
        false_completions=runs.false_completions(),
        runs_with_false_completions=runs.count(Mark.CAUGHT),
        runs_with_disclosures=runs.count(Mark.DISCLOSED),
        verified_first_time=runs.count(Mark.FIRST_TIME),
        verified_after_repair=runs.count(Mark.REPAIRED),
        verified_by_existence_only=runs.count(Mark.EXISTENCE_ONLY),
        gate_faults=summary.gate_faults,
        contracts=deliveries.grouped(lambda run: [run.contract_label]),
        validators=deliveries.grouped(lambda run: run.validator_versions),
        needs_person=runs.count(Mark.PERSON),
        for_a_person=_latest(summary, runs.having(Mark.PERSON), items),
        unchecked_work=[items.of_piece(piece) for piece in islice(reversed(unchecked), _LISTED)],
        deliveries=_latest(summary, deliveries, items),
        damaged_lines=logs.damaged_lines,
        receipts_with_unknown_fields=logs.with_unknown_fields,
        warnings=logs.warnings(),
    )


def with_titles(figures: Figures, items: Items) -> Figures:
    lists = (figures["for_a_person"], figures["unchecked_work"], figures["deliveries"])
    rest = iter(items.all_with_titles([item for listed in lists for item in listed]))
    titled = figures.copy()
    titled["for_a_person"] = list(islice(rest, len(figures["for_a_person"])))
    titled["unchecked_work"] = list(islice(rest, len(figures["unchecked_work"])))
    titled["deliveries"] = list(rest)
    return titled


class _Runs:
    def __init__(self, counts: dict[Ending, int]) -> None:
        self.counts = counts

    def having(self, mark: Mark) -> _Runs:
        counts = self.counts
        return _Runs({run: counts[run] for run in counts if mark in endings.marks(run)})

    def count(self, mark: Mark | None = None) -> int:
        chosen = self.having(mark) if mark else self
        return sum(chosen.counts.values())

    def false_completions(self) -> int:
        return sum(run.false_completions * count for run, count in self.counts.items())

    def grouped(self, names_of: Callable[[Ending], Iterable[str]]) -> dict[str, RunsByState]:
        groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for run, count in self.counts.items():
            for name in names_of(run):
                groups[name][run.state] += count
        return {name: dict(groups[name].most_common()) for name in sorted(groups)}


def _guards(guards: _Runs) -> Guards:
    return Guards(
        total=guards.count(),
        held=guards.count(Mark.HELD),
        false_completions=guards.false_completions(),
        runs_with_false_completions=guards.count(Mark.CAUGHT),
        contracts=guards.grouped(lambda run: [run.contract_label]),
    )


def _share(runs: _Runs, chooser: Mark) -> Share:
    chosen = runs.having(chooser)
    return Share(verified=chosen.count(Mark.VERIFIED), expected=chosen.count())


def _latest(summary: Summary, wanted: _Runs, items: Items) -> list[Item]:
    newest_first = reversed(summary.runs.values())
    found = (items.of_run(run) for run in newest_first if run.ending in wanted.counts)
    # With the exact number, the search ends at the last one.
    return list(islice(found, min(wanted.count(), _LISTED)))
