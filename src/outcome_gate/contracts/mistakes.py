"""Puts a mistake in a settings file into words that name the fix."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from jsonschema import ValidationError

from outcome_gate.formats.yamltext import Where, listed

_TYPE_NAMES = {
    "string": "text",
    "array": "a list",
    "object": "a mapping of keys",
    "integer": "a whole number",
    "boolean": "true or false",
}
_AGAINST_EMPTINESS = ("minLength", "minItems", "minProperties")
_SHOWN_MESSAGE = 200  # Characters.
_SHOWN_VALUE = 80


class Mistake(NamedTuple):
    where: Where
    text: str


def closest(word: str, known: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return close[0] if close else None


def suggestion(word: str, known: Iterable[str]) -> str:
    names = list(known)
    meant = closest(word, names)
    if meant is None:
        return f"Known: {', '.join(names) or 'none'}"
    return f"Did you mean `{meant}`?"


def first_of(errors: list[ValidationError], within: Where) -> Mistake:
    """The most telling of a schema's errors. `within` leads to the value that was checked."""
    # A misspelt key also makes a required one absent, and is the better clue.
    for error in errors:
        if error.validator == "additionalProperties":
            return _unknown_key(error, (*within, *error.absolute_path))
    error = errors[0]
    where = (*within, *error.absolute_path)
    return Mistake(where, _wrong_value(error, where))


def _unknown_key(error: ValidationError, where: Where) -> Mistake:
    schema: Any = error.schema
    found: Any = error.instance
    known = schema["properties"]
    key = next(key for key in found if key not in known)
    return Mistake((*where, key), f"unknown key `{key}`. {suggestion(key, known)}")


def _wrong_value(error: ValidationError, where: Where) -> str:
    found: Any = error.instance
    keys = [step for step in where if isinstance(step, str)]
    subject = f"`{keys[-1]}`" if keys else "the file"
    if error.validator == "required":
        absent = next(key for key in listed(error.validator_value) if key not in found)
        return f"{subject} needs the key `{absent}`. Add it"
    if error.validator in _AGAINST_EMPTINESS or found is None:
        return f"{subject} is empty. Give it a value"
    wanted = _wanted(error, is_whole_file=not where)
    if wanted is None:
        return f"{subject}: {error.message[:_SHOWN_MESSAGE]}"
    hint = " If that is text, put it in quotes." if isinstance(found, dict | list) else ""
    return f"{subject} must be {wanted}, not {json.dumps(found)[:_SHOWN_VALUE]}.{hint}"


def _wanted(error: ValidationError, is_whole_file: bool) -> str | None:
    """In the published schemas, a key's title says what its value must be."""
    schema: Any = error.schema
    allowed = listed(error.validator_value)
    if "title" in schema and not is_whole_file:
        return str(schema["title"])
    if error.validator == "type":
        return " or ".join(_TYPE_NAMES[name] for name in allowed if name in _TYPE_NAMES)
    if error.validator == "enum":
        return f"one of {', '.join(allowed)}"
    return None
