"""Which of a table's first rows is its header. Pure."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from outcome_gate.formats.tables.table import folded

Row = Sequence[str]

_OF_A_VALUE = r"^\W*\d|@"  # A number, a date or an address.


class Sought(NamedTuple):
    """The columns by which a header is found."""

    named: Collection[str] = ()  # It must have these.
    hints: Collection[str] = ()  # It may have these. They serve where none is named.


class Header(NamedTuple):
    position: int  # Among the rows, empty ones included.
    names: list[str]  # With no spaces around.
    missing_columns: int  # How many of those that were named.


def find(rows: Sequence[Row], sought: Sought) -> Header:
    """The first row that holds all the named columns, else the one that holds most."""
    named, hints = sought
    filled = {position: row for position, row in enumerate(rows) if extent(row)}
    if not filled:
        return Header(position=len(rows), names=[], missing_columns=len(named))
    wanted = set(map(folded, named or hints))
    lacking = {position: len(wanted - _names_in(row)) for position, row in filled.items()}

    def rank(position: int) -> tuple[int, bool]:
        may_be_title = extent(rows[position]) == 1  # A title may be a column's name too.
        return lacking[position], may_be_title

    position = min(lacking, key=rank)
    holds_none = lacking[position] == len(wanted)
    if holds_none:
        position = _by_shape(filled)
    names = [name.strip() for name in rows[position]]
    return Header(position, names, missing_columns=lacking[position] if named else 0)


def extent(row: Row) -> int:
    """How many cells it has, up to the last that is not blank."""
    return max((count for count, cell in enumerate(row, 1) if cell.strip()), default=0)


def _names_in(row: Row) -> set[str]:
    return set(map(folded, row))


def _by_shape(filled: dict[int, Row]) -> int:
    """What stands above a header is narrower than the table, or has a gap below it."""
    extents = {position: extent(row) for position, row in filled.items()}
    width = max(extents.values())
    first, *others = (position for position in extents if extents[position] == width)
    if others and _is_title(first, others[0], filled):
        return others[0]
    follows_gap = first - 1 not in filled
    heads_values = _has_only_words(filled[first]) and not _has_only_words(filled.get(first + 1, []))
    if follows_gap or heads_values or width == 1:
        return first
    # The widest row is a ragged one.
    return next(position for position in extents if extents[position] > 1)


def _is_title(position: int, next_as_wide: int, filled: dict[int, Row]) -> bool:
    """A title with a comma in it may be as wide as the table."""
    has_gap_below = filled.keys().isdisjoint(range(position + 1, next_as_wide))
    if not has_gap_below or next_as_wide == position + 1:
        return False
    is_double_spaced = next_as_wide + 1 not in filled and next_as_wide + 2 in filled
    return _has_only_words(filled[next_as_wide]) and not is_double_spaced


def _has_only_words(row: Row) -> bool:
    return not any(re.search(_OF_A_VALUE, cell) for cell in row)
