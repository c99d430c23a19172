"""Files that hold both code and tests: Rust's sources, and `CMakeLists.txt`.

Each is cut into its top-level pieces, so that one version's tests can join another's code.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple


class _Syntax(NamedTuple):
    unread: str  # Strings and comments, whose brackets do not count.
    ending: str  # Of the last line of a piece.
    of_tests: str  # Found in a piece that belongs to the tests.


_RUST = _Syntax(
    unread=(
        r"""//.*|/\*(?s:.*?)\*/|\bb?r(#*)"(?s:.*?)"\1|"(?:\\(?s:.)|[^"\\])*"|'(?:\\.|[^'\\])'"""
    ),
    ending=r"[;}]\s*$",
    of_tests=(
        r"\A\s*(?:#\[.*\]\s*)*"
        r"#\[(?:cfg\((?:all\((?:[^()]*, *)?)?test\b|(?:\w+::)?(?:rs)?test\b)"
    ),
)
_CMAKE = _Syntax(
    unread=r"""#.*|"(?:\\(?s:.)|[^"\\])*"|\[(=*)\[(?s:.*?)\]\1\]""",
    ending=r"\)\s*$",
    # A block's first line cannot be parted from its last.
    of_tests=(
        r"(?is)\A(?!\s*(?:end|else)?(?:if|while|foreach|function|macro)\b).*(?<![a-z])[cg]?test"
    ),
)
_SYNTAXES = {r"\.rs$": _RUST, r"(^|/)CMakeLists\.txt$": _CMAKE}


class _Piece(NamedTuple):
    text: str
    is_test: bool
    line: int  # Its first.


class Blend(NamedTuple):
    """One version's code with another's tests."""

    path: str
    text: str
    test_lines: dict[int, int]  # For each line of its tests, the number in their own version.

    def renumbered(self, trace: str) -> str:
        def own_line(place: re.Match[str]) -> str:
            return f"{place[1]}:{self.test_lines.get(int(place[2]), 0)}"

        return re.sub(rf"\b({re.escape(os.path.basename(self.path))}):(\d+)", own_line, trace)


def may_hold_both(path: str) -> bool:
    return any(re.search(pattern, path) for pattern in _SYNTAXES)


def differ(path: str, before: str, after: str, *, in_tests: bool) -> bool:
    def side(text: str) -> list[str]:
        pieces = (piece for piece in _pieces(path, text) if piece.is_test == in_tests)
        return [piece.text.strip() for piece in pieces if piece.text.strip()]

    return side(before) != side(after)


def blend(path: str, *, code: str, tests: str) -> Blend:
    of_code, of_tests = list(_pieces(path, code)), list(_pieces(path, tests))
    texts = ([piece.text.strip() for piece in pieces] for pieces in (of_code, of_tests))
    matcher = SequenceMatcher(None, next(texts), next(texts), autojunk=False)
    chosen: list[_Piece] = []
    for how, code_from, code_to, tests_from, tests_to in matcher.get_opcodes():
        if how == "equal":
            chosen += of_tests[tests_from:tests_to]
        else:
            chosen += [piece for piece in of_code[code_from:code_to] if not piece.is_test]
            chosen += [piece for piece in of_tests[tests_from:tests_to] if piece.is_test]
    test_lines: dict[int, int] = {}
    line = 1
    for piece in chosen:
        length = piece.text.count("\n")
        if piece.is_test:
            test_lines |= {line + offset: piece.line + offset for offset in range(length)}
        line += length
    return Blend(path, "".join(piece.text for piece in chosen), test_lines)


def _pieces(path: str, text: str) -> Iterator[_Piece]:
    syntax = next(each for pattern, each in _SYNTAXES.items() if re.search(pattern, path))
    lines = text.split("\n")
    bare = re.sub(syntax.unread, lambda found: "\n" * found[0].count("\n"), text).split("\n")
    depth = first = 0
    for number, line in enumerate(bare, 1):
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        if (depth <= 0 and re.search(syntax.ending, line)) or number == len(bare):
            is_test = bool(re.search(syntax.of_tests, "\n".join(bare[first:number])))
            yield _Piece("\n".join(lines[first:number]) + "\n", is_test, first + 1)
            depth, first = 0, number
