"""The keys and the schema that `new --from` makes of a good table."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from datetime import date

from outcome_gate.formats.tables import cells, opening
from outcome_gate.formats.tables.headers import Sought
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.record import Json
from outcome_gate.rules.states import Reason

_LIKE_AN_ID = r"(?i)(id|uuid|key)"
_LIKE_A_CODE = r"[+-]?0\d|\+"  # As a postcode or a telephone number starts.
_TRUTHS = {"true", "false"}


class Column:
    def __init__(self, name: str) -> None:
        self.name = name
        self.has_blanks = False
        self.values: set[str] = set()
        self.filled_count = 0
        self.cell_types: set[type] = set()  # Of its cells, read as numbers where they can be.

    def see(self, texts: Iterable[str], records: list[Json]) -> None:
        for text, record in zip(texts, records, strict=True):
            if not text:
                self.has_blanks = True
                continue
            self.filled_count += 1
            self.values.add(text)
            self.cell_types.add(type(record.get(self.name)))

    @property
    def is_key(self) -> bool:
        """Other columns may be free of repeats by chance."""
        return bool(re.fullmatch(_LIKE_AN_ID, self.name)) and len(self.values) == self.filled_count

    def rule(self) -> Json | None:
        """A column of whole amounts may get a fraction, so only a key is held to integers."""
        if not self.cell_types:
            return None
        if self.cell_types <= {int, float} and not any(
            re.match(_LIKE_A_CODE, v) for v in self.values
        ):
            return {"type": "integer" if self.is_key and self.cell_types == {int} else "number"}
        if {value.lower() for value in self.values} <= _TRUTHS:
            return {"type": "boolean"}
        if self.cell_types == {str} and all(map(_is_date, self.values)):
            return {"type": "string", "format": "date"}
        return None


def columns_of(example: str) -> list[Column]:
    _, ending = os.path.splitext(example)
    with open(example, "rb") as stream:
        table = opening.read(stream, ending, Sought())
        columns = [Column(name) for name in table.columns]
        as_numbers = dict.fromkeys(table.columns, cells.NUMBERS)
        for batch in table.batches():
            records = batch.records(as_numbers)
            for column in columns:
                column.see(batch.cells(column.name), records)
    if not any(column.filled_count for column in columns):
        raise Unmet(Reason.TOO_FEW_ROWS, "it has no row")
    return columns


def keys(columns: list[Column]) -> str:
    """As lines of a contract."""
    filled = [column for column in columns if not column.has_blanks]
    unique = [column for column in columns if column.is_key]
    lines = [f"columns: {_names(columns)}", "min_rows: 1  # Raise it to what a good run has."]
    if filled:
        lines.append(f"not_null: {_names(filled)}  # The example has no blank cell in these.")
    if unique:
        lines.append(f"unique: {_names(unique)}")
    return "".join(f"    {line}\n" for line in lines)


def schema(columns: list[Column], draft: str) -> Json | None:
    """None if all that it could say is that the cells are text."""
    rules = {column.name: rule for column in columns if (rule := column.rule())}
    if not rules:
        return None
    for column in columns:
        if column.has_blanks and column.name in rules:
            rules[column.name]["type"] = [rules[column.name]["type"], "null"]
    return {"$schema": draft, "type": "object", "properties": rules}


def _names(columns: list[Column]) -> str:
    return json.dumps([column.name for column in columns], ensure_ascii=False)


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
