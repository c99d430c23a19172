"""Turns a query's placeholders into bound values, so that none is ever read as SQL."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from outcome_gate.evidence.context import PLACEHOLDER, CheckContext

_TOKENS = (
    r"(?P<string>'(?:[^']|'')*+')"
    r'|--[^\n]*|/\*.*?\*/|"[^"]*"'  # A comment or a quoted name may hide a quote.
    r"|(?P<placeholder>\$\{(?:env:)?\w+\})"
    r"|(?<![:\w]):(?P<param>[a-z]\w*)"
)
_INTEGER = r"0|-?[1-9]\d{0,17}"


class Dialect(Enum):
    """The value is what comes before a marker's number."""

    SQLITE = "?"
    POSTGRES = "$"


class BoundQuery(NamedTuple):
    text: str  # With numbered markers in place of the placeholders.
    values: list[str | int]


def bound(query: str, context: CheckContext, dialect: Dialect) -> BoundQuery:
    binder = _Binder(context, dialect)
    text = re.sub(_TOKENS, binder.rewritten, query, flags=re.DOTALL)
    return BoundQuery(text.strip().rstrip(";"), binder.values)


class _Binder:
    def __init__(self, context: CheckContext, dialect: Dialect) -> None:
        self.values: list[str | int] = []
        self._context = context
        self._dialect = dialect

    def rewritten(self, token: re.Match[str]) -> str:
        if token["string"]:
            return self._string(token["string"])
        if token["placeholder"]:
            return self._bare(token["placeholder"])
        if token["param"] in self._context.params:
            return self._bare("${" + token["param"] + "}")
        return token.group()

    def _string(self, quoted: str) -> str:
        inside = quoted[1:-1]
        if re.fullmatch(PLACEHOLDER, inside):
            return self._marker(self._context.fill(inside))
        if "${" in inside:
            return f"({re.sub(PLACEHOLDER, self._spliced, quoted)})"
        return quoted

    def _spliced(self, placeholder: re.Match[str]) -> str:
        marker = self._marker(self._context.fill(placeholder.group()))
        return f"' || CAST({marker} AS TEXT) || '"

    def _bare(self, placeholder: str) -> str:
        value = self._context.fill(placeholder)
        # SQLite sorts all text above all numbers, so `count(*) > '5'` would never hold.
        if self._dialect is Dialect.SQLITE and re.fullmatch(_INTEGER, value):
            return self._marker(int(value))
        return self._marker(value)

    def _marker(self, value: str | int) -> str:
        self.values.append(value)
        return f"{self._dialect.value}{len(self.values)}"
