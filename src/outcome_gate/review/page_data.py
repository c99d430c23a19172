"""The rows that the page's script lists, counts and charts. page_model.js reads this format."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from outcome_gate.receipts.decoding import Receipt
from outcome_gate.review import causes, endings, items, outline
from outcome_gate.review.endings import Mark, NoVerdict
from outcome_gate.review.items import Item, Items
from outcome_gate.review.pieces import Piece
from outcome_gate.review.summary import LoggedRun, Summary
from outcome_gate.rules import limits
from outcome_gate.rules.states import State
from outcome_gate.runs import works

_TO_THE_SECOND = len("2000-01-01T00:00:00")
# States that share a colour. Each is a class in page.css, and any other state is unknown.
_GROUPS: dict[str, str] = {
    **dict.fromkeys(endings.FAILURES, "failed"),
    **dict.fromkeys([State.WAITING, *NoVerdict], "open"),
    State.VERIFIED: "verified",
}
_DECISIONS = {
    "allow": "let through",
    "block": "blocked",
    "approve": "a person approved it",
    "waive": "a person waived it",
}


class _Sort(NamedTuple):
    """What many rows have in common."""

    contract: str
    state: str
    group: str
    cause: str
    marks: tuple[Mark, ...]
    command: str  # Without the run's id, which ends it.
    caught: int = 0
    validators: tuple[str, ...] = ()


class _Step(NamedTuple):
    what: str
    state: str
    group: str
    cause: str


class PageData:
    def __init__(self, summary: Summary, listed: Items, with_titles: bool) -> None:
        self._summary = summary
        self._items = listed
        self._with_titles = with_titles
        self._runs = dict(_latest_and_urgent(summary))
        pieces = summary.pieces
        self._pieces = [
            *islice(reversed(pieces.unchecked), limits.PAGE_RUNS),
            *islice(reversed(pieces.with_nothing_to_deliver), limits.PAGE_RUNS),
        ]
        self._known = works.load(self._work_ids()) if with_titles else {}
        self._sorts: dict[_Sort, int] = {}
        self._steps: dict[tuple[object, ...], tuple[int, _Step]] = {}

    def as_json(self) -> Iterator[str]:
        """One object, in pieces. A row is [run, sort, time, covers, work, time, step, time...]."""
        yield '{"rows":['
        for number, row in enumerate(self._rows()):
            yield f",{row}" if number else row
        rest = {
            "sorts": [sort._asdict() for sort in self._sorts],
            "steps": [step._asdict() for _, step in self._steps.values()],
            "unlisted": self._unlisted(),
            "covered": self._summary.covered,
        }
        yield "]," + json.dumps(rest).removeprefix("{")

    def _work_ids(self) -> set[str]:
        runs = self._runs.values()
        ids = [piece.work_id for piece in self._pieces]
        ids += [work_id for run in runs for work_id in (run.work_id, run.held_work_id)]
        return set(filter(None, [*ids, *self._items.sharing_a_run]))

    def _rows(self) -> Iterator[str]:
        timelines = self._timelines()
        covers = Counter(self._summary.pieces.covered.values())
        for run_id, run in self._runs.items():
            item = self._items.of_run(run)
            covered = covers[run_id] if run.ending.role else 1
            opening = self._opening(item, _sort_of_run(item, run), covered)
            yield f"{opening}{timelines[run_id].decode()}]"
        for piece in self._pieces:
            item = self._items.of_piece(piece)
            yield self._opening(item, _sort_of_piece(item, piece), 0) + "]"

    def _opening(self, item: Item, sort: _Sort, covered: int) -> str:
        number = self._sorts.setdefault(sort, len(self._sorts))
        started = item["started_at"][:_TO_THE_SECOND]
        return json.dumps([item["run_id"], number, started, covered, self._work(item)])[:-1]

    def _work(self, item: Item) -> list[object] | None:
        """Its name, details and feedback. The script names a run that has none."""
        if self._with_titles:
            item = self._items.with_titles(item, self._known)
        if item["role"] and "work" not in item and "feedback" not in item:
            return None
        return [outline.name(item), outline.details(item), item.get("feedback")]

    def _timelines(self) -> dict[str, bytearray]:
        """From a second pass over the logs. To save memory, each is kept as JSON text."""
        timelines = {run_id: bytearray() for run_id in self._runs}
        for receipt, _ in self._summary.logs:
            timeline = timelines.get(receipt.run_id or "")
            if timeline is not None:
                time = json.dumps(receipt.observed_at[:_TO_THE_SECOND])
                timeline += f",{time},{self._step_number(receipt)}".encode()
        return timelines

    def _step_number(self, receipt: Receipt) -> int:
        artifacts = tuple((each.artifact_id, each.state) for each in receipt.artifacts)
        verdict = (receipt.state, receipt.reason, receipt.decision, receipt.role)
        key = (receipt.kind, receipt.trigger, verdict, artifacts)
        if key not in self._steps:
            self._steps[key] = (len(self._steps), _step(receipt))
        return self._steps[key][0]

    def _unlisted(self) -> list[tuple[dict[str, object], int]]:
        """The rows that are too old to list, as a count of each sort, for the figures."""
        summary = self._summary
        left = Counter(run.ending for key, run in summary.runs.items() if key not in self._runs)
        counts: list[tuple[dict[str, object], int]] = [
            ({"marks": sorted(endings.marks(run)), "caught": run.false_completions}, count)
            for run, count in left.items()
        ]
        pieces = summary.pieces
        for every in (pieces.unchecked, pieces.with_nothing_to_deliver):
            old = Counter(map(_marks_of_piece, every[: -limits.PAGE_RUNS]))
            counts += [({"marks": marks, "caught": 0}, count) for marks, count in old.items()]
        return counts


def _latest_and_urgent(summary: Summary) -> Iterator[tuple[str, LoggedRun]]:
    for number, (run_id, run) in enumerate(reversed(summary.runs.items())):
        if number < limits.PAGE_RUNS or Mark.PERSON in endings.marks(run.ending):
            yield run_id, run


def _sort_of_run(item: Item, run: LoggedRun) -> _Sort:
    ending = run.ending
    return _Sort(
        contract=ending.contract_label,
        state=items.state_in_words(item),
        group=_group(ending.state, ending.role),
        cause=item["cause"],
        marks=tuple(sorted(endings.marks(ending))),
        command=_command_stem(item),
        caught=ending.false_completions,
        validators=tuple(ending.validator_versions),
    )


def _sort_of_piece(item: Item, piece: Piece) -> _Sort:
    return _Sort(
        contract=outline.check(item),
        state=items.state_in_words(item),
        group="open" if piece.has_nothing_to_deliver else "unchecked",
        cause=item["cause"],
        marks=_marks_of_piece(piece),
        command=_command_stem(item),
    )


def _marks_of_piece(piece: Piece) -> tuple[Mark, ...]:
    if piece.has_nothing_to_deliver:
        return (Mark.NOTHING,)
    if piece.is_task and not piece.runs:
        return (Mark.UNCHECKED, Mark.NO_CONTRACT)
    return (Mark.UNCHECKED,)


def _command_stem(item: Item) -> str:
    """An id that needed quoting is none of ours, and the script would append it bare."""
    command = item["command"] or ""
    run_id = item["run_id"] or ""
    return command.removesuffix(run_id) if command.endswith(f" {run_id}") else ""


def _group(state: str | None, role: str | None) -> str:
    has_held = role == "guard" and state == State.VERIFIED
    return "held" if has_held else _GROUPS.get(state or "", "unknown")


def _step(receipt: Receipt) -> _Step:
    decision = _DECISIONS.get(receipt.decision or "", receipt.decision)
    what = f"{receipt.trigger}: {decision or receipt.kind}"
    group = _group(receipt.state, receipt.role)
    state = "held" if group == "held" else causes.of_state(receipt.state)
    artifacts = [f"{each.artifact_id}: {causes.of_state(each.state)}" for each in receipt.artifacts]
    each_artifact = f" ({'; '.join(artifacts)})" if len(artifacts) > 1 else ""
    return _Step(what, state, group, causes.of_reason(receipt.reason) + each_artifact)
