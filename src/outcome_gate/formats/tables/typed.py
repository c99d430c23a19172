"""Tables whose values have types of their own: JSON Lines and Parquet."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from outcome_gate.formats import documents
from outcome_gate.formats.tables import cells
from outcome_gate.formats.tables.cells import Types
from outcome_gate.formats.tables.table import Malformed, folded, in_batches
from outcome_gate.rules.record import Json
from outcome_gate.rules.text import normalized

_BYTES_THAT_TELL_THE_ENCODING = 4


class Records:
    """A column exists if any record has it. A record that lacks it has a blank cell there."""

    def __init__(self, records: Iterable[Any], columns: Iterable[str] = ()) -> None:
        self.columns = list(columns)
        self.may_gain_columns = not self.columns
        self._numbered = enumerate(records, 1)

    def batches(self) -> Iterator[RecordBatch]:
        for numbered in in_batches(self._numbered):
            filled = {number: record for number, record in numbered if _is_filled(number, record)}
            keys = list({key: None for record in filled.values() for key in record})
            self.columns = list(dict.fromkeys([*self.columns, *keys]))
            if filled:
                yield RecordBatch(list(filled), list(filled.values()), keys)


class RecordBatch:
    def __init__(self, numbers: list[int], records: list[Json], keys: list[str]) -> None:
        self.numbers = numbers
        self._records = records
        self._keys = keys

    def cells(self, column: str) -> Sequence[str]:
        found = [""] * len(self._records)
        for key in self._keys:
            if folded(key) == folded(column):
                texts = (_tidy_text(record.get(key)) for record in self._records)
                found = [earlier or text for earlier, text in zip(found, texts, strict=True)]
        return found

    def records(self, types: dict[str, Types]) -> list[Json]:
        """A schema judges them as they are."""
        return self._records


def json_lines(stream: BinaryIO) -> Records:
    encoding = json.detect_encoding(stream.read(_BYTES_THAT_TELL_THE_ENCODING))
    stream.seek(0)
    return Records(_parsed(io.TextIOWrapper(stream, encoding, newline="\n")))


def _parsed(lines: Iterable[str]) -> Iterator[Any]:
    """An empty line becomes an empty record, so that each row has its line's number."""
    try:
        yield from documents.json_records(line if line.strip() else "{}" for line in lines)
    except UnicodeError:
        raise Malformed("it is not valid UTF-8. Save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        problem = re.sub("the key .* is repeated", "a key is repeated", documents.describe(error))
        raise Malformed(problem) from None  # A key may be as private as a value.


def _is_filled(number: int, record: object) -> bool:
    if not isinstance(record, dict):
        raise Malformed(f"row {number} is no JSON object")
    return any(map(_tidy_text, record.values()))


def _tidy_text(value: object) -> str:
    return normalized(cells.as_text(value).strip(), "NFC")
