"""Turns a cell's text into the type that a schema names, and a typed value into text.

Text that is not of that type stays text, so that the schema refuses it.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

Types = frozenset[str]  # Those of JSON Schema.

BOUNDED = "bounded"  # Stands for a type where a schema gives a bound, and names none.
MOMENT = "date-time"  # So does this, where it gives that format.
NUMBERS = frozenset({"integer", "number", BOUNDED})
_NESTED = frozenset({"array", "object"})
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "1"), True),
    **dict.fromkeys(("false", "f", "no", "0"), False),
}
_OF_PLAIN_NUMBERS = b"0123456789.+-"
_LONGEST_NUMBER = 300  # Characters. No float overflows within them.
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_SPACES = " \xa0\u202f'"  # Between thousands, as are Swiss apostrophes.
_GROUPED_BY_COMMAS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_GROUPED_BY_SPACES = re.compile(rf"[+-]?\d{{1,3}}([{_SPACES}]\d{{3}})+([.,]\d+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def converted(cells: Sequence[str], types: Types, has_decimal_comma: bool) -> Sequence[Any]:
    """A blank cell becomes None."""
    if types <= {"string", "null"}:
        return cells if all(cells) else [cell or None for cell in cells]
    if types & NUMBERS and _are_plain_numbers(cells):
        for plain_type in (int, float):
            with suppress(ValueError):
                return [plain_type(cell) if cell else None for cell in cells]
    values = {cell: _value(cell, types, has_decimal_comma) for cell in set(cells)}
    return [values[cell] for cell in cells]


def is_ambiguous(cell: object) -> bool:
    """As 1,234 is: a thousand and more, or a little over one."""
    return isinstance(cell, str) and bool(_AMBIGUOUS.fullmatch(cell))


def as_text(value: object) -> str:
    """As a CSV file would have it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool | dict | list):
        return json.dumps(value, sort_keys=True)
    return str(value)


def as_json(value: object) -> Any:
    """The nearest value that JSON can hold."""
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, datetime):  # JSON Schema demands a zone, and a spreadsheet has none.
        return value.replace(tzinfo=value.tzinfo or UTC).isoformat()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return as_text(value)


def _are_plain_numbers(cells: Sequence[str]) -> bool:
    """Python's own conversions are quick, but would also take `nan` or `1_000`."""
    other_characters = "".join(cells).encode().translate(None, _OF_PLAIN_NUMBERS)
    return not other_characters and max(map(len, cells)) <= _LONGEST_NUMBER


def _value(cell: str, types: Types, has_decimal_comma: bool) -> Any:
    if not cell:
        return None
    if types & NUMBERS and (number := _number(cell, has_decimal_comma)) is not None:
        return number
    if MOMENT in types and re.match(_ISO_DATE, cell):
        with suppress(ValueError):
            return as_json(datetime.fromisoformat(cell))
    if "boolean" in types and cell.lower() in _BOOLEANS:
        return _BOOLEANS[cell.lower()]
    if types & _NESTED and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _number(cell: str, has_decimal_comma: bool) -> float | None:
    text = cell if _NUMBER.fullmatch(cell) else _in_plain_spelling(cell, has_decimal_comma)
    if len(text) > _LONGEST_NUMBER or not _NUMBER.fullmatch(text):
        return None
    number = int(text) if text.lstrip("+-").isdigit() else float(text)
    return number if math.isfinite(number) else None


def _in_plain_spelling(cell: str, has_decimal_comma: bool) -> str:
    """With no marks between thousands, and a point before the fraction."""
    if is_ambiguous(cell):
        return cell.replace(",", ".") if has_decimal_comma else cell
    if _GROUPED_BY_COMMAS.fullmatch(cell):
        return cell.replace(",", "")
    if _GROUPED_BY_POINTS.fullmatch(cell):
        cell = cell.replace(".", "")
    elif _GROUPED_BY_SPACES.fullmatch(cell):
        cell = re.sub(f"[{_SPACES}]", "", cell)
    return cell.replace(",", ".")
