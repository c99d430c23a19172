"""What a JSON Schema says of a table's columns."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from outcome_gate.formats.tables.cells import BOUNDED, MOMENT, Types
from outcome_gate.formats.tables.table import folded
from outcome_gate.rules.record import Json

_TYPE_OF = {bool: "boolean", int: "integer", float: "number", type(None): "null", str: "string"}
_ALTERNATIVES = ("allOf", "anyOf", "oneOf")
_CONDITIONALS = ("if", "then", "else", "not", "dependentSchemas")
_OF_CELLS_ALONE = {
    *("type", "properties", "required"),
    *("$schema", "$id", "$defs", "definitions", "$comment", "title", "description"),
}
_OF_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")


class RowSchema:
    def __init__(self, schema: Any) -> None:
        """Its references must be filled in. It is of one row, or of the array of them all."""
        is_of_array = isinstance(schema, dict) and schema.get("type") == "array"
        self._row = schema.get("items") if is_of_array else schema
        self._whole = schema
        self._parts = list(_parts(self._row))
        self.columns = [name for part in self._parts for name in _names_in(part)]

    @property
    def required(self) -> list[str]:
        """Of every row."""
        sure = _parts(self._row, within=("allOf",))
        return list(dict.fromkeys(name for part in sure for name in part.get("required", [])))

    def by_column(self) -> Json | None:
        """The same rules for a list of each column's cells. None if one spans columns or rows."""
        row = self._row
        if row is not self._whole or not isinstance(row, dict) or not row.keys() <= _OF_CELLS_ALONE:
            return None
        rules = row.get("properties", {})
        is_circular = '"$ref"' in json.dumps(rules)
        if is_circular or row.get("type", "object") != "object":
            return None
        lists = {name: {"items": rule} for name, rule in rules.items()}
        return {key: row[key] for key in ("$schema",) if key in row} | {"properties": lists}

    def types(self, columns: list[str]) -> dict[str, Types]:
        """By the schema's own spelling of each column that it names, and then for the others."""
        types = {name: self._types_of(name) for name in self.columns}
        spelt = set(map(folded, self.columns))
        others = {name: self._types_of(name) for name in columns if folded(name) not in spelt}
        return types | {name: found for name, found in others.items() if found}

    def _types_of(self, column: str) -> Types:
        rules = [rule for part in self._parts for rule in _rules_for(column, part)]
        return Types(name for rule in rules for part in _parts(rule) for name in _types_in(part))


def _parts(
    schema: Any, within: tuple[str, ...] = (*_ALTERNATIVES, *_CONDITIONALS)
) -> Iterator[Json]:
    """The schema, and those within it that are about the same value."""
    if not isinstance(schema, dict):
        return
    yield schema
    for keyword in within:
        inner = schema.get(keyword, [])
        if keyword == "dependentSchemas" and inner:
            inner = list(inner.values())
        for part in inner if isinstance(inner, list) else [inner]:
            yield from _parts(part, within)


def _names_in(part: Json) -> list[str]:
    return [*part.get("properties", {}), *part.get("required", [])]


def _rules_for(column: str, part: Json) -> list[Any]:
    patterns = part.get("patternProperties", {})
    rules = [rule for pattern, rule in patterns.items() if _is_found(pattern, column)]
    if column in part.get("properties", {}):
        rules.append(part["properties"][column])
    return rules or [part.get("additionalProperties")]


def _is_found(pattern: str, text: str) -> bool:
    """A schema's patterns are not Python's."""
    return jsonschema_rs.is_valid({"pattern": pattern}, text)


def _types_in(part: Json) -> list[str]:
    """A bound would check nothing on text, so it asks for a number."""
    named = part.get("type", [])
    values = [*part.get("enum", []), *([part["const"]] if "const" in part else [])]
    types = [named] if isinstance(named, str) else list(named)
    types += [_TYPE_OF.get(type(value), "object") for value in values]
    if part.get("format") == MOMENT:
        types.append(MOMENT)
    if not types and any(keyword in part for keyword in _OF_NUMBERS):
        return [BOUNDED]
    return types
