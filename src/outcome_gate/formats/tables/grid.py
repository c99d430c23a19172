"""A table of text cells under a header, as a CSV file or a sheet has it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from operator import itemgetter

from outcome_gate.formats.tables import cells, headers
from outcome_gate.formats.tables.cells import Types
from outcome_gate.formats.tables.headers import Header, Row
from outcome_gate.formats.tables.table import Malformed, folded
from outcome_gate.rules.record import Json
from outcome_gate.rules.text import normalized, plural


class Grid:
    may_gain_columns = False

    def __init__(
        self, header: Header, batches: Iterator[list[Row]], has_decimal_comma: bool
    ) -> None:
        """`batches` are of the rows below the header."""
        self.columns = [name for name in header.names if name]
        self.has_decimal_comma = has_decimal_comma
        self._header = header
        self._batches = batches
        self._extent = headers.extent(header.names)
        # Some programs end only the header with a separator, and some only the rows.
        self._widths = set(range(self._extent, len(header.names) + 1))
        self._has_seen_a_row = False
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(header.names):
            self._positions.setdefault(folded(name), []).append(position)

    def batches(self) -> Iterator[GridBatch]:
        first_number = self._header.position + 2
        for rows in self._batches:
            numbers = list(range(first_number, first_number + len(rows)))
            first_number += len(rows)
            if _may_have_empty_row(rows):
                texts = ["".join(row).strip() for row in rows]
                numbers = list(compress(numbers, texts))
                rows = list(compress(rows, texts))
            if rows:
                self._allow_width_of_first(rows)
                self._refuse_ragged(numbers, rows)
                self._refuse_second_header(numbers, rows)
                yield GridBatch(self, numbers, rows)

    def position_of(self, column: str) -> int | None:
        match self._positions.get(folded(column), []):
            case [one, another, *_]:
                raise Malformed(f"columns {one + 1} and {another + 1} have the same name")
            case [only]:
                return only
        return None

    def keys(self, spellings: Iterable[str]) -> dict[str, int]:
        """The position of each column that has a name, which is spelt as given where it is."""
        keys = {name: self.position_of(name) for name in spellings}
        spelt = {name: position for name, position in keys.items() if position is not None}
        others = {
            name: position
            for position, name in enumerate(self._header.names)
            if name and position not in spelt.values()
        }
        return others | spelt

    def _refuse_second_header(self, numbers: list[int], rows: list[Row]) -> None:
        """Exports that were joined have one each, and it would count as a row."""
        if self._extent > 1 and self._header.names in rows:
            raise Malformed(f"row {numbers[rows.index(self._header.names)]} repeats the header")

    def _allow_width_of_first(self, rows: list[Row]) -> None:
        if not self._has_seen_a_row and len(rows[0]) > self._extent:
            self._widths.add(len(rows[0]))
        self._has_seen_a_row = True

    def _refuse_ragged(self, numbers: list[int], rows: list[Row]) -> None:
        header_width = len(self._header.names)
        widths = set(map(len, rows))
        if widths <= self._widths and max(widths) <= header_width:
            return
        for number, row in zip(numbers, rows, strict=True):
            overflows = "".join(row[header_width:]).strip()
            if overflows or len(row) not in self._widths:
                header = f"the header in row {self._header.position + 1} has {self._extent}"
                raise Malformed(f"row {number} has {plural(len(row), 'cell')}, and {header}")


class GridBatch:
    def __init__(self, grid: Grid, numbers: list[int], rows: list[Row]) -> None:
        self.numbers = numbers
        self._grid = grid
        self._rows = rows
        self._tidied: dict[int, Sequence[str]] = {}

    def cells(self, column: str) -> Sequence[str]:
        position = self._grid.position_of(column)
        return [""] * len(self.numbers) if position is None else self._at(position)

    def values(self, column: str, types: Types) -> Sequence[object]:
        """A blank cell is None."""
        return cells.converted(self.cells(column), types, self._grid.has_decimal_comma)

    def records(self, types: dict[str, Types]) -> list[Json]:
        """A blank cell is null where its column may be, and is otherwise left out."""
        keys = self._grid.keys(types)
        has_decimal_comma = self._grid.has_decimal_comma
        columns = {
            key: cells.converted(self._at(position), types.get(key, Types()), has_decimal_comma)
            for key, position in keys.items()
        }
        rows = zip(*columns.values(), strict=True)
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        for key, values in columns.items():
            if "null" not in types.get(key, ()) and None in values:
                _remove_blanks(key, records)
        return records

    def _at(self, position: int) -> Sequence[str]:
        if position not in self._tidied:
            column = list(map(str.strip, map(itemgetter(position), self._rows)))
            if not "".join(column).isascii():
                column = [normalized(cell, "NFC") for cell in column]
            self._tidied[position] = column
        return self._tidied[position]


def _may_have_empty_row(rows: list[Row]) -> bool:
    """A look at the first column spares most batches a look at every cell."""
    return not all(rows) or not all(map(str.strip, map(itemgetter(0), rows)))


def _remove_blanks(key: str, records: list[Json]) -> None:
    for record in records:
        if record[key] is None:
            del record[key]
