"""A settings file checked against its published schema, with errors that name the line and the fix."""

from __future__ import annotations

import difflib
import json
import os
from collections.abc import Iterable
from functools import cache
from typing import Any

import jsonschema

from outcome_gate.formats import yamltext
from outcome_gate.formats.yamltext import Where, listed
from outcome_gate.rules import hashing, limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.system import digests

UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": limits.DAY}
TYPE_NAMES = {
    "string": "text",
    "array": "a list",
    "object": "a mapping of keys",
    "integer": "a whole number",
    "boolean": "true or false",
}


@cache
def published(name: str) -> Json:
    with open(
        os.path.join(os.path.dirname(__file__), "..", "schemas", f"{name}.schema.json"), "rb"
    ) as stream:
        return dict(json.load(stream))


def seconds(duration: str) -> float:
    number = duration.rstrip("mshd")
    return float(number) * UNITS[duration[len(number) :] or "s"]


def suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known := list(known), 1)
    return f"Did you mean `{close[0]}`?" if close else f"Known: {', '.join(known) or 'none'}"


class Source:
    def __init__(self, path: str, root: str) -> None:
        self.path, self.name = path, os.path.relpath(path, root)
        self.lines: dict[Where, int] = {}
        self.sha256: str | None = None
        self.hint = ""

    def load(self) -> Any:
        try:
            with digests.open_regular(self.path) as stream:
                data = stream.read(limits.CONTRACT_BYTES + 1)
        except OSError as error:
            raise self.error(
                (), f"cannot be read: {error.strerror}. Make it a readable file"
            ) from None
        if len(data) > limits.CONTRACT_BYTES:
            raise self.error((), f"it is over {limits.CONTRACT_BYTES // 1024} KiB. Split it")
        self.sha256 = hashing.digest(data)
        if (
            at := data.find("\xa0".encode())
        ) >= 0:  # Text pasted from a web page has these, unseen.
            self.hint = f" (line {len(data[: at + 1].splitlines())} has a no-break space: retype it as a plain one)"
        try:
            value, self.lines = yamltext.as_typed(data)
        except yamltext.YamlError as error:
            raise BadInput(f"{self.name}:{error.line}: {error.problem}{self.hint}") from None
        return value

    def at(self, where: Where) -> str:
        known = (where[:length] for length in range(len(where), -1, -1))
        return f"{self.name}:{next((self.lines[part] for part in known if part in self.lines), 1)}"

    def error(self, where: Where, problem: str) -> BadInput:
        return BadInput(f"{self.at(where)}: {problem}{self.hint}")

    def checked(self, value: Any, name: str, part: str | None = None, where: Where = ()) -> Json:
        """The value with numbers and booleans where the schema wants them, and with its defaults."""
        root = published(name)
        schema = root["$defs"][part] if part else root
        if (
            "artifacts" in schema["properties"]
        ):  # The reader checks each by its own kind, for a clearer message.
            artifacts = {
                **schema["properties"]["artifacts"],
                "additionalProperties": {"type": "object"},
            }
            schema = {**schema, "properties": {**schema["properties"], "artifacts": artifacts}}
        value = converted(value, schema)
        validator = jsonschema.Draft202012Validator({**schema, "$defs": root.get("$defs", {})})
        # A misspelt key also makes a required one absent, and is the better clue.
        errors = sorted(
            validator.iter_errors(value), key=lambda e: e.validator != "additionalProperties"
        )
        if errors:
            raise self.described(errors[0], (*where, *errors[0].absolute_path))
        properties = schema["properties"].items()
        return {key: rule["default"] for key, rule in properties if "default" in rule} | dict(value)

    def described(self, error: jsonschema.ValidationError, where: Where) -> BadInput:
        schema: Any = error.schema
        found: Any = error.instance
        rule: Any = error.validator_value
        subject = (
            f"`{next(part for part in reversed(where) if isinstance(part, str))}`"
            if where
            else "the file"
        )
        if error.validator == "additionalProperties":
            key = next(key for key in found if key not in schema["properties"])
            return self.error(
                (*where, key), f"unknown key `{key}`. {suggestion(key, schema['properties'])}"
            )
        if error.validator == "required":
            return self.error(
                where,
                f"{subject} needs the key `{next(k for k in rule if k not in found)}`. Add it",
            )
        if error.validator in ("minLength", "minItems", "minProperties") or found is None:
            return self.error(where, f"{subject} is empty. Give it a value")
        if "title" in schema and where:
            wanted = schema["title"]
        elif error.validator == "type":
            wanted = " or ".join(TYPE_NAMES[name] for name in listed(rule) if name in TYPE_NAMES)
        elif error.validator == "enum":
            wanted = f"one of {', '.join(rule)}"
        else:
            return self.error(where, f"{subject}: {error.message[:200]}")
        quote = " If that is text, put it in quotes." if isinstance(found, dict | list) else ""
        return self.error(
            where, f"{subject} must be {wanted}, not {json.dumps(found)[:80]}.{quote}"
        )


def converted(value: Any, schema: Json) -> Any:
    if isinstance(value, dict) and "properties" in schema:
        return {
            key: converted(item, schema["properties"].get(key, {})) for key, item in value.items()
        }
    if (
        isinstance(value, str)
        and schema.get("type") == "integer"
        and value.isdecimal()
        and len(value) < 19
    ):
        return int(value)
    if isinstance(value, str) and schema.get("type") == "boolean":
        return {"true": True, "yes": True, "false": False, "no": False}.get(value.lower(), value)
    return value
