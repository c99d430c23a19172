"""Reads source text as tokens or as a Python tree, and never fails on text that is neither."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

# A number without its sign, or one stripped line of a string. Values are compared by their atoms,
# so that quotes, brackets, constructors and `"\n".join` make no difference.
Atom = str | float

BRACE_LANGUAGES = r"\.([cm]?[jt]sx?|go|rs|java)$"

# An unclosed string or comment runs to its end, so that no text is read twice.
_QUOTED = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""
_REST = (
    r"|(?P<number>\d\w*+(?:\.\d\w*+)?(?:(?<=[eE])[-+]\d+)?)|(?P<word>[\w$]+)"
    r"|(?P<sign>[=!]==?|[<>:]=|[=-]>|&&|\|\||::|\S)"
)
_PYTHON = (
    r"(?P<comment>#[^\n]*)|(?P<string>[rRbBuUfF]{0,2}"
    rf"""(?:"{{3}}.*?(?:"{{3}}|\Z)|'{{3}}.*?(?:'{{3}}|\Z)|{_QUOTED})){_REST}"""
)
_COMMENT = r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"
_BRACES = rf"{_COMMENT}|(?P<string>`[^`]*+`?|{_QUOTED}){_REST}"
# In Rust a lone apostrophe starts a lifetime.
_RUST = rf"""{_COMMENT}|(?P<string>"(?:\\.|[^"\\])*+"?|'\\?.'){_REST}"""
_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)"
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}


class Token(NamedTuple):
    kind: str  # comment, string, number, word or sign
    text: str
    line: int
    start: int

    @property
    def atoms(self) -> list[Atom]:
        if self.kind == "string":
            return atoms_of(_unquoted(self.text))
        return atoms_of(_number(self.text)) if self.kind == "number" else []


def read(path: str, text: str) -> Iterator[Token]:
    pattern = {"py": _PYTHON, "rs": _RUST}.get(path.rpartition(".")[2], _BRACES)
    line, counted = 1, 0
    for match in re.finditer(pattern, text, re.DOTALL):
        start = match.start()
        line += text.count("\n", counted, start)
        counted = start
        yield Token(match.lastgroup or "", match[0], line, start)


def python_tree(text: str) -> ast.Module:
    """Empty where this Python cannot parse the text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def atoms_of(value: object) -> list[Atom]:
    """True, false and null have none: tests often leave them unwritten."""
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()]
    if isinstance(value, int | float) and not isinstance(value, bool):
        return [abs(value)]
    return []


def unprinted(atoms: tuple[Atom, ...], quotes_strings: bool) -> tuple[Atom, ...]:
    """The atoms of the value that prints as these, by `repr`, `str` or their like."""
    text = "\n".join(atom for atom in atoms if isinstance(atom, str))
    may_be_plain_string = not quotes_strings and not re.fullmatch(r"[\[({].*|-?[\d.]+", text)
    if may_be_plain_string:
        return atoms
    return tuple(atom for token in read(".py", text) for atom in token.atoms)


def rust_tests_start(path: str, text: str) -> int:
    """Where the tests begin in a file of code; only Rust keeps them there."""
    marker = re.search(r"#\[(cfg\(test\)|test)\]", text) if path.endswith(".rs") else None
    return marker.start() if marker else len(text)


def _number(text: str) -> float | None:
    digits = text if text.startswith("0x") else re.sub(r"_?[iuf]\d+$|[nLlfFdD]$", "", text)
    try:
        return int(digits, 0) if digits.isdigit() or digits[1:2].isalpha() else float(digits)
    except ValueError:
        return float(digits) if re.fullmatch(r"\d+[eE][-+]?\d+", digits) else None


def _unquoted(text: str) -> str:
    quoted = text.lstrip("rRbBuUfF")
    is_raw = "r" in text[: -len(quoted)].lower()
    width = 3 if quoted.startswith(('"""', "'''")) else 1
    inside = quoted[width:-width]
    return inside if is_raw or "\\" not in inside else re.sub(_ESCAPE, _unescaped, inside)


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)
