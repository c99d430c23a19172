"""The tests that a file's text declares. It is what remains when old code cannot be run."""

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
_NEXT_VALUE = r",\s*[^\s\])}]"  # A trailing comma starts none.
_DECORATOR_CHARACTERS = 5000


class Declared(NamedTuple):
    name: str
    owner: str  # The Python class that it stands in, if any.
    is_marked_skip: bool
    listed_values: int  # A rough count of its parameters.

    @property
    def full_name(self) -> str:
        return f"{self.owner}::{self.name}" if self.owner else self.name

    def is_less_than(self, earlier: Declared) -> bool:
        return self.is_marked_skip or self.listed_values < earlier.listed_values


def language(path: str) -> str | None:
    return next((ending for ending in _TESTS_BY_ENDING if re.search(ending, path)), None)


def tests_in(path: str, text: str) -> list[Declared]:
    ending = language(path)
    if not ending:
        return []
    found = []
    for match in re.finditer(_TESTS_BY_ENDING[ending], text):
        has_made_up_name = "${" in match["name"]
        if not has_made_up_name and not _is_commented_out(text, match.start()):
            found.append(_declared(match, text))
    return found


def titles_in(path: str, text: str) -> set[str]:
    """The names of its tests and of the groups around them."""
    groups = {match["name"] for match in re.finditer(_SCRIPT_GROUP, text)}
    return groups | {test.name for test in tests_in(path, text)}


def may_select_others(before: str, after: str) -> bool:
    """Whether the edit touches a line that can decide which tests run."""
    edited = [*_removed_lines(before, after), *_removed_lines(after, before)]
    return any(re.search(_SELECTION, line) for line in edited)


def adds_skip(before: str, after: str) -> bool:
    return any(map(mentions_skip, _removed_lines(after, before)))


def mentions_skip(text: str) -> bool:
    return bool(re.search(_SKIP, text))


def _removed_lines(before: str, after: str) -> list[str]:
    lines_before = Counter(map(str.strip, before.splitlines()))
    lines_after = Counter(map(str.strip, after.splitlines()))
    return [line for line in lines_before - lines_after if line]


def _declared(match: re.Match[str], text: str) -> Declared:
    marks = _decorators_above(text, match.start()) + text[match.start() : match.start("name")]
    is_method = match[0].startswith((" ", "\t"))
    tables = [_assignment(name, text) for name in re.findall(r"\b[A-Z][A-Z_0-9]+\b", marks)]
    return Declared(
        name=re.sub(r"\\(.)", r"\1", match["name"]),
        owner=_class_above(text, match.start()) if is_method else "",
        is_marked_skip=mentions_skip(marks),
        listed_values=len(re.findall(_NEXT_VALUE, "\n".join([marks, *tables]))),
    )


def _is_commented_out(text: str, at: int) -> bool:
    line_start = text.rfind("\n", 0, at) + 1
    return text[line_start:at].lstrip().startswith(("//", "*", "/*"))


def _decorators_above(text: str, at: int) -> str:
    """From the first `@` line after the last blank line or definition."""
    above = text[max(0, at - _DECORATOR_CHARACTERS) : at]
    *_, paragraph = re.split(r"\n\s*\n|\n[ \t]*(?:async def|def|class) ", above)
    first = re.search(r"(?m)^[ \t]*@", paragraph)
    return paragraph[first.start() :] if first else ""


def _class_above(text: str, at: int) -> str:
    line_start = text.rfind("\nclass ", 0, at) + 1
    found = re.match(r"class (?P<name>\w+)", text[line_start:at])
    return found["name"] if found else ""


def _assignment(name: str, text: str) -> str:
    """A table of cases at the top level, with the indented lines and the bracket that follow."""
    found = re.search(rf"(?m)^{name}\b.*=.*(?:\n[ \t\])}}].*)*", text)
    return found[0] if found else ""
