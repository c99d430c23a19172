"""Finds branches taken for one exact input in JavaScript, TypeScript, Go, Rust and Java.

Each token becomes one character, and patterns are matched against that outline: L a literal,
w a word, W a capitalised word, E an equality, A an arrow, and a letter for a few keywords.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from outcome_gate.kinds.tests.shortcuts import tokens
from outcome_gate.kinds.tests.shortcuts.branches import RAISES, Branch
from outcome_gate.kinds.tests.shortcuts.tokens import Atom, Token

_SPELLINGS = {
    "L": "true false null nil undefined None",
    "E": "== === equals equalsIgnoreCase Equal DeepEqual isEqual isDeepStrictEqual",
    "A": "=> ->",
    "i": "if",
    "r": "return",
    "c": "case",
    "s": "switch match",
    "t": "throw panic Err errors Errorf",
    "f": "function func fn public private static",
    "W": "new vec int string float64 byte",
    "%": "!= !== <= >= length len size typeof",  # The test holds for many inputs.
    "=": ":=",
    ".": "::",
}
_LETTERS = {word: letter for letter, words in _SPELLINGS.items() for word in words.split()}
_VALUE = r"-?L|\([-L,]{1,200}\)"
_CHOICES = (
    r"i(?P<test>\((?:[^(){};]|\((?:[^();]|\([^();]{0,200}\)){0,200}\)){1,200}\))(?=[rtw])",
    r"i(?P<test>(?:[^{};ir]|\{[-L,]{1,200}\}(?=[)&|{])){1,200})\{",
    r"(?<=[r=A(:])(?P<test>[-wWLE&|.,()\[\]]{3,60})\?(?![.?])",
)
_CASES = (
    r"c(?P<test>[-L,]{1,200})[:A](?:c[-L]{1,2}:){0,20}\{?",
    rf"(?<=[{{}},])(?P<test>(?:{_VALUE})(?:\|(?:{_VALUE})){{0,20}})A\{{?",
)
_ROW = r"(?<=[{,])(?P<test>-?L):"
_VARIABLE = r"(?<!\.)w(?![(!:]|\.[Wt])"
_REACH = 300  # Tokens.
_SHOWN_CHARACTERS = 200


def find(path: str, text: str) -> list[Branch]:
    outline = _Outline(path, text[: tokens.rust_tests_start(path, text)])
    return [*outline.choices(), *outline.cases(), *outline.rows()]


class _Outline:
    def __init__(self, path: str, text: str) -> None:
        self._text = text
        self._tokens = [token for token in tokens.read(path, text) if token.kind != "comment"]
        self._shape = "".join(map(_letter, self._tokens))

    def choices(self) -> Iterator[Branch]:
        for match in self._matches(*_CHOICES):
            for start, end in self._split(match, r"[^|]+"):
                shape = self._shape[start:end]
                if "E" in shape and not re.search(r"[%<>*/+!]|[wL)]-", shape.replace("W!", "")):
                    inputs = self._atoms(start, end)
                    if {"stringify", "Sprint"} & set(self._words(start, end, "wW")):
                        inputs = tokens.unprinted(inputs, True)
                    yield self._branch(match, " ".join(self._words(start, end)), inputs)

    def cases(self) -> Iterator[Branch]:
        for match in self._matches(*_CASES):
            switch = self._shape.rfind("s", 0, match.start())
            head = re.compile(r"s[^{%]{0,30}\{").match(self._shape, max(switch, 0))
            if head:
                subject = " ".join(self._words(*head.span()))
                for span in self._split(match, _VALUE):
                    yield self._branch(match, subject, self._atoms(*span))

    def rows(self) -> Iterator[Branch]:
        lookups = {
            self._tokens[match.start()].text: self._tokens[match.end() - 1].text
            for match in self._matches(r"[wW]\[w")
        }
        for table in self._matches(r"[wW]=[^{};=]{0,12}\{(?=-?L:)[^{}]*+"):
            name = self._tokens[table.start()].text
            rows = re.compile(_ROW).finditer(self._shape, *table.span())
            for row in rows if name in lookups else ():
                branch = self._branch(row, lookups[name], self._atoms(*row.span()))
                yield branch._replace(owner=name, is_row=True, bypasses_work=False)

    def _branch(self, match: re.Match[str], subject: str, inputs: tuple[Atom, ...]) -> Branch:
        start, end = self._tokens[match.start()].start, self._tokens[match.end() - 1].start + 1
        shown = " ".join(self._text[start:end][:_SHOWN_CHARACTERS].split())
        rest = self._shape[match.end() : match.end() + _REACH].partition("f")[0]
        bypasses_work = bool(re.search(r"r[(W.]*w|[}A:]w[-+*/.(]", rest))
        is_derived = not self._assigned_before(match.start()).isdisjoint(subject.split())
        answer = self._answer(match.end())
        return Branch(shown, "", subject, inputs, answer, bypasses_work, is_derived=is_derived)

    def _assigned_before(self, end: int) -> set[str]:
        start = max(end - _REACH, self._shape.rfind("f", max(end - _REACH, 0), end), 0)
        assignments = re.compile(r"w[-+*/%]?=").finditer(self._shape, start, end)
        return {self._tokens[match.start()].text for match in assignments}

    def _answer(self, start: int) -> tuple[Atom, ...] | None:
        lead = re.match(r"r|w(\.w)*=|", self._shape[start : start + _REACH])
        start += lead.end() if lead else 0
        end = self._end_of_value(start)
        shape = self._shape[start:end]
        if "t" in shape:
            return (RAISES,)
        is_constant = "L" in shape and not re.search(rf"{_VARIABLE}|[ics]", shape)
        return self._atoms(start, end) if is_constant else None

    def _end_of_value(self, start: int) -> int:
        depth = 0
        stops = ";:" if self._shape[start - 1] == "r" else ";:,"  # Go returns several values.
        for end, letter in enumerate(self._shape[start : start + _REACH], start):
            is_on_next_line = end > start and self._tokens[end].line > self._tokens[end - 1].line
            if depth == 0 and (letter in stops or letter in ")]}" or is_on_next_line):
                return end
            depth += (letter in "([{") - (letter in ")]}")
        return start

    def _matches(self, *patterns: str) -> Iterator[re.Match[str]]:
        for pattern in patterns:
            yield from re.finditer(pattern, self._shape)

    def _split(self, match: re.Match[str], part: str) -> list[tuple[int, int]]:
        parts = re.compile(part).finditer(self._shape, *match.span("test"))
        return [found.span() for found in parts]

    def _atoms(self, start: int, end: int) -> tuple[Atom, ...]:
        values = [at for at in range(start, end) if not self._is_index(at)]
        return tuple(atom for at in values for atom in self._tokens[at].atoms)

    def _is_index(self, at: int) -> bool:
        return self._shape[at - 2 : at + 2] == "w[L]"

    def _words(self, start: int, end: int, letters: str = "w") -> list[str]:
        return [self._tokens[at].text for at in range(start, end) if self._shape[at] in letters]


def _letter(token: Token) -> str:
    if token.kind in ("string", "number"):
        return "w" if token.text.startswith("`") and "${" in token.text else "L"
    if token.text in _LETTERS:
        return _LETTERS[token.text]
    if token.kind == "word":
        return "W" if token.text[0].isupper() else "w"
    return token.text[0]
