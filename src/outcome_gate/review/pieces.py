"""The pieces of work in the logs, and which of them had a delivery check."""

from __future__ import annotations

import msgspec

from outcome_gate.receipts.decoding import Receipt
from outcome_gate.receipts.logs import Period
from outcome_gate.rules.states import Reason

_NOTHING_TO_DELIVER = Reason.NOTHING_TO_DELIVER
_WORK_WITHOUT_RUN = (Reason.NO_CONTRACT, _NOTHING_TO_DELIVER)


class Piece(msgspec.Struct, gc=False):
    """What is known of one from the receipts that did not credit it with a delivery."""

    work_id: str | None  # Release 0.1.0 wrote none.
    began: str
    is_task: bool
    runs: tuple[str, ...] = ()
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
        self._promised: set[tuple[str, str]] = set()  # A piece and a run, until their outcome.
        self._began_inside: dict[str, bool] = {}
        self._possible_turns: set[str] = set()
        self._turns_with_tasks: list[str] = []  # So large a set would be slow.
        self._last_turn: str | None = None

    def note(self, receipt: Receipt, work_id: str, run_id: str) -> None:
        turn_id = receipt.turn_id
        if turn_id is None:
            self._possible_turns.add(work_id)
        elif turn_id != self._last_turn:
            self._last_turn = turn_id
            self._turns_with_tasks.append(turn_id)
        if self._is_bounded:
            self._note_time(work_id, receipt)
        if receipt.kind == "outcome":
            self._promised.discard((work_id, run_id))
            if receipt.credited:
                self.covered[work_id] = run_id
                return
        elif receipt.credited:
            self._promised.add((work_id, run_id))
            return
        piece = self._piece(work_id, receipt)
        piece.has_nothing_to_deliver = False
        if run_id not in piece.runs:
            piece.runs += (run_id,)

    def note_without_run(self, receipt: Receipt) -> None:
        if receipt.turn_id:
            self._turns_with_tasks.append(receipt.turn_id)
        elif receipt.work_id:
            self._possible_turns.add(receipt.work_id)
        if receipt.reason not in _WORK_WITHOUT_RUN or receipt.decision != "allow":
            return
        key = receipt.work_id or self._key_in_first_release(receipt)
        if self._is_bounded:
            self._note_time(key, receipt)
        piece = self._piece(key, receipt)
        piece.has_nothing_to_deliver = receipt.reason == _NOTHING_TO_DELIVER

    def settle(self) -> None:
        for work_id, run_id in sorted(self._promised):
            self.covered.setdefault(work_id, run_id)
        outside = {key for key, is_inside in self._began_inside.items() if not is_inside}
        no_pieces = self._possible_turns.intersection(self._turns_with_tasks)
        for key, piece in self._uncredited.items():
            if key in self.covered or key in no_pieces:
                continue
            if key in outside:
                self.unchecked_outside += not piece.has_nothing_to_deliver
            elif piece.has_nothing_to_deliver:
                self.with_nothing_to_deliver.append(piece)
            else:
                self.unchecked.append(piece)
        for key in outside | no_pieces:
            self.covered.pop(key, None)

    def _note_time(self, key: str, receipt: Receipt) -> None:
        self._began_inside.setdefault(key, self._period.holds(receipt.observed_at))

    def _piece(self, key: str, receipt: Receipt) -> Piece:
        piece = self._uncredited.get(key)
        if piece is None:
            is_task = receipt.task_id is not None
            piece = self._uncredited[key] = Piece(receipt.work_id, receipt.observed_at, is_task)
        return piece

    def _key_in_first_release(self, receipt: Receipt) -> str:
        """There a task counted once in any period in which it was completed."""
        return f"{receipt.session_id} {receipt.task_id} {self._period.holds(receipt.observed_at)}"
