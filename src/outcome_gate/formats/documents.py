"""Parses an artifact by its format.

What JSON forbids, such as NaN or a repeated key, does not parse. Each format's library is imported
only when a document needs it, since a file check runs in the hook.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from enum import StrEnum

from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from datetime import date, time
    from typing import Any, NoReturn


class Format(StrEnum):
    JSON = "JSON"
    JSON_LINES = "JSON Lines"
    YAML = "YAML"
    TOML = "TOML"


# A file with any other ending is read as JSON.
FORMATS = {
    ".jsonl": Format.JSON_LINES,
    ".ndjson": Format.JSON_LINES,
    ".yaml": Format.YAML,
    ".yml": Format.YAML,
    ".toml": Format.TOML,
}
_JSON_WITH_COMMENTS = r"/(\.vscode/[^/]*|[jt]sconfig[^/]*|\.?devcontainer|\.eslintrc)\.json$"
_SLOW_FORMATS = (Format.YAML, Format.TOML)
_WORTH_AN_IMPORT_BYTES = 128 * 1024
_SHOWN_AROUND_ERROR = 20  # Characters on each side.


def text(data: bytes, errors: str = "strict") -> str:
    return data.decode(json.detect_encoding(data), errors)


def names_a_format(file: str) -> bool:
    """Some tools' settings end in .json, and may hold comments."""
    has_known_ending = file.lower().endswith((".json", *FORMATS))
    return has_known_ending and not re.search(_JSON_WITH_COMMENTS, file)


def parse(data: bytes, ending: str) -> tuple[Any, bool]:
    """The document, and whether it is a list of records: JSON lines, or several YAML documents."""
    form = FORMATS.get(ending.lower(), Format.JSON)
    if form in _SLOW_FORMATS and len(data) > limits.SLOW_FORMAT_BYTES:
        most = limits.SLOW_FORMAT_BYTES // limits.MIB
        raise Unmet(Reason.OVER_LIMIT, f"{form} is parsed only up to {most} MiB")
    try:
        return _parse_as(form, data)
    except (RecursionError, ValueError) as error:
        raise Unmet(Reason.UNPARSABLE, describe(error), f"valid {form}") from None


def _parse_as(form: Format, data: bytes) -> tuple[Any, bool]:
    match form:
        case Format.JSON:
            return _json(data), False
        case Format.JSON_LINES:
            return _json_lines(data), True
        case Format.YAML:
            return _yaml(data)
        case Format.TOML:
            return _toml(data), False


def describe(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "its values are nested too deeply"
    if isinstance(error, json.JSONDecodeError):
        start = max(0, error.pos - _SHOWN_AROUND_ERROR)
        near = error.doc[start : error.pos + _SHOWN_AROUND_ERROR]
        return f"{error}, near {near!r}"
    return str(error)


def _json(data: bytes) -> Any:
    """jiter is twice as fast, and no less strict. If it refuses, Python's parser decides."""
    if len(data) >= _WORTH_AN_IMPORT_BYTES:
        import jiter

        with suppress(ValueError):
            return jiter.from_json(
                data, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys"
            )
    return _strict_decoder().decode(text(data))


def json_records(lines: Iterable[str]) -> Iterator[Any]:
    """Empty lines are passed over. Raises ValueError."""
    import jsonlines

    # The leading space stops the library from skipping a BOM or a record separator there, which
    # most readers would refuse.
    decode: Callable[[Any], Any] = _strict_decoder().decode  # The library passes on our `str`.
    reader = jsonlines.Reader((" " + line for line in lines), loads=decode)
    try:
        yield from reader.iter(allow_none=True, skip_empty=True)
    except jsonlines.InvalidLineError as error:
        cause = error.__cause__
        # The decoder saw one line, so its own position would mislead.
        problem = cause.msg if isinstance(cause, json.JSONDecodeError) else cause
        raise ValueError(f"line {error.lineno}: {problem}") from None


def _json_lines(data: bytes) -> list[Any]:
    # `splitlines` would also split at a U+2028 inside a string.
    records = list(json_records(text(data).split("\n")))
    if not records:
        raise ValueError("it has no record")
    return records


def _yaml(data: bytes) -> tuple[Any, bool]:
    from outcome_gate.formats import yamltext

    match yamltext.documents(data):
        case []:
            return None, False
        case [only]:
            return only, False
        case several:
            return several, True


def _toml(data: bytes) -> Any:
    import tomllib

    table = tomllib.loads(text(data))
    # The way through JSON turns dates into text, and refuses NaN.
    return json.loads(json.dumps(table, default=_iso_text, allow_nan=False))


def _iso_text(moment: date | time) -> str:
    return moment.isoformat()


def _strict_decoder() -> json.JSONDecoder:
    return json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is repeated")
            seen.add(key)
    return members


def _refuse_constant(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")
