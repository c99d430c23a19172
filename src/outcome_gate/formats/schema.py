"""Applies a JSON Schema. It sees only the pinned files, so a `$ref` can fetch nothing."""

from __future__ import annotations

import os
from functools import cache
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote

import jsonschema_rs

from outcome_gate.formats import documents
from outcome_gate.formats import schema_formats as formats
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.system import digests

SHOWN_ERRORS = 5


def address(path: str) -> str:
    return "file://" + quote(os.fsencode(path))


def load(path: str) -> Any:
    with digests.open_regular(path) as stream:
        document, _ = documents.parse(
            stream.read(limits.SLOW_FORMAT_BYTES + 1), os.path.splitext(path)[1]
        )
    if not isinstance(document, dict | bool):
        raise ValueError("a schema is an object")
    return document


@cache
def compiled(files: tuple[tuple[str, str], ...]) -> tuple[jsonschema_rs.Validator, bool]:
    """The validator for the first (address, path), and whether it describes an array."""
    base = files[0][0]
    known = {uri: load(path) for uri, path in files}
    by_name = {unquote(uri): document for uri, document in known.items()}
    validator = jsonschema_rs.validator_for(
        known[base],
        base_uri=base,
        validate_formats=True,
        formats=formats.missing_checks(known),
        retriever=lambda uri: by_name[unquote(uri)],
    )
    return validator, isinstance(known[base], dict) and known[base].get("type") == "array"


def violations(files: dict[str, str], document: Any, records: bool, few: bool) -> list[str]:
    """Each record is checked alone, unless the schema describes the array of them all."""
    validator, wants_array = compiled(tuple(files.items()))
    parts = enumerate(document, 1) if records and not wants_array else [(0, document)]
    found: list[str] = []
    for number, part in parts:
        try:
            if not validator.is_valid(part):
                where = f"record {number}, " if number else ""
                found += (f"{where}at {describe(error)}" for error in errors(validator, part, few))
        except ValueError as error:
            raise Unmet("unparsable", str(error), "values that JSON can hold") from None
        if len(found) >= SHOWN_ERRORS:
            break
    return found[:SHOWN_ERRORS]


def errors(
    validator: jsonschema_rs.Validator, part: Any, few: bool
) -> list[jsonschema_rs.ValidationError]:
    """Listing them all costs memory for each, so a large document gets only its first."""
    if few:
        return list(islice(validator.iter_errors(part), SHOWN_ERRORS))
    try:
        validator.validate(part)
    except jsonschema_rs.ValidationError as error:
        return [error]
    raise Unmet("gate_fault", "the schema library gave two answers")


def describe(error: jsonschema_rs.ValidationError) -> str:
    return f"/{'/'.join(map(str, error.instance_path))}: {error.message}"
