"""YAML without the surprises of 1.1: no repeated keys, no alias bombs, and `no` stays "no"."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from outcome_gate.rules import limits

Where = tuple[str | int, ...]  # The keys and indexes that lead to a value.

_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_FREE_TEXT_KEYS = {"contains", "identity", "text", "task", "prompt"}
_OPENING_CURLY_QUOTES = ("\u201c", "\u2018")
_CLOSING_CURLY_QUOTES = ("\u201d", "\u2019")


class YamlError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line
        self.problem = problem


def as_typed(data: bytes) -> tuple[Any, dict[Where, int]]:
    """A settings file, and the line of each key. Every scalar but null is the text as typed."""
    builder = _SettingsBuilder(yaml.parse(data, yaml.SafeLoader))
    found = builder.documents()
    if len(found) > 1:
        raise YamlError(builder.line, "there is more than one document. Remove the extra `---`")
    settings = found[0] if found else None
    return settings, builder.lines


def documents(data: bytes) -> list[Any]:
    """A data file's documents, with JSON's idea of numbers, booleans and null."""
    fastest_loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return _Builder(yaml.parse(data, fastest_loader)).documents()


def listed(value: Any) -> list[Any]:
    """A setting that takes one value or several, as a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


class _Anchored(NamedTuple):
    value: Any
    size: int  # How many values it holds, with its aliases expanded.


class _Builder:
    """Builds values from the parser's events."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.line = 0
        self._events = events
        self._anchors: dict[str, _Anchored] = {}
        self._values_built = 0
        self._values_aliased = 0

    def documents(self) -> list[Any]:
        found = []
        try:
            for event in self._events:
                if isinstance(event, yaml.DocumentStartEvent):
                    found.append(self._value(next(self._events), ()))
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(error) from None
        except yaml.YAMLError as error:
            problem = str(error).splitlines()[0]
            raise YamlError(1, f"{problem}. Save the file as UTF-8 text") from None
        return found

    def _value(self, event: Any, where: Where) -> Any:
        self.line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor))
        if len(where) > limits.NESTING:
            raise YamlError(self.line, f"values are nested over {limits.NESTING} deep")
        self._note_value(event, where)
        built_before = self._values_built
        self._values_built += 1
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or event.tag == "tag:yaml.org,2002:str"
            value = event.value if is_text else self._plain_scalar(event, where)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(where)
        else:
            value = self._mapping(where)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, self._values_built - built_before)
        return value

    def _alias(self, name: str) -> Any:
        if name not in self._anchors:
            raise YamlError(self.line, f"YAML reads *{name} as an alias. Put the value in quotes")
        anchored = self._anchors[name]
        self._values_built += anchored.size
        self._values_aliased += anchored.size
        if self._values_aliased > limits.ALIASED_VALUES:
            problem = f"aliases expand to over {limits.ALIASED_VALUES:,} values. Use fewer"
            raise YamlError(self.line, problem)
        return anchored.value

    def _plain_scalar(self, event: Any, where: Where) -> Any:
        text = event.value
        if text in _NULLS:
            return None
        if _NUMBER.fullmatch(text):
            return json.loads(text)
        return _BOOLEANS.get(text, text)

    def _sequence(self, where: Where) -> list[Any]:
        return [self._value(item, (*where, index)) for index, item in enumerate(self._children())]

    def _mapping(self, where: Where) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._children():
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                problem = "a key must be plain text. Quote a value that starts with { or ["
                raise YamlError(line, problem)
            key = event.value
            if key in own:
                problem = f"the key {key!r} is repeated. Keep one; a list holds several values"
                raise YamlError(line, problem)
            where_of_key = (*where, key)
            self._note_key(where_of_key, line)
            value = self._value(next(self._events), where_of_key)
            is_merge = key == "<<" and not event.style
            if is_merge:
                merged = _merge(value, merged, line)
            else:
                own[key] = value
        return merged | own

    def _children(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def _note_value(self, event: Any, where: Where) -> None:
        """Only settings keep track of lines."""

    def _note_key(self, where: Where, line: int) -> None:
        """Only settings keep track of lines."""


class _SettingsBuilder(_Builder):
    """People type these files, so it keeps lines for messages and refuses the usual slips."""

    def __init__(self, events: Iterator[Any]) -> None:
        super().__init__(events)
        self.lines: dict[Where, int] = {}

    def _note_value(self, event: Any, where: Where) -> None:
        self.lines.setdefault(where, self.line)
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise YamlError(self.line, "YAML reads a leading `!` as a tag. Put the value in quotes")

    def _note_key(self, where: Where, line: int) -> None:
        self.lines[where] = line

    def _plain_scalar(self, event: Any, where: Where) -> Any:
        text = event.value
        if _FREE_TEXT_KEYS.intersection(where) and _is_cut_by_comment(event):
            problem = "YAML reads ` #` as a comment. Quote the text, or put a space after #"
            raise YamlError(self.line, problem)
        if text.startswith(_OPENING_CURLY_QUOTES) and text.endswith(_CLOSING_CURLY_QUOTES):
            raise YamlError(self.line, "curly quotes would be part of the text. Use straight ones")
        return None if text in _NULLS else text


def _merge(value: Any, merged: dict[str, Any], line: int) -> dict[str, Any]:
    """Add the value of a `<<` key. What was merged first wins."""
    sources = value if isinstance(value, list) else [value]
    for source in sources:
        if not isinstance(source, dict):
            raise YamlError(line, "`<<` takes a mapping, or a list of them")
        merged = source | merged
    return merged


def _is_cut_by_comment(scalar: Any) -> bool:
    """As in `task: fix #12`."""
    end = scalar.end_mark
    following = end.buffer[end.pointer : end.pointer + 8]
    return bool(re.match(r" +#\S", following))


def _syntax_error(error: yaml.MarkedYAMLError) -> YamlError:
    mark = error.problem_mark or error.context_mark
    line = mark.line + 1 if mark else 1
    problem = str(error.problem)
    is_about_tab = "\\t" in problem
    fix = "Indent with spaces" if is_about_tab else "Check the indentation, and quote such text"
    return YamlError(line, f"not valid YAML: {problem}. {fix}")
