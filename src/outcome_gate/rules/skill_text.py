"""The text of a skill or a slash command, and the contracts that its tags ask for."""

from __future__ import annotations

import re
from contextlib import suppress

from outcome_gate.rules import binding
from outcome_gate.rules.binding import Request
from outcome_gate.rules.errors import BadInput

_HEADER = r"(?s)\A---[ \t]*\n(?P<header>.*?)^---[ \t]*$"
_NAME = r"""^name:[ \t]*["']?(?P<name>[^\s"']+)"""
_ARGUMENT_NAMES = r"^arguments:(?P<names>.*(?:\n[ \t]*-.*)*)"
_PLACEHOLDER = r"(?<!\\)\$(?:ARGUMENTS\[(?P<index>\d+)\]|(?P<word>\w+))"
_QUOTED_OR_BARE = r""""([^"]*)"|'([^']*)'|(\S+)"""
_UNFILLED = "\0"  # It stands for an argument that the user did not give.


def declared_name(text: str) -> str | None:
    header, _ = _header_and_body(text)
    found = re.search(_NAME, header, re.MULTILINE)
    return found["name"] if found else None


def requests(text: str, arguments: str) -> list[Request]:
    """A param whose argument is missing is left out, so that its default applies."""
    header, body = _header_and_body(text)
    values = _values(header, arguments)
    found = []
    for line in body.splitlines():
        with suppress(BadInput):  # So many tags on one line can only be an example.
            found += binding.tagged(_filled(line, values))
    for request in found:
        params = request.params.items()
        request.params = {name: value for name, value in params if _UNFILLED not in value}
    return [request for request in found if _UNFILLED not in request.name]


def _header_and_body(text: str) -> tuple[str, str]:
    """The client gives the agent only the body."""
    found = re.match(_HEADER, text, re.MULTILINE)
    return (found["header"], text[found.end() :]) if found else ("", text)


def _values(header: str, arguments: str) -> dict[str, str]:
    """By placeholder. As in the client, `$0` is the first argument."""
    words = ["".join(parts) for parts in re.findall(_QUOTED_OR_BARE, arguments)]
    declared = re.search(_ARGUMENT_NAMES, header, re.MULTILINE)
    names = re.findall(r"\w+", declared["names"]) if declared else []
    values = dict.fromkeys(names, _UNFILLED)
    values |= dict(zip(names, words, strict=False))
    values |= {str(index): word for index, word in enumerate(words)}
    values["ARGUMENTS"] = arguments or _UNFILLED
    return values


def _filled(line: str, values: dict[str, str]) -> str:
    def value_of(placeholder: re.Match[str]) -> str:
        key = placeholder["index"] or placeholder["word"]
        otherwise = _UNFILLED if key.isdecimal() else placeholder[0]
        return values.get(key, otherwise)

    return re.sub(_PLACEHOLDER, value_of, line)
