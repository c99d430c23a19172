"""A settings file checked against its published schema, with errors that name the line."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import jsonschema

from outcome_gate.contracts import mistakes
from outcome_gate.formats import yamltext
from outcome_gate.formats.yamltext import Where
from outcome_gate.rules import hashing, limits
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.system import digests

_SCHEMAS = os.path.join(os.path.dirname(__file__), "..", "schemas")
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": limits.DAY, "w": 7 * limits.DAY}
_SIZE_PREFIXES = "kmgt"
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_MOST_DIGITS = 18
_NO_BREAK_SPACE = "\xa0".encode()


def seconds(duration: str) -> float:
    number = duration.rstrip("mshdw")
    unit = duration.removeprefix(number) or "s"
    return float(number) * _SECONDS_IN[unit]


def byte_count(size: str) -> int:
    """kB, MB and GB count in thousands. KiB and K, as `ls -h` writes it, count in 1,024s."""
    unit = size.lstrip("0123456789._")
    number = float(size.removesuffix(unit).replace("_", ""))
    unit = unit.strip().lower()
    if unit in ("", "b"):
        return round(number)
    step = 1000 if unit[1:] == "b" else 1024
    return round(number * float(step ** (_SIZE_PREFIXES.index(unit[0]) + 1)))


class Source:
    def __init__(self, path: str, root: str) -> None:
        self.sha256: str | None = None  # Of the bytes that were loaded.
        self._path = path
        self._name = os.path.relpath(path, root)
        self._lines: dict[Where, int] = {}
        self._hint = ""  # It ends every error.

    def load(self) -> Any:
        data = self._read()
        self.sha256 = hashing.digest(data)
        self._hint = _no_break_space_hint(data)
        try:
            value, self._lines = yamltext.as_typed(data)
        except yamltext.YamlError as error:
            raise BadInput(f"{self._name}:{error.line}: {error.problem}{self._hint}") from None
        return value

    def at(self, where: Where) -> str:
        """The file and the line of that value, or of the nearest one around it."""
        while where and where not in self._lines:
            where = where[:-1]
        return f"{self._name}:{self._lines.get(where, 1)}"

    def error(self, where: Where, problem: str) -> BadInput:
        return BadInput(f"{self.at(where)}: {problem}{self._hint}")

    @contextmanager
    def blaming(self, where: Where) -> Iterator[None]:
        """Gives the line to an error from code that knows nothing of this file."""
        try:
            yield
        except BadInput as error:
            raise self.error(where, str(error)) from None

    def checked(self, value: Any, name: str, part: str | None = None, where: Where = ()) -> Json:
        """The value with its defaults, and with numbers and booleans where the schema wants them.

        `name` is that of a published schema, and `part` is one of its `$defs`.
        """
        schema = _schema(name, part)
        value = _converted(value, schema)
        if errors := list(jsonschema.Draft202012Validator(schema).iter_errors(value)):
            mistake = mistakes.first_of(errors, where)
            raise self.error(mistake.where, mistake.text)
        rules = schema["properties"]
        defaults = {key: rule["default"] for key, rule in rules.items() if "default" in rule}
        return defaults | dict(value)

    def _read(self) -> bytes:
        try:
            with digests.open_regular(self._path) as stream:
                data = stream.read(limits.CONTRACT_BYTES + 1)
        except OSError as error:
            problem = f"cannot be read: {error.strerror}. Make it a readable file"
            raise self.error((), problem) from None
        if len(data) > limits.CONTRACT_BYTES:
            raise self.error((), f"it is over {limits.CONTRACT_BYTES // 1024} KiB. Split it")
        return data


def _no_break_space_hint(data: bytes) -> str:
    """Text pasted from a web page has these, unseen."""
    for number, line in enumerate(data.splitlines(), 1):
        if _NO_BREAK_SPACE in line:
            return f" (line {number} has a no-break space: retype it as a plain one)"
    return ""


def _schema(name: str, part: str | None) -> Json:
    whole = _published(name)
    schema = whole["$defs"][part] if part else whole
    rules = dict(schema["properties"])
    if "artifacts" in rules:  # Each is checked later by its own kind, for a clearer message.
        rules["artifacts"] = rules["artifacts"] | {"additionalProperties": {"type": "object"}}
    return {**schema, "properties": rules, "$defs": whole.get("$defs", {})}


@cache
def _published(name: str) -> Json:
    with open(f"{_SCHEMAS}/{name}.schema.json", "rb") as stream:
        return dict(json.load(stream))


def _converted(value: Any, schema: Json) -> Any:
    if isinstance(value, dict) and "properties" in schema:
        rules = schema["properties"]
        return {key: _converted(item, rules.get(key, {})) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    wanted = schema.get("type")
    if wanted == "integer" and value.isdecimal() and len(value) <= _MOST_DIGITS:
        return int(value)
    if wanted == "boolean":
        return _BOOLEANS.get(value.lower(), value)
    return value
