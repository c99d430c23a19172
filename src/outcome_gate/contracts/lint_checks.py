"""Finds an artifact's checks that cannot fail, or that cannot apply to it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from outcome_gate.contracts import keywords, references
from outcome_gate.contracts.remarks import Found, Level
from outcome_gate.evidence import content
from outcome_gate.formats import documents, endings, schema, schema_formats
from outcome_gate.formats.yamltext import listed

if TYPE_CHECKING:
    from outcome_gate.rules.specs import Command, FileSpec, Spec, SqlSpec

_ALWAYS_PASSES = r"\|\|\s*(true|:|exit 0|echo\b[^;&|]*)\s*;?\s*$"
_DOES_NOTHING = r"(true|:|exit 0|echo [^;&|]*)\s*"
_TEXT_ENDINGS = {
    *(".csv", ".tsv", ".md", ".markdown", ".rst", ".tex", ".html", ".htm", ".xml", ".svg", ".ini"),
    *(".sql", ".py", ".sh", ".js", ".ts", ".css"),
}
_UNLIKE = ("", "a", " 1\0")  # A pattern that is found in each of these needs nothing.
_USE_A_PROGRAM = "Use a program as `validator`"
_SQL_TEXT = r"""(?s)'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*.*?\*/"""
_INNERMOST_BRACKET = r"(?P<function>\w*)\s*\((?P<inside>[^()]*)\)"
_AGGREGATES = "count|sum|total|avg|min|max|every|bool_and|bool_or|group_concat|string_agg|array_agg"
_VARIES_ROWS = r"\b(group\s+by|having|over|union|intersect|except|offset)\b"


def of_artifact(spec: Spec) -> Iterator[Found]:
    if spec["kind"] == "command":
        yield from _of_command(spec, spec["command"], not content.checks_content(spec))
    elif spec["kind"] == "tests":
        yield from _of_command(spec, spec["tests"], only_status_counts=False)
    elif spec["kind"] == "file":
        yield from _of_file(spec)
    elif spec["kind"] == "sql":
        yield from _of_query(spec)
    yield from _of_schemas(spec)
    yield from _of_patterns(spec)


def _about(spec: Spec, key: str, level: Level, text: str) -> Found:
    return Found(("artifacts", spec["id"], key), level, text)


def _of_command(spec: Spec, command: Command, only_status_counts: bool) -> Iterator[Found]:
    key = spec["kind"]
    script = listed(command)[-1]  # As in `[sh, -c, SCRIPT]`.
    if escape := re.search(_ALWAYS_PASSES, script):
        level = Level.ERROR if only_status_counts else Level.ADVICE
        text = f"`{escape.group().strip()}` makes every exit status a pass. Remove it"
        yield _about(spec, key, level, text)
    if only_status_counts and re.fullmatch(_DOES_NOTHING, script):
        yield _about(spec, key, Level.ADVICE, "this command always exits 0. Run the real check")


def _of_file(spec: FileSpec) -> Iterator[Found]:
    if not content.checks_content(spec):
        fix = "Add `identity`, `contains`, `columns`, `min_bytes` or `validator`"
        yield _about(spec, "file", Level.ADVICE, f"any content would pass. {fix}")
    _, ending = os.path.splitext(spec["file"].lower())
    if ending in endings.BINARY:
        yield from _of_text_searches(spec, ending)
    if ending in endings.BINARY or ending in _TEXT_ENDINGS:
        yield from _of_checks_that_parse(spec, ending)
    yield from _of_table_keys(spec, ending)


def _of_text_searches(spec: FileSpec, ending: str) -> Iterator[Found]:
    """Mostly advice, since a mark such as `%PDF` is there as plain bytes."""
    if "absent" in spec:
        text = f"`absent` cannot see the text inside a {ending} file"
        yield _about(spec, "absent", Level.ERROR, f"{text}. {_USE_A_PROGRAM}")
    for key in ("contains", "matches", "adds", "identity"):
        if isinstance(spec.get(key), str | list):
            text = f"`{key}` searches the raw bytes, not the text inside a {ending} file"
            yield _about(spec, key, Level.ADVICE, f"{text}. {_USE_A_PROGRAM}")


def _of_checks_that_parse(spec: FileSpec, ending: str) -> Iterator[Found]:
    needs = f"needs JSON, JSON Lines, YAML or TOML, so no {ending} file can pass. {_USE_A_PROGRAM}"
    if isinstance(spec.get("identity"), dict):
        yield _about(spec, "identity", Level.ERROR, f"a JSON pointer {needs}")
    if _schemas(spec) and not content.is_table(spec, ending):
        yield _about(spec, "validator", Level.ERROR, f"a schema {needs}")


def _of_table_keys(spec: FileSpec, ending: str) -> Iterator[Found]:
    is_of_table = ending in (*endings.ONLY_TABLES, *endings.JSON_LINES)
    is_of_other_format = ending in endings.BINARY or documents.names_a_format(ending)
    for key in content.TABLE_KEYS:
        if key in spec and is_of_other_format and not is_of_table:
            text = (
                f"`{key}` needs CSV, TSV, XLSX, JSON Lines or Parquet, so no {ending} file can pass"
            )
            yield _about(spec, key, Level.ERROR, f"{text}. Use a `validator`")


def _of_patterns(spec: Spec) -> Iterator[Found]:
    keys: Mapping[str, object] = spec
    for pattern in listed(keys.get("matches")):
        matches_anything = "${" not in pattern and all(re.search(pattern, text) for text in _UNLIKE)
        if matches_anything:
            text = f"{pattern} matches any text. Use `+` for what must occur"
            yield _about(spec, "matches", Level.ERROR, text)


def _of_query(spec: SqlSpec) -> Iterator[Found]:
    checks_values = "equals" in spec or spec["validator"]
    if checks_values:
        return
    if aggregate := _lone_aggregate(spec["sql"]):
        text = (
            f"`{aggregate}` with no GROUP BY gives one row even for an empty table, so `min_rows` "
            "says nothing of its value. Select the rows themselves, or use `equals` or HAVING"
        )
        yield _about(spec, "min_rows", Level.ADVICE, text)


def _lone_aggregate(query: str) -> str | None:
    """The function that makes the outermost SELECT give exactly one row."""
    outer = re.sub(_SQL_TEXT, " ", query).lower()
    while bracket := re.search(_INNERMOST_BRACKET, outer):
        folded = _folded(bracket["function"], bracket["inside"])
        outer = f"{outer[: bracket.start()]} {folded} {outer[bracket.end() :]}"
    if re.search(_VARIES_ROWS, outer):
        return None
    found = re.search(rf"<(?P<function>{_AGGREGATES})>", outer)
    return found["function"] if found else None


def _folded(function: str, inside: str) -> str:
    """What a bracket means to the query around it. An aggregate becomes a mark, as `<count>`."""
    is_subquery = re.search(r"\bselect\b", inside)
    if is_subquery:
        return f"{function} "
    is_scalar = function in ("min", "max") and "," in inside  # As SQLite has them.
    if re.fullmatch(_AGGREGATES, function) and not is_scalar:
        return f"<{function}>"
    marks = re.findall(r"<\w+>|\bover\b", inside)
    return " ".join([function, *marks])


def _schemas(spec: Spec) -> list[dict[str, str]]:
    """The files of each validator that is a schema."""
    return [validator["schemas"] for validator in spec["validator"] if "schemas" in validator]


def _of_schemas(spec: Spec) -> Iterator[Found]:
    schemas = _schemas(spec)
    texts: list[str] = []
    for files in schemas:
        texts += _ignored_in(files)
    if schemas and not _is_table(spec) and all(map(_accepts_empty_object, schemas)):
        texts.append("an empty `{}` meets this schema. Add `required`, or the `type` that it needs")
    for text in dict.fromkeys(texts):
        yield _about(spec, "validator", Level.ADVICE, text)


def _is_table(spec: Spec) -> bool:
    """None of its rows is empty."""
    return spec["kind"] == "file" and content.is_table(spec, os.path.splitext(spec["file"])[1])


def _accepts_empty_object(files: dict[str, str]) -> bool:
    return not schema.violations(files, {}, records=False, few=True)


def _ignored_in(files: dict[str, str]) -> Iterator[str]:
    for path in files.values():
        for word in keywords.unknown(schema.load(path)):
            yield f"{word.pointer} in {os.path.basename(path)} is no keyword, and is ignored"
    parts = list(references.schemas_in(files))
    formats = {word.text for word in keywords.formats_in(parts)}
    if ignored := sorted(filter(schema_formats.is_annotation, formats)):
        names = ", ".join(f"`{name}`" for name in ignored)
        yield f"`format` checks nothing for {names}. If it must, add `pattern` or a range"
