"""Applies a JSON Schema. It sees only the pinned files, so a `$ref` can fetch nothing."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import jsonschema_rs

from outcome_gate.formats import documents, schema_formats
from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system import digests

_SHOWN_ERRORS = 5


class Compiled(NamedTuple):
    validator: jsonschema_rs.Validator
    describes_array: bool


def address(path: str) -> str:
    return "file://" + quote(os.fsencode(path))


def load(path: str) -> Any:
    with digests.open_regular(path) as stream:
        data = stream.read(limits.SLOW_FORMAT_BYTES + 1)
    _, ending = os.path.splitext(path)
    document, _ = documents.parse(data, ending)
    if not isinstance(document, dict | bool):
        raise ValueError("a schema is an object")
    return document


@cache
def compiled(files: tuple[tuple[str, str], ...]) -> Compiled:
    """Each file is an (address, path). The first is the schema, and it may refer to the others."""
    schemas = {uri: load(path) for uri, path in files}
    root_address, root = next(iter(schemas.items()))
    validator = jsonschema_rs.validator_for(
        root,
        base_uri=root_address,
        validate_formats=True,
        formats=schema_formats.missing_checks(schemas),
        retriever=_retriever(schemas),
    )
    describes_array = isinstance(root, dict) and root.get("type") == "array"
    return Compiled(validator, describes_array)


def compiled_alone(schema: Any) -> jsonschema_rs.Validator:
    """Of one that refers to nothing."""
    formats = schema_formats.missing_checks({"": schema})
    return jsonschema_rs.validator_for(schema, validate_formats=True, formats=formats, offline=True)


def without_references(files: dict[str, str]) -> Any:
    """The schema, with what each `$ref` names in its place."""
    schemas = {uri: load(path) for uri, path in files.items()}
    root_address, root = next(iter(schemas.items()))
    return jsonschema_rs.dereference(root, base_uri=root_address, retriever=_retriever(schemas))


def violations(files: dict[str, str], document: Any, records: bool, few: bool) -> list[str]:
    """Each record is checked alone, unless the schema describes the array of them all."""
    schema = compiled(tuple(files.items()))
    try:
        if records and not schema.describes_array:
            return _record_violations(schema.validator, document, is_small=few)
        if schema.validator.is_valid(document):
            return []
        return _violations(schema.validator, document, is_small=few)
    except ValueError as error:
        raise Unmet(Reason.UNPARSABLE, str(error), "values that JSON can hold") from None


def _retriever(schemas: dict[str, Any]) -> Callable[[str], Any]:
    by_plain_address = {unquote(uri): schema for uri, schema in schemas.items()}
    return lambda uri: by_plain_address[unquote(uri)]


def _record_violations(
    validator: jsonschema_rs.Validator, records: list[Any], is_small: bool
) -> list[str]:
    found = []
    for number, record in enumerate(records, 1):
        if validator.is_valid(record):
            continue
        for violation in _violations(validator, record, is_small):
            found.append(f"record {number}, {violation}")
        if len(found) >= _SHOWN_ERRORS:
            break
    return found[:_SHOWN_ERRORS]


def _violations(validator: jsonschema_rs.Validator, invalid: Any, is_small: bool) -> list[str]:
    """Listing them all costs memory for each, so a large document gets only its first."""
    if is_small:
        errors = islice(validator.iter_errors(invalid), _SHOWN_ERRORS)
        return [_describe(error) for error in errors]
    try:
        validator.validate(invalid)
    except jsonschema_rs.ValidationError as error:
        return [_describe(error)]
    raise Unmet(Reason.GATE_FAULT, "the schema library gave two answers")


def _describe(error: jsonschema_rs.ValidationError) -> str:
    pointer = "/".join(map(str, error.instance_path))
    return f"at /{pointer}: {error.message}"
