"""Finds what makes a JSON Schema check less than it seems to. Validators ignore all of these in silence."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from outcome_gate.formats import schema_formats as formats
from outcome_gate.rules import classify

MAPS = (
    "properties",
    "patternProperties",
    "dependentSchemas",
    "dependencies",
    "$defs",
    "definitions",
)
NESTS = (
    *(
        "items",
        "prefixItems",
        "additionalItems",
        "contains",
        "additionalProperties",
        "propertyNames",
        "not",
    ),
    *("unevaluatedItems", "unevaluatedProperties", "if", "then", "else", "allOf", "anyOf", "oneOf"),
)
ASSERTS = {
    *MAPS[:4],
    *NESTS,
    *(
        "type",
        "enum",
        "const",
        "required",
        "dependentRequired",
        "format",
        "pattern",
        "multipleOf",
        "uniqueItems",
    ),
    *(
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
    ),
    *(
        "minContains",
        "maxContains",
        "minProperties",
        "maxProperties",
        "$ref",
        "$dynamicRef",
        "$recursiveRef",
    ),
}
ANNOTATES = {
    *MAPS[4:],
    *(
        "$schema",
        "$id",
        "id",
        "$anchor",
        "$dynamicAnchor",
        "$recursiveAnchor",
        "$vocabulary",
        "$comment",
        "title",
    ),
    *(
        "description",
        "default",
        "examples",
        "example",
        "deprecated",
        "readOnly",
        "writeOnly",
        "contentEncoding",
    ),
    *("contentMediaType", "contentSchema"),
}
BY_SPELLING = {word.lower().lstrip("$"): word for word in ASSERTS}


def subschemas(node: Any, at: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from subschemas(item, f"{at}/{index}")
    elif isinstance(node, dict):
        yield at, node
        for keyword, value in node.items():
            if keyword in MAPS and isinstance(value, dict):
                for name, item in value.items():
                    yield from subschemas(item, f"{at}/{keyword}/{name}")
            elif keyword in NESTS:
                yield from subschemas(value, f"{at}/{keyword}")


def unknown(document: Any) -> Iterator[tuple[str, str | None]]:
    """The place of each word that is no keyword, and the keyword that it probably means."""
    for at, node in subschemas(document):
        for word in sorted(node.keys() - ASSERTS - ANNOTATES):
            if not word.startswith("x-"):
                close = difflib.get_close_matches(
                    word.lower().replace("_", "").lstrip("$"), BY_SPELLING, 1, 0.85
                )
                swapped = [known for known in BY_SPELLING if sorted(known) == sorted(word.lower())]
                yield (
                    f"{at}/{word}",
                    next((BY_SPELLING[known] for known in (*close, *swapped)), None),
                )


def formats_in(document: Any) -> Iterator[tuple[str, str]]:
    """The place and the value of each `format`."""
    for at, node in subschemas(document):
        if isinstance(node.get("format"), str):
            yield f"{at}/format", node["format"]


def asserts(node: Any) -> bool:
    return node is False or (
        isinstance(node, dict)
        and any(node[word] not in ({}, []) or word == "const" for word in node.keys() & ASSERTS)
    )


def refuse_misspelt(document: Any) -> None:
    for place, meant in unknown(document):
        if meant:
            raise ValueError(
                f"{place} is no keyword, so it checks nothing. Did you mean `{meant}`?"
            )
    for place, name in formats_in(document):
        if name not in formats.ENFORCED and not formats.is_annotation(name):
            close = difflib.get_close_matches(name.lower(), formats.ENFORCED, 1)
            hint = f"Did you mean `{close[0]}`?" if close else "Use `pattern` instead."
            problem = f"{place}: `{name}` is no known format, so it checks nothing"
            raise ValueError(f"{problem}. {hint} To keep it as a note, write `x-{name}`")


def refuse_hollow_target(reference: str, document: Any, alone: bool) -> None:
    """`alone` says that the reference is all that its schema checks."""
    pointer = unquote(reference.partition("#")[2])
    target = classify.pointed_at(document, pointer)
    if target is classify.ABSENT or (pointer and not pointer.startswith("/")):
        return  # An anchor, or a pointer that the schema library will refuse.
    parent, _, last = pointer.rpartition("/")
    is_map = last in MAPS and parent.rpartition("/")[2] not in MAPS
    is_data = not isinstance(target, dict | bool) or (
        isinstance(target, dict) and bool(target.keys() - ANNOTATES)
    )
    if is_map or (not asserts(target) and (is_data or alone)):
        raise ValueError(
            f"its $ref {reference!r} leads to no schema, so it checks nothing. Point it at one"
        )
    refuse_misspelt(target)
