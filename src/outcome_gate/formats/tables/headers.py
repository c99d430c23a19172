"""Which of a table's first rows is its header. Pure."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from outcome_gate.formats.tables.table import folded

Row = Sequence[str]


class Header(NamedTuple):
    position: int  # Among the rows, empty ones included.
    names: list[str]  # With no spaces around.
    lacks: int  # How many of the named columns.


def find(rows: Sequence[Row], named: Collection[str]) -> Header:
    """The first row that holds all the named columns, else the one that holds most."""
    filled = {position: row for position, row in enumerate(rows) if extent(row)}
    if not filled:
        return Header(position=len(rows), names=[], lacks=len(named))
    wanted = set(map(folded, named))
    lacking = {position: len(wanted - set(map(folded, row))) for position, row in filled.items()}
    position = min(lacking, key=lacking.__getitem__)
    holds_none = lacking[position] == len(wanted)
    if holds_none:
        position = _by_shape(filled)
    return Header(position, [name.strip() for name in rows[position]], lacking[position])


def extent(row: Row) -> int:
    """How many cells it has, up to the last that is not blank."""
    return max((count for count, cell in enumerate(row, 1) if cell.strip()), default=0)


def _by_shape(filled: dict[int, Row]) -> int:
    """A title fills one cell. Other notes are narrower than the table, with a gap before it."""
    extents = {position: extent(row) for position, row in filled.items()}
    widest = max(extents.values())
    first_of_widest = next(position for position in extents if extents[position] == widest)
    follows_gap = first_of_widest - 1 not in filled
    if follows_gap or widest == 1:
        return first_of_widest
    return next(position for position in extents if extents[position] > 1)
