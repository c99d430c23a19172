"""Finds an artifact's checks that cannot fail, or that cannot apply to it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from outcome_gate.contracts import keywords, validators
from outcome_gate.contracts.remarks import Found, Level
from outcome_gate.evidence import content
from outcome_gate.formats import schema
from outcome_gate.formats import schema_formats as formats
from outcome_gate.formats.yamltext import listed
from outcome_gate.rules.specs import Spec

_ALWAYS_PASSES = r"\|\|\s*(true|:|exit 0|echo\b[^;&|]*)\s*;?\s*$"
_DOES_NOTHING = r"(true|:|exit 0|echo [^;&|]*)\s*"
_BINARY_ENDINGS = {
    *(".xlsx", ".xlsm", ".xls", ".docx", ".doc", ".pptx", ".ppt", ".ods", ".odt", ".odp", ".pdf"),
    *(".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".tar", ".jar", ".whl", ".epub", ".apk"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".mp3", ".wav", ".mp4", ".mov", ".wasm"),
    *(".parquet", ".feather", ".arrow", ".avro", ".orc", ".db", ".sqlite", ".sqlite3", ".duckdb"),
    *(".pkl", ".pickle", ".npy", ".npz", ".h5", ".pt", ".onnx", ".safetensors"),
}
_TEXT_ENDINGS = {
    *(".csv", ".tsv", ".md", ".markdown", ".rst", ".tex", ".html", ".htm", ".xml", ".svg", ".ini"),
    *(".sql", ".py", ".sh", ".js", ".ts", ".css"),
}
_SQL_TEXT = r"""(?s)'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*.*?\*/"""
_AGGREGATES = "count|sum|total|avg|min|max|every|bool_and|bool_or|group_concat|string_agg|array_agg"
_VARIES_ROWS = r"\b(group\s+by|having|over|union|intersect|except|offset)\b"


def of_artifact(spec: Spec) -> Iterator[Found]:
    if spec["kind"] in ("command", "tests"):
        yield from _of_command(spec)
    elif spec["kind"] == "file":
        yield from _of_file(spec)
    elif spec["kind"] == "sql":
        yield from _of_query(spec)
    yield from _of_schemas(spec)


def _about(spec: Spec, key: str, level: Level, text: str) -> Found:
    return Found(("artifacts", spec["id"], key), level, text)


def _of_command(spec: Spec) -> Iterator[Found]:
    kind = spec["kind"]
    script = listed(spec[kind])[-1]
    only_status = kind == "command" and "contains" not in spec
    if escape := re.search(_ALWAYS_PASSES, script):
        text = f"`{escape[0].strip()}` makes every exit status a pass. Remove it"
        yield _about(spec, kind, "error" if only_status else "advice", text)
    if only_status and re.fullmatch(_DOES_NOTHING, script):
        yield _about(spec, kind, "advice", "this command always exits 0. Run the real check")


def _of_file(spec: Spec) -> Iterator[Found]:
    if not content.checks_content(spec):
        text = "any content would pass. Add `identity`, `contains` or `validator`"
        yield _about(spec, "file", "advice", text)
    ending = os.path.splitext(spec["file"])[1].lower()
    instead = "Use a program as `validator`"
    if ending in _BINARY_ENDINGS:
        # Only advice, since a mark such as `%PDF` is there as plain bytes.
        for key in ("contains", "identity"):
            if isinstance(spec.get(key), str | list):
                text = f"`{key}` searches the raw bytes, not the text inside a {ending} file"
                yield _about(spec, key, "advice", f"{text}. {instead}")
    if ending in _BINARY_ENDINGS or ending in _TEXT_ENDINGS:
        needs = f"needs JSON, JSON Lines, YAML or TOML, so no {ending} file can pass. {instead}"
        if isinstance(spec.get("identity"), dict):
            yield _about(spec, "identity", "error", f"a JSON pointer {needs}")
        if _schemas(spec):
            yield _about(spec, "validator", "error", f"a schema {needs}")


def _of_query(spec: Spec) -> Iterator[Found]:
    only_counts_rows = "equals" not in spec and not spec["validator"]
    if only_counts_rows and (aggregate := _lone_aggregate(spec["sql"])):
        text = (
            f"`{aggregate}` with no GROUP BY gives one row even for an empty table, so `min_rows` "
            "says nothing of its value. Select the rows themselves, or use `equals` or HAVING"
        )
        yield _about(spec, "min_rows", "advice", text)


def _lone_aggregate(query: str) -> str | None:
    """The function that makes the outermost SELECT give exactly one row."""
    outer = re.sub(_SQL_TEXT, " ", query).lower()
    while bracket := re.search(r"(\w*)\s*\(([^()]*)\)", outer):  # From the innermost outwards.
        name, inside = bracket.groups()
        is_scalar = name in ("min", "max") and "," in inside  # As SQLite has them.
        if re.search(r"\bselect\b", inside):
            folded = f"{name} "
        elif re.fullmatch(_AGGREGATES, name) and not is_scalar:
            folded = f"<{name}>"
        else:
            folded = " ".join([name, *re.findall(r"<\w+>|\bover\b", inside)])
        outer = f"{outer[: bracket.start()]} {folded} {outer[bracket.end() :]}"
    found = re.search(rf"<({_AGGREGATES})>", outer)
    return found[1] if found and not re.search(_VARIES_ROWS, outer) else None


def _schemas(spec: Spec) -> list[dict[str, str]]:
    return [validator["schemas"] for validator in spec["validator"] if "schemas" in validator]


def _of_schemas(spec: Spec) -> Iterator[Found]:
    schemas = _schemas(spec)
    texts = [text for files in schemas for text in _ignored_in(files)]
    rejects_empty = (schema.violations(files, {}, records=False, few=True) for files in schemas)
    if schemas and not any(rejects_empty):
        texts.append("an empty `{}` meets this schema. Add `required`, or the `type` that it needs")
    for text in dict.fromkeys(texts):
        yield _about(spec, "validator", "advice", text)


def _ignored_in(files: dict[str, str]) -> Iterator[str]:
    for path in files.values():
        for place, _ in keywords.unknown(schema.load(path)):
            yield f"{place} in {os.path.basename(path)} is no keyword, and is ignored"
    parts: list[Any] = list(validators.schemas_in(files))
    used = {name for _, name in keywords.formats_in(parts)}
    if ignored := sorted(filter(formats.is_annotation, used)):
        names = ", ".join(f"`{name}`" for name in ignored)
        yield f"`format` checks nothing for {names}. If it must, add `pattern` or a range"
