"""CSV and TSV, as people and programs save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from outcome_gate.formats.tables import decoding, headers
from outcome_gate.formats.tables.grid import Grid
from outcome_gate.formats.tables.headers import Header, Row
from outcome_gate.formats.tables.table import BATCH_ROWS, Malformed
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason

_SEPARATORS = ",;\t"
_SEPARATOR_LINE = r'(?i)"?sep=(?P<separator>[^\w\s"]|\t)"?[,;\s]*'
_MARKUP = r"(?i)\s*<(!doctype|html|head|body|\?xml)\b"
_CODE_FENCE = r"\s*```"
# The start of each message of the `csv` module, and what it means.
_FAULTS = {
    "unexpected end": "the file ends inside a quoted cell that starts in row {row}",
    "field larger": "a cell in row {row} is over {most} MiB, so its quote may never be closed",
    "": "row {row} has text after a closing quote. Close each quoted cell, and double its quotes",
}


class _Reading(NamedTuple):
    """The first lines, as one separator parts them."""

    separator: str
    header: Header
    header_lines: int  # Up to and with the header.
    fitting_rows: int  # Those that are as wide as the header.


def read(stream: BinaryIO, ending: str, named: Collection[str]) -> Grid:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    text = decoding.text_stream(stream)
    lines = list(islice(text, limits.HEADER_ROWS))
    _refuse_other_text(lines[0] if lines else "", "".join(lines))
    separators = "\t,;" if ending in (".tsv", ".tab") else _SEPARATORS
    if lines and (declared := re.fullmatch(_SEPARATOR_LINE, lines[0])):
        separators = declared["separator"]
        del lines[0]  # A spreadsheet does not show it, or count it as a row.
    readings = [_reading(lines, separator, named) for separator in separators]
    best = min(readings, key=lambda reading: _rank(reading, named))
    rows = _batches_below(best, chain(lines[best.header_lines :], text))
    # Spreadsheets part cells with a semicolon where the comma is taken.
    return Grid(best.header, rows, has_decimal_comma=best.separator == ";")


def _refuse_other_text(first_line: str, start: str) -> None:
    """Read as a table of one column, any text would have rows."""
    if re.match(_MARKUP, start):
        raise Unmet(Reason.WRONG_FORMAT, "it is HTML or XML, as an error page is", "a table")
    if "\0" in first_line:
        raise Unmet(Reason.WRONG_FORMAT, "it is binary data", "a table of text")
    if re.match(_CODE_FENCE, start):
        raise Malformed("it starts with a Markdown code fence. Save only the table")


def _reading(lines: list[str], separator: str, named: Collection[str]) -> _Reading:
    """A stray quote in a title is no fault of the table, so this reader is not strict."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    last_lines = []
    with suppress(csv.Error):  # The strict reader will meet it again.
        for row in reader:
            rows.append(row)
            last_lines.append(reader.line_num)
    header = headers.find(rows, named)
    if not header.names:
        return _Reading(separator, header, len(lines), fitting_rows=0)
    width = len(header.names)
    fitting = [row for row in rows[header.position :] if len(row) == width > 1]
    return _Reading(separator, header, last_lines[header.position], len(fitting))


def _rank(reading: _Reading, named: Collection[str]) -> tuple[int, int, int, int]:
    """The lowest is best. With no names to go by, most rows should fit the header."""
    header = reading.header
    was_found_by_names = named and not header.lacks
    position = header.position if was_found_by_names else 0
    fitting_rows = 0 if was_found_by_names else reading.fitting_rows
    return header.lacks, position, -fitting_rows, -len(header.names)


def _batches_below(reading: _Reading, lines: Iterable[str]) -> Iterator[list[Row]]:
    reader = csv.reader(lines, delimiter=reading.separator, skipinitialspace=True, strict=True)
    rows_above = reading.header.position + 1
    while True:
        rows: list[Row] = []
        try:
            rows.extend(islice(reader, BATCH_ROWS))  # After an error, it has those before it.
        except csv.Error as error:
            words = next(_FAULTS[start] for start in _FAULTS if str(error).startswith(start))
            most = limits.CELL_CHARACTERS // limits.MIB
            raise Malformed(words.format(row=rows_above + len(rows) + 1, most=most)) from None
        if not rows:
            return
        rows_above += len(rows)
        yield rows
