"""Parses an artifact by its format. What JSON forbids, such as NaN or a repeated key, does not parse."""

from __future__ import annotations

import json

from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

FORMATS = {
    ".jsonl": "JSON Lines",
    ".ndjson": "JSON Lines",
    ".yaml": "YAML",
    ".yml": "YAML",
    ".toml": "TOML",
}


def text(data: bytes, errors: str = "strict") -> str:
    return data.decode(json.detect_encoding(data), errors)


def parse(data: bytes, ending: str) -> tuple[Any, bool]:
    """The document, and whether it is a list of records: JSON lines, or several YAML documents."""
    name = FORMATS.get(ending.lower(), "JSON")
    if name in ("YAML", "TOML") and len(data) > limits.SLOW_FORMAT_BYTES:
        raise Unmet(
            "over_limit",
            f"{name} is parsed only up to {limits.SLOW_FORMAT_BYTES // limits.MIB} MiB",
        )
    try:
        if name == "YAML":
            from outcome_gate.formats import yamltext

            found = yamltext.documents(data) or [None]
            return (found, True) if len(found) > 1 else (found[0], False)
        if name == "TOML":
            import tomllib

            return json.loads(
                json.dumps(tomllib.loads(text(data)), default=iso, allow_nan=False)
            ), False
        decoder = json.JSONDecoder(object_pairs_hook=unique, parse_constant=refuse)
        return (
            (lines(text(data), decoder), True)
            if name == "JSON Lines"
            else (decoder.decode(text(data)), False)
        )
    except RecursionError:
        raise Unmet("unparsable", "its values are nested too deeply", f"valid {name}") from None
    except json.JSONDecodeError as error:
        near = error.doc[max(0, error.pos - 20) : error.pos + 20]
        raise Unmet("unparsable", f"{error}, near {near!r}", f"valid {name}") from None
    except ValueError as error:
        raise Unmet("unparsable", str(error), f"valid {name}") from None


def lines(content: str, decoder: json.JSONDecoder) -> list[Any]:
    records = []
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            try:
                records.append(decoder.decode(line))
            except ValueError as error:
                raise ValueError(f"line {number}: {getattr(error, 'msg', error)}") from None
    if not records:
        raise ValueError("it has no record")
    return records


def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        repeated = next(key for key, _ in pairs if found.pop(key, found) is found)
        raise ValueError(f"the key {repeated!r} is repeated")
    return found


def refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")


def iso(moment: Any) -> Any:
    return moment.isoformat()
