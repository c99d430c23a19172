"""A spreadsheet. Its cells are read as text, so that it is judged as its CSV would be."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetVisibleEnum,
)

from outcome_gate.formats.tables import cells, headers
from outcome_gate.formats.tables.grid import Grid
from outcome_gate.formats.tables.headers import Header, Row, Sought
from outcome_gate.formats.tables.table import Malformed, in_batches
from outcome_gate.rules import limits


def read(stream: BinaryIO, sought: Sought) -> Grid:
    """The first visible sheet that holds the named columns. Else the first with a row."""
    try:
        sheets = []
        for sheet in _visible_sheets(CalamineWorkbook.from_filelike(stream), sought):
            if sheet.is_the_table:
                return sheet.as_grid()
            sheets.append(sheet)
    except PasswordError:
        raise Malformed("the workbook has a password. Save it with none") from None
    except CalamineError:
        raise Malformed("the workbook is damaged or cut short. Save it again") from None
    if not sheets:
        raise Malformed("the workbook has no visible sheet")
    return min(
        sheets, key=lambda sheet: (sheet.header.missing_columns, sheet.may_be_cover)
    ).as_grid()


class _Sheet:
    def __init__(self, rows: Iterator[Row], sought: Sought) -> None:
        first_rows = list(islice(rows, limits.HEADER_ROWS))
        self.header: Header = headers.find(first_rows, sought)
        below = first_rows[self.header.position + 1 :]
        self.may_be_cover = headers.extent(self.header.names) < 2
        has_a_row = any(map(headers.extent, below)) and not self.may_be_cover
        self.is_the_table = not self.header.missing_columns if sought.named else has_a_row
        self._rows = chain(below, rows)

    def as_grid(self) -> Grid:
        return Grid(self.header, in_batches(self._rows), has_decimal_comma=False)


def _visible_sheets(workbook: CalamineWorkbook, sought: Sought) -> Iterator[_Sheet]:
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            yield _Sheet(_rows_of(workbook.get_sheet_by_name(about.name)), sought)


def _rows_of(sheet: CalamineSheet) -> Iterator[Row]:
    if not sheet.height:
        return
    for row in sheet.iter_rows(preserve_errors=True):
        yield [cell.value if isinstance(cell, CellError) else cells.as_text(cell) for cell in row]
