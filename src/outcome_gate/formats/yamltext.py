"""YAML without the surprises of YAML 1.1: no repeated keys, no alias bombs, and `no` stays "no"."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from outcome_gate.rules import limits

Where = tuple[str | int, ...]
NULLS = ("", "~", "null", "Null", "NULL")
BOOLEANS = {
    word: word.lower() == "true" for word in ("true", "True", "TRUE", "false", "False", "FALSE")
}
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
FREE_TEXT = {"contains", "identity", "text", "task", "prompt"}


class YamlError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line, self.problem = line, problem


def as_typed(data: bytes) -> tuple[Any, dict[Where, int]]:
    """A settings file, with every scalar but null as the text that was typed, and the line of each key."""
    builder = Builder(yaml.parse(data, yaml.SafeLoader), typed=True)
    found = builder.documents()
    if len(found) > 1:
        raise YamlError(builder.line, "there is more than one document. Remove the extra `---`")
    return (found or [None])[0], builder.lines


def documents(data: bytes) -> list[Any]:
    """A data file's documents, with JSON's idea of numbers, booleans and null."""
    return Builder(
        yaml.parse(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), typed=False
    ).documents()


class Builder:
    def __init__(self, events: Iterator[Any], typed: bool) -> None:
        self.events, self.typed = events, typed
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.lines: dict[Where, int] = {}
        self.line = self.size = self.aliased = 0

    def documents(self) -> list[Any]:
        try:
            starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
            return [self.value(next(self.events), ()) for _ in starts]
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            problem = str(error.problem)
            fix = (
                "Indent with spaces"
                if "\\t" in problem
                else "Check the indentation, and quote such text"
            )
            raise YamlError(
                mark.line + 1 if mark else 1, f"not valid YAML: {problem}. {fix}"
            ) from None
        except yaml.YAMLError as error:
            raise YamlError(
                1, f"{str(error).splitlines()[0]}. Save the file as UTF-8 text"
            ) from None

    def value(self, event: Any, where: Where) -> Any:
        self.line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor))
        if len(where) > limits.NESTING:
            raise YamlError(self.line, f"values are nested over {limits.NESTING} deep")
        if self.typed:
            self.lines.setdefault(where, self.line)
            if event.tag and not event.tag.startswith("tag:yaml.org"):
                raise YamlError(
                    self.line, "YAML reads a leading `!` as a tag. Put the value in quotes"
                )
        first, self.size = self.size, self.size + 1
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event, where)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [
                self.value(item, (*where, index)) for index, item in enumerate(self.children())
            ]
        else:
            value = self.mapping(where)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - first
        return value

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def alias(self, name: str) -> Any:
        if name not in self.anchors:
            raise YamlError(self.line, f"YAML reads *{name} as an alias. Put the value in quotes")
        value, size = self.anchors[name]
        self.size, self.aliased = self.size + size, self.aliased + size
        if self.aliased > limits.ALIASED_VALUES:
            raise YamlError(
                self.line, f"aliases expand to over {limits.ALIASED_VALUES:,} values. Use fewer"
            )
        return value

    def scalar(self, event: Any, where: Where) -> Any:
        text = event.value
        if event.style or event.tag == "tag:yaml.org,2002:str":
            return text
        if self.typed and FREE_TEXT.intersection(where):
            end = event.end_mark
            if re.match(r" +#\S", end.buffer[end.pointer : end.pointer + 8]):
                raise YamlError(
                    self.line,
                    "YAML reads ` #` as a comment. Quote the text, or put a space after #",
                )
        if (
            self.typed
            and text.startswith(("\u201c", "\u2018"))
            and text.endswith(("\u201d", "\u2019"))
        ):
            raise YamlError(self.line, "curly quotes would be part of the text. Use straight ones")
        if text in NULLS:
            return None
        if self.typed:
            return text
        return json.loads(text) if NUMBER.fullmatch(text) else BOOLEANS.get(text, text)

    def mapping(self, where: Where) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self.children():
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise YamlError(
                    line, "a key must be plain text. Quote a value that starts with { or ["
                )
            if (key := event.value) in own:
                raise YamlError(
                    line, f"the key {key!r} is repeated. Keep one; a list holds several values"
                )
            if self.typed:
                self.lines[(*where, key)] = line
            value = self.value(next(self.events), (*where, key))
            if key != "<<" or event.style:
                own[key] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise YamlError(line, "`<<` takes a mapping, or a list of them")
                merged = source | merged
        return merged | own


def listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
