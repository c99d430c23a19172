"""Reads the logs into runs and pieces of work, and parts those chosen from the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

import msgspec

from outcome_gate.receipts.decoding import Receipt
from outcome_gate.receipts.logs import Entry, Logs, Period
from outcome_gate.review import endings
from outcome_gate.review.endings import Ending
from outcome_gate.review.pieces import Pieces
from outcome_gate.rules.states import Reason, State

_GATE_FAULTS = {Reason.GATE_FAULT, Reason.HOOKS_REMOVED}
_NOT_PASSED = {State.UNCERTAIN.value, *endings.FAILURES}


class LoggedRun(msgspec.Struct, gc=False):
    id: str
    ending: Ending
    started: str
    logs: tuple[str, ...]  # Those that hold its receipts.
    work_id: str | None  # The piece that it was credited to, else the first that it checked.
    held_work_id: str | None = None  # The piece that it holds up.


class Summary:
    def __init__(self, logs: Logs, contract: str | None, may_repeat: bool = True) -> None:
        """Without `may_repeat`, no time goes on looking for a receipt that was read before."""
        self.logs = logs
        self.contract = contract
        self.every_run: dict[str, LoggedRun] = {}
        self.pieces = Pieces(logs.period)
        self.gate_faults = 0
        for path, entries in logs.each_in_full(may_repeat):
            self._read(path, entries)
        self.pieces.settle()
        in_period = _in_period(self.every_run, logs.period)
        self.runs = _of_contract(in_period, contract)
        self.counts = _count(self.runs)
        every = self._count_of(self.every_run)
        self.counts_outside = every - self.counts
        # Coverage is the project's, so that a filter by contract cannot hide unchecked work.
        self.covered = len(self.pieces.covered) + _of_first_release(self._count_of(in_period))

    def _count_of(self, runs: dict[str, LoggedRun]) -> Counter[Ending]:
        return self.counts if runs is self.runs else _count(runs)

    def _read(self, path: str, entries: Iterable[Entry]) -> None:
        runs = self.every_run
        note_piece = self.pieces.note
        this_log = (path,)
        for receipt, _ in entries:
            run_id = receipt.run_id
            if run_id is None:
                self._note_without_run(receipt)
                continue
            work_id = receipt.work_id
            run = runs.get(run_id)
            if run is None:
                ending = endings.shared(receipt.contract, receipt.role, receipt.chosen_by)
                started = receipt.run_started_at or receipt.observed_at
                run = runs[run_id] = LoggedRun(run_id, ending, started, this_log, work_id)
                is_news = receipt.kind != "start"
            else:
                is_news = True
                if work_id == run.work_id and not run.held_work_id:
                    work_id = run.work_id  # One copy of the text saves memory.
                else:
                    _note_work(run, receipt)
                if path not in run.logs:
                    run.logs += this_log
            if work_id:
                note_piece(receipt, work_id, run.id)
            if is_news:
                run.ending = endings.after(run.ending, receipt)

    def _note_without_run(self, receipt: Receipt) -> None:
        if receipt.reason in _GATE_FAULTS:
            self.gate_faults += self.logs.period.holds(receipt.observed_at)
        self.pieces.note_without_run(receipt)


def _note_work(run: LoggedRun, receipt: Receipt) -> None:
    """A task names a run better than its turn does, unless the turn made it a delivery."""
    run.held_work_id = _held_work(run, receipt)
    is_task = receipt.task_id is not None
    becomes_delivery = receipt.credited and receipt.role != run.ending.role
    if becomes_delivery or (is_task and receipt.credited) or not run.work_id:
        run.work_id = receipt.work_id


def _held_work(run: LoggedRun, receipt: Receipt) -> str | None:
    """The task that it last blocked, or else the piece that it first did not pass."""
    if receipt.task_id is not None and receipt.decision == "block":
        return receipt.work_id
    if receipt.state == "verified" and receipt.reason != Reason.EARLIER_DOUBT:
        return None
    has_not_passed = run.ending.state in _NOT_PASSED
    return run.held_work_id or (run.work_id if has_not_passed else None)


def _in_period(runs: dict[str, LoggedRun], period: Period) -> dict[str, LoggedRun]:
    if period == Period():
        return runs
    return {run_id: run for run_id, run in runs.items() if period.holds(run.started)}


def _of_contract(runs: dict[str, LoggedRun], contract: str | None) -> dict[str, LoggedRun]:
    if contract is None:
        return runs
    return {run_id: run for run_id, run in runs.items() if run.ending.contract == contract}


def _count(runs: dict[str, LoggedRun]) -> Counter[Ending]:
    return Counter(map(attrgetter("ending"), runs.values()))


def _of_first_release(counts: Counter[Ending]) -> int:
    """Each of its runs is a piece of work with a delivery check."""
    return sum(count for ending, count in counts.items() if ending.role is None)
