"""The pieces of work in the logs, and which of them had a delivery check."""

from __future__ import annotations

import msgspec

from outcome_gate.receipts.decoding import Receipt
from outcome_gate.receipts.logs import Period
from outcome_gate.rules.states import Reason

_WORK_WITHOUT_RUN = (Reason.NO_CONTRACT, Reason.NOTHING_TO_DELIVER)


class Piece(msgspec.Struct, gc=False):
    """One that no outcome has credited with a delivery."""

    work_id: str | None  # Release 0.1.0 wrote none.
    began: str
    is_task: bool
    runs: tuple[str, ...] = ()
    promised_by: tuple[str, ...] = ()  # The runs whose start credited it, until their outcome.
    has_nothing_to_deliver: bool = False


class Pieces:
    """Note each receipt, then `settle`."""

    def __init__(self, period: Period) -> None:
        self.covered: dict[str, str] = {}  # By its id, the run that is its delivery check.
        self.unchecked: list[Piece] = []
        self.with_nothing_to_deliver: list[Piece] = []
        self.unchecked_outside = 0
        self._period = period
        self._is_bounded = period != Period()
        self._uncredited: dict[str, Piece] = {}
        self._outside: set[str] = set()
        self._turns_with_tasks: set[str] = set()

    def note(self, receipt: Receipt, work_id: str, run_id: str) -> None:
        if receipt.turn_id:
            self._turns_with_tasks.add(receipt.turn_id)
        if work_id in self.covered:
            return
        piece = self._uncredited.get(work_id) or self._begin(work_id, receipt)
        is_outcome = receipt.kind == "outcome"
        if is_outcome and receipt.credited:
            self.covered[work_id] = run_id
            del self._uncredited[work_id]
            return
        piece.has_nothing_to_deliver = False
        if run_id not in piece.runs:
            piece.runs += (run_id,)
        if receipt.credited:
            piece.promised_by += (run_id,)
        elif is_outcome and piece.promised_by:
            piece.promised_by = tuple(run for run in piece.promised_by if run != run_id)

    def note_without_run(self, receipt: Receipt) -> None:
        if receipt.turn_id:
            self._turns_with_tasks.add(receipt.turn_id)
        if receipt.reason not in _WORK_WITHOUT_RUN or receipt.decision != "allow":
            return
        key = receipt.work_id or self._key_in_first_release(receipt)
        if key not in self.covered:
            piece = self._uncredited.get(key) or self._begin(key, receipt)
            piece.has_nothing_to_deliver = receipt.reason == Reason.NOTHING_TO_DELIVER

    def settle(self) -> None:
        for key, piece in self._uncredited.items():
            if key in self._turns_with_tasks:
                continue
            if piece.promised_by:
                self.covered[key] = piece.promised_by[0]
            elif key in self._outside:
                self.unchecked_outside += not piece.has_nothing_to_deliver
            elif piece.has_nothing_to_deliver:
                self.with_nothing_to_deliver.append(piece)
            else:
                self.unchecked.append(piece)
        for key in (*self._turns_with_tasks, *self._outside):
            self.covered.pop(key, None)

    def _begin(self, key: str, receipt: Receipt) -> Piece:
        began = receipt.observed_at
        if self._is_bounded and not self._period.holds(began):
            self._outside.add(key)
        piece = self._uncredited[key] = Piece(receipt.work_id, began, receipt.task_id is not None)
        return piece

    def _key_in_first_release(self, receipt: Receipt) -> str:
        """There a task counted once in any period in which it was completed."""
        return f"{receipt.session_id} {receipt.task_id} {self._period.holds(receipt.observed_at)}"
