"""CSV and TSV, as people and programs save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from outcome_gate.formats.tables import decoding, headers
from outcome_gate.formats.tables.grid import Grid
from outcome_gate.formats.tables.headers import Header, Row, Sought
from outcome_gate.formats.tables.table import BATCH_ROWS, Malformed
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason

_SEPARATORS = ",;\t"
_SEPARATOR_LINE = r'(?i)"?sep=(?P<separator>[^\w\s"]|\t)"?[,;\s]*'
# Read as a table of one column, any text would have rows. These start as no table does.
_OTHER_TEXTS = {
    r"(?i)\s*<(!doctype|html|head|body|\?xml)\b": "it is HTML or XML, as an error page is",
    r"(?i)\s*(\w+: )?(error:|fatal:|traceback \()": "it starts with an error message",
    r"[^\n]*\0": "it is binary data",
    r"\s*```": "it starts with a Markdown code fence. Save only the table",
    r"[^\n]*\n[-+| ]*---[-+| ]*\r?\n": "it is drawn for a terminal. Export it as CSV",
}
_END = "\0end"  # As a last line, it is a row of its own unless a quote is still open.


class _Reading(NamedTuple):
    """The first lines, as one separator parts them."""

    separator: str
    header: Header
    header_lines: int  # Up to and with the header.
    fitting_rows: int  # Those that are as wide as the header.


def read(stream: BinaryIO, ending: str, sought: Sought) -> Grid:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    text = decoding.text_stream(stream)
    lines = list(islice(text, limits.HEADER_ROWS))
    _refuse_other_text("".join(lines))
    separators = "\t,;" if ending in (".tsv", ".tab") else _SEPARATORS
    if lines and (declared := re.fullmatch(_SEPARATOR_LINE, lines[0])):
        separators = declared["separator"]
        del lines[0]  # A spreadsheet does not show it, or count it as a row.
    readings = [_reading(lines, separator, sought) for separator in separators]
    best = min(readings, key=_by_names if sought.named else _by_shape)
    rows = _batches_below(best, chain(lines[best.header_lines :], text))
    # Spreadsheets part cells with a semicolon where the comma is taken.
    return Grid(best.header, rows, has_decimal_comma=best.separator == ";")


def _refuse_other_text(start: str) -> None:
    for pattern, seen in _OTHER_TEXTS.items():
        if re.match(pattern, start):
            raise Unmet(Reason.WRONG_FORMAT, seen, "a table")


def _reading(lines: list[str], separator: str, sought: Sought) -> _Reading:
    """A stray quote in a title is no fault of the table, so this reader is not strict."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    last_lines = []
    with suppress(csv.Error):  # The strict reader will meet it again.
        for row in reader:
            rows.append(row)
            last_lines.append(reader.line_num)
    header = headers.find(rows, sought)
    if not header.names:
        return _Reading(separator, header, len(lines), fitting_rows=0)
    width = len(header.names)
    fitting_rows = sum(len(row) == width for row in rows[header.position :])
    is_separator_used = width > 1
    return _Reading(
        separator, header, last_lines[header.position], fitting_rows if is_separator_used else 0
    )


def _by_names(reading: _Reading) -> tuple[int, ...]:
    """The fewest missing columns come first, then the earliest header, then the widest."""
    header = reading.header
    may_be_title = headers.extent(header.names) == 1
    position = 0 if header.missing_columns else header.position
    return header.missing_columns, may_be_title, position, -len(header.names)


def _by_shape(reading: _Reading) -> tuple[int, ...]:
    """The most rows that fit the header come first, then the widest header."""
    return -reading.fitting_rows, -len(reading.header.names)


def _batches_below(reading: _Reading, lines: Iterable[str]) -> Iterator[list[Row]]:
    # Programs that part cells by tabs seldom quote them, so there a quote may be plain text.
    is_strict = reading.separator != "\t"
    ended = chain(lines, [_END])
    reader = csv.reader(ended, delimiter=reading.separator, skipinitialspace=True, strict=is_strict)
    rows_above = reading.header.position + 1
    while True:
        rows: list[Row] = []
        try:
            rows.extend(islice(reader, BATCH_ROWS))  # After an error, it has those before it.
        except csv.Error as error:
            raise _malformed(str(error), rows_above + len(rows) + 1) from None
        rows_above += len(rows)
        if rows[-1] == [_END]:
            _refuse_zeros(rows[:-1], rows_above - 1)
            yield rows[:-1]
            return
        if "".join(rows[-1]).endswith(_END):
            raise _cut_short(rows_above)
        yield rows


def _refuse_zeros(last_rows: list[Row], last_number: int) -> None:
    if last_rows and "".join(last_rows[-1]).endswith("\0"):
        raise Malformed(f"row {last_number} ends in zero bytes, as a write that crashed leaves it")


def _malformed(error: str, row: int) -> Malformed:
    """`error` is the message of the `csv` module."""
    if error.startswith("unexpected end"):
        return _cut_short(row)
    if error.startswith("field larger"):
        most = limits.CELL_CHARACTERS // limits.MIB
        return Malformed(f"a cell in row {row} is over {most} MiB. Its quote may never be closed")
    fix = "Close each quoted cell, and double the quotes within it"
    return Malformed(f"row {row} has text after a closing quote. {fix}")


def _cut_short(row: int) -> Malformed:
    return Malformed(f"the file ends inside a quoted cell that starts in row {row}")
