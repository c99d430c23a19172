"""Finds what makes a JSON Schema check less than it seems to. Validators ignore it in silence."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from outcome_gate.formats import schema_formats
from outcome_gate.rules import classify
from outcome_gate.rules.record import Json

_CHECKING_MAPS = {"properties", "patternProperties", "dependentSchemas", "dependencies"}
_DEFINING_MAPS = {"$defs", "definitions"}
MAPS = _CHECKING_MAPS | _DEFINING_MAPS  # Their keys are names, and their values are schemas.
# Their value is a schema, or a list of them.
_NESTS = {
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("not", "if", "then", "else", "allOf", "anyOf", "oneOf"),
}
_ASSERTIONS = {
    *_CHECKING_MAPS,
    *_NESTS,
    *("type", "enum", "const"),
    *("format", "pattern", "minLength", "maxLength"),
    *("multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("uniqueItems", "minItems", "maxItems", "minContains", "maxContains"),
    *("required", "dependentRequired", "minProperties", "maxProperties"),
    *("$ref", "$dynamicRef", "$recursiveRef"),
}
_ANNOTATIONS = {
    *_DEFINING_MAPS,
    *("$schema", "$vocabulary", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"),
    *("$comment", "title", "description", "default", "examples", "example"),
    *("deprecated", "readOnly", "writeOnly"),
    *("contentEncoding", "contentMediaType", "contentSchema"),
}
_BY_PLAIN_SPELLING = {word.lower().lstrip("$"): word for word in _ASSERTIONS}
_LEAST_LIKENESS = 0.85


class Word(NamedTuple):
    pointer: str  # Where it is in its document.
    text: str


def unknown(document: Any) -> Iterator[Word]:
    """Each word that stands in a keyword's place, and is none."""
    for pointer, schema in _subschemas(document):
        for word in sorted(schema.keys() - _ASSERTIONS - _ANNOTATIONS):
            if not word.startswith("x-"):
                yield Word(f"{pointer}/{word}", word)


def formats_in(document: Any) -> Iterator[Word]:
    """The value of each `format`."""
    for pointer, schema in _subschemas(document):
        if isinstance(schema.get("format"), str):
            yield Word(f"{pointer}/format", schema["format"])


def checks_something(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return schema is False
    if "const" in schema:  # Even an empty one demands something.
        return True
    return any(schema[word] not in ({}, []) for word in schema.keys() & _ASSERTIONS)


def only_refers_to(schema: Json, reference: str) -> bool:
    return schema.keys() & _ASSERTIONS == {"$ref"} and schema["$ref"] == reference


def refuse_misspelt(document: Any) -> None:
    for word in unknown(document):
        if meant := _keyword_meant_by(word.text):
            problem = f"{word.pointer} is no keyword, so it checks nothing"
            raise ValueError(f"{problem}. Did you mean `{meant}`?")
    for word in formats_in(document):
        _refuse_unknown_format(word)


def refuse_empty_target(reference: str, document: Any, is_only_check: bool) -> None:
    """`is_only_check` says that the reference is all that its schema checks."""
    _, _, fragment = reference.partition("#")
    pointer = unquote(fragment)
    target = classify.pointed_at(document, pointer)
    is_anchor = pointer and not pointer.startswith("/")
    if is_anchor or target is classify.ABSENT:  # The schema library refuses an absent one.
        return
    must_check = is_only_check or not _only_annotates(target)
    if _points_at_map(pointer) or (must_check and not checks_something(target)):
        problem = f"its $ref {reference!r} leads to no schema, so it checks nothing"
        raise ValueError(f"{problem}. Point it at one")
    refuse_misspelt(target)


def _subschemas(node: Any, pointer: str = "") -> Iterator[tuple[str, Json]]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _subschemas(item, f"{pointer}/{index}")
    elif isinstance(node, dict):
        yield pointer, node
        for keyword, value in node.items():
            if keyword in MAPS and isinstance(value, dict):
                for name, item in value.items():
                    yield from _subschemas(item, f"{pointer}/{keyword}/{name}")
            elif keyword in _NESTS:
                yield from _subschemas(value, f"{pointer}/{keyword}")


def _keyword_meant_by(word: str) -> str | None:
    plain = word.lower().replace("_", "").lstrip("$")
    if close := difflib.get_close_matches(plain, _BY_PLAIN_SPELLING, n=1, cutoff=_LEAST_LIKENESS):
        return _BY_PLAIN_SPELLING[close[0]]
    letters = sorted(word.lower())  # In a short word, one swap leaves little likeness.
    for spelling, keyword in _BY_PLAIN_SPELLING.items():
        if sorted(spelling) == letters:
            return keyword
    return None


def _refuse_unknown_format(word: Word) -> None:
    name = word.text
    if name in schema_formats.ENFORCED or schema_formats.is_annotation(name):
        return
    close = difflib.get_close_matches(name.lower(), schema_formats.ENFORCED, n=1)
    hint = f"Did you mean `{close[0]}`?" if close else "Use `pattern` instead."
    problem = f"{word.pointer}: `{name}` is no known format, so it checks nothing"
    raise ValueError(f"{problem}. {hint} To keep it as a note, write `x-{name}`")


def _only_annotates(target: Any) -> bool:
    """Such a schema may be meant to accept anything. Other things that check nothing are data."""
    if isinstance(target, dict):
        return target.keys() <= _ANNOTATIONS
    return isinstance(target, bool)


def _points_at_map(pointer: str) -> bool:
    """As `/$defs` does. In `/$defs/properties` the last word is only a name."""
    parent, _, last = pointer.rpartition("/")
    _, _, before_last = parent.rpartition("/")
    return last in MAPS and before_last not in MAPS
