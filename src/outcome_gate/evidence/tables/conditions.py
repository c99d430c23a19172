"""`not_null` and `unique`. Each sees a table's batches in turn, and then gives its fact."""

from __future__ import annotations

from typing import Protocol

from outcome_gate.formats.tables.table import Batch
from outcome_gate.rules.classify import shown
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import clip

_SHOWN_FAULTS = 5
_SHOWN_CHARACTERS = 200


class Condition(Protocol):
    def see(self, batch: Batch) -> None: ...

    def fact(self) -> Fact: ...


class Faults:
    """The first few in words, and how many there are."""

    def __init__(self) -> None:
        self.count = 0
        self._first: list[str] = []

    @property
    def has_room(self) -> bool:
        return len(self._first) < _SHOWN_FAULTS

    def add(self, row: int | None, column: str | None, problem: str) -> None:
        self.count += 1
        if self.has_room:
            places = [f"row {row}" if row else "", f"column {column}" if column else ""]
            place = ", ".join(filter(None, places)) or "the table"
            self._first.append(f"{place}: {clip(problem, _SHOWN_CHARACTERS)}")

    def __str__(self) -> str:
        others = self.count - len(self._first)
        return "\n".join([*self._first, f"and {others:,} more"] if others else self._first)


class NotNull:
    def __init__(self, column: str) -> None:
        self._column = column
        self._faults = Faults()

    def see(self, batch: Batch) -> None:
        cells = batch.cells(self._column)
        if all(cells):
            return
        for number, cell in zip(batch.numbers, cells, strict=True):
            if not cell:
                self._faults.add(number, self._column, "the cell is blank")

    def fact(self) -> Fact:
        holds = not self._faults.count
        expected = f"no blank cell in {self._column}"
        seen = str(self._faults) or "none"
        return Fact.of(f"not_null {self._column}", holds, Reason.BLANK_CELL, expected, seen)


class Unique:
    """Blank cells repeat nothing."""

    def __init__(self, column: str, is_sensitive: bool) -> None:
        self._column = column
        self._is_sensitive = is_sensitive
        self._cells: list[str] = []
        self._numbers: list[int] = []

    def see(self, batch: Batch) -> None:
        self._cells += batch.cells(self._column)
        self._numbers += batch.numbers

    def fact(self) -> Fact:
        may_have_repeats = len(set(self._cells)) < len(self._cells)
        repeats = str(self._repeats()) if may_have_repeats else ""
        condition = f"unique {self._column}"
        expected = f"no repeated value in {self._column}"
        return Fact.of(condition, not repeats, Reason.REPEATED_VALUE, expected, repeats or "none")

    def _repeats(self) -> Faults:
        faults = Faults()
        first_row_of: dict[str, int] = {}
        for number, cell in zip(self._numbers, self._cells, strict=True):
            first_row = first_row_of.setdefault(cell, number)
            if cell and first_row != number:
                value = "its value" if self._is_sensitive else shown(cell)
                faults.add(number, self._column, f"{value} is in row {first_row} too")
        return faults
