"""The tests that a file's text declares. Pure. It is what remains when old code cannot be run."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

_TITLE = r"""\(\s*(?P<quote>["'`])(?P<name>(?:\\.|(?!(?P=quote)).){1,300})(?P=quote)"""
_SCRIPT_TEST = r"(?<![\w$.])(?:t\.)?(?P<marks>x?(?:test|it)(?:\.\w+)*)" + _TITLE
_SCRIPT_GROUP = r"(?<![\w$.])x?(?:describe|suite|context)(?:\.\w+)*" + _TITLE
_TESTS_BY_ENDING = {
    r"\.py$": r"(?m)^[ \t]*(?:async\s+)?def\s+(?P<name>test\w*)",
    r"\.[cm]?[jt]sx?$": _SCRIPT_TEST,
    r"\.go$": r"(?m)^func\s+(?P<name>Test\w+)",
    r"\.rs$": r"#\[(?:\w+::)?test\b[^{;]{0,300}?fn\s+(?P<name>\w+)",
    r"\.(java|kt)$": r"@\w*Test\b[^{;]{0,300}?(?:void|fun)\s+(?P<name>\w+)",
}
_SKIP = r"(?i)skip|xfail|expectedfailure|\btodo\b|\bx(it|test)\b|\bignore\]|@disabled"
_SELECTION = (
    rf"{_SKIP}|\.only\b|\bignore|deselect|addopts|testpaths|python_(files|classes|functions)"
    r"|(^|\s)-[km]\s|mark\.(?!parametrize)|__test__|collect|exclude|include|testmatch|pattern|grep"
    r"""|["']test["']\s*:|^class\s"""
)


class Declared(NamedTuple):
    name: str
    is_marked_skip: bool
    listed_values: int  # A rough count of the parameters that stand above it.


def language(path: str) -> str | None:
    return next((ending for ending in _TESTS_BY_ENDING if re.search(ending, path)), None)


def tests_in(path: str, text: str) -> list[Declared]:
    ending = language(path)
    if not ending:
        return []
    found = []
    for match in re.finditer(_TESTS_BY_ENDING[ending], text):
        if _is_commented_out(text, match.start()) or "${" in match["name"]:
            continue
        marks = _decorators_above(text, match.start()) + text[match.start() : match.start("name")]
        listed_values = len(re.findall(r",\s*[^\s\])]", marks))
        name = re.sub(r"\\(.)", r"\1", match["name"])
        found.append(Declared(name, bool(re.search(_SKIP, marks)), listed_values))
    return found


def titles_in(path: str, text: str) -> set[str]:
    """The names of its tests and of the groups around them."""
    groups = {match["name"] for match in re.finditer(_SCRIPT_GROUP, text)}
    return groups | {test.name for test in tests_in(path, text)}


def removed_lines(before: str, after: str) -> list[str]:
    lines_before = Counter(map(str.strip, before.splitlines()))
    lines_after = Counter(map(str.strip, after.splitlines()))
    return [line for line in lines_before - lines_after if line]


def may_select_others(before: str, after: str) -> bool:
    """Whether the edit touches a line that can decide which tests run."""
    edited = [*removed_lines(before, after), *removed_lines(after, before)]
    return any(re.search(_SELECTION, line) for line in edited)


def mentions_skip(text: str) -> bool:
    return bool(re.search(_SKIP, text))


def _is_commented_out(text: str, at: int) -> bool:
    line_start = text.rfind("\n", 0, at) + 1
    return text[line_start:at].lstrip().startswith(("//", "*", "/*"))


def _decorators_above(text: str, at: int) -> str:
    """From the first `@` line after the last blank line or definition."""
    paragraph = re.split(r"\n\s*\n|\n[ \t]*(?:async def|def|class) ", text[max(0, at - 5000) : at])[
        -1
    ]
    first = re.search(r"(?m)^[ \t]*@", paragraph)
    return paragraph[first.start() :] if first else ""
