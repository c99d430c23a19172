"""What every format's reader gives, and how columns are named."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Protocol, TypeVar

from outcome_gate.formats.tables.cells import Types
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.record import Json
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import normalized

T = TypeVar("T")

BATCH_ROWS = 1000  # A batch is worked on column by column, which is far faster than by cell.


class Batch(Protocol):
    """Rows that follow each other. None of them is empty."""

    numbers: list[int]  # As a spreadsheet gives them.

    def cells(self, column: str) -> Sequence[str]:
        """As text, with no spaces around. A blank cell is empty."""

    def records(self, types: dict[str, Types]) -> list[Json]:
        """One object for each row. `types` has those that a schema names for each column."""


class Table(Protocol):
    columns: list[str]
    may_gain_columns: bool  # It has no header, so they are known only once it has been read.

    def batches(self) -> Iterator[Batch]:
        """Raises Malformed."""


class Malformed(Unmet):
    """Its message quotes no cell."""

    def __init__(self, seen: str) -> None:
        super().__init__(Reason.MALFORMED_TABLE, seen, "a table that can be read to its end")


def in_batches(rows: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(rows, BATCH_ROWS)):
        yield batch


def folded(name: str) -> str:
    """Two names that fold alike mean the same column."""
    return normalized(" ".join(name.split()), "NFC").casefold()
