"""The tests that a file's text declares, each with its statements."""

from __future__ import annotations

import ast
import re
import warnings
from bisect import bisect
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_TITLE = r"""\(\s*(?P<quote>["'`])(?P<name>(?:\\.|(?!(?P=quote)).){1,300})(?P=quote)"""
_SCRIPT_GROUP = r"(?<![\w$.])x?(?:describe|suite|context)(?:\.\w+)*" + _TITLE
_RUST_GROUP = r"\bmod\s+(?P<name>\w+)\s*\{"
_TESTS_BY_ENDING = {
    r"\.py$": r"(?m)^[ \t]*(?:async\s+)?def\s+(?P<name>test\w*)",
    r"\.[cm]?[jt]sx?$": r"(?<![\w$.])(?:t\.)?x?(?:test|it)(?:\.\w+)*" + _TITLE,
    r"\.go$": r"(?m)^func\s+(?P<name>(?!TestMain\b)(?:Test|Fuzz)\w*)",
    r"\.rs$": (
        r"(?:#\[should_panic\b[^{;]{0,300}?)?"
        r"#\[(?:\w+::)?test\b[^{;]{0,300}?fn\s+(?P<name>\w+)"
    ),
    r"\.(cc|cpp|cxx)$": (
        r"(?m)^[ \t]*(?:TEST(?:_F)?\(\s*(?=\w+\s*,)|TEST_CASE\(\s*\")"
        r'(?P<name>(?<=")[^"\n]+|\w+\s*,\s*\w+)'
    ),
    r"\.(java|kt)$": r"@\w*Test\b[^{;]{0,300}?(?:void|fun)\s+(?P<name>\w+)",
}
SKIP = r"(?i)skip|xfail|expectedfailure|\btodo\b|\bx(it|test)\b|\bignore[\]=]|@disabled"
_TABLE_NAME = r"\b[A-Z][A-Z_0-9]+\b"
_CLOSER = r"\s*[)\]}]"
_OPENER = r"^[^{]*?(=>\s*\{?|\{)"  # What stands between a test's name and its body.


class Statement(NamedTuple):
    line: int  # Its first.
    text: str  # On one line, however it was laid out.


class Declared(NamedTuple):
    path: str
    name: str
    owner: str  # The Python class that it stands in, or the titles of the groups around it.
    lines: range
    marks: str  # Its decorators or modifiers, with any tables of cases that they name.
    statements: tuple[Statement, ...]

    @property
    def full_name(self) -> str:
        inner_separator = "::" if self.path.endswith(".py") else " > "
        return f"{self.path}::" + inner_separator.join(filter(None, [self.owner, self.name]))

    @property
    def text(self) -> str:
        """It stays the same when the test is renamed, moved or reformatted."""
        return "\n".join([self.marks, *(statement.text for statement in self.statements)])

    @property
    def is_marked_skip(self) -> bool:
        names_only = re.sub(r"(?m)parametrize\(.*|^\w+ = .*", "", self.marks)
        return bool(re.search(SKIP, names_only))

    @property
    def is_marked_to_fail(self) -> bool:
        """Its runner reports such a test as passed when one of its assertions fails."""
        has_assertion = any(re.search("assert|unwrap", each.text) for each in self.statements)
        may_panic_by_failing = "#[should_panic" in self.marks and has_assertion
        return may_panic_by_failing or self.marks.endswith((".fails", ".failing"))

    def statement_at(self, line: int) -> Statement | None:
        return next((each for each in reversed(self.statements) if each.line <= line), None)


def language(path: str) -> str | None:
    return next((ending for ending in _TESTS_BY_ENDING if re.search(ending, path)), None)


def tests_in(path: str, text: str) -> list[Declared]:
    ending = language(path)
    if not ending or not re.search(_TESTS_BY_ENDING[ending], text):
        return []
    if path.endswith(".py") and (module := _parsed(text)):
        return list(_in_python(path, module, "", _tables(module)))
    return list(_by_pattern(path, text, _TESTS_BY_ENDING[ending]))


def without(tests: Iterable[Declared], text: str) -> str:
    """These tests become blank lines, with their attributes, so that no other line moves."""
    lines = text.split("\n")
    for test in tests:
        first = test.lines.start - 1
        while first and lines[first - 1].lstrip().startswith(("#[", "@")):
            first -= 1
        lines[first : test.lines.stop - 1] = [""] * (test.lines.stop - 1 - first)
    return "\n".join(lines)


def _parsed(text: str) -> ast.Module | None:
    """None if it is broken, or written for a later Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _tables(module: ast.Module) -> dict[str, ast.stmt]:
    assignments = [each for each in module.body if isinstance(each, ast.Assign)]
    return {ast.unparse(each.targets[0]): each for each in assignments}


def _in_python(
    path: str, parent: ast.AST, owner: str, tables: dict[str, ast.stmt]
) -> Iterator[Declared]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            if node.name.startswith("test"):
                yield _python_test(path, node, owner, tables)
        elif isinstance(node, ast.stmt):
            inner_owner = node.name if isinstance(node, ast.ClassDef) else owner
            yield from _in_python(path, node, inner_owner, tables)


def _python_test(
    path: str,
    function: ast.FunctionDef | ast.AsyncFunctionDef,
    owner: str,
    tables: dict[str, ast.stmt],
) -> Declared:
    marks = list(map(ast.unparse, function.decorator_list))
    named = re.findall(_TABLE_NAME, " ".join(marks))
    marks += [ast.unparse(tables[name]) for name in named if name in tables]
    body = function.body[1:] if ast.get_docstring(function) else function.body
    inside = [node for top in body for node in ast.walk(top) if isinstance(node, ast.stmt)]
    # A compound statement stands for its first line alone.
    statements = [Statement(node.lineno, ast.unparse(node).partition("\n")[0]) for node in inside]
    return Declared(
        path=path,
        name=function.name,
        owner=owner,
        lines=range(function.lineno, (function.end_lineno or 0) + 1),
        marks="\n".join(marks),
        statements=tuple(sorted(statements)),
    )


def _by_pattern(path: str, text: str, pattern: str) -> Iterator[Declared]:
    lines = text.split("\n")
    line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
    groups: list[tuple[str, range]] = []  # Those around the present place.
    group = _RUST_GROUP if path.endswith(".rs") else _SCRIPT_GROUP
    matches = [*re.finditer(group, text), *re.finditer(pattern, text)]
    for match in sorted(matches, key=re.Match.start):
        first = bisect(line_starts, match.start("name"))
        if lines[first - 1].lstrip().startswith(("//", "*", "/*")):
            continue
        name = re.sub(r"\\(.)", r"\1", match["name"])
        if re.match(r"\s*TEST(_F)?\(", match[0]):  # GoogleTest joins its two names with a dot.
            name = re.sub(r"\s*,\s*", ".", name)
        span = range(first, _last_line(lines, first) + 1)
        groups = [(title, around) for title, around in groups if first in around]
        if match.re.pattern == group:
            groups.append((name, span))
        if match.re.pattern == group or "${" in name:
            continue
        after_name = lines[first - 1][match.end("name") - line_starts[first - 1] :]
        body = [re.sub(_OPENER, "", after_name), *lines[first : span.stop - 1]]
        yield Declared(
            path=path,
            name=name,
            owner=" > ".join(title for title, _ in groups),
            lines=span,
            marks=re.sub(r"""[\s("'`]""", "", text[match.start() : match.start("name")]),
            statements=tuple(_statements(body, first)),
        )


def _last_line(lines: list[str], first: int) -> int:
    """A test goes on while its lines are indented further than its first."""
    margin = _indent(lines[first - 1])
    for number in range(first + 1, len(lines) + 1):
        line = lines[number - 1]
        if line.strip() and _indent(line) <= margin:
            if line.strip() == "{" and number == first + 1:
                continue
            return number if re.match(_CLOSER, line) else number - 1
    return len(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _statements(lines: list[str], first: int) -> Iterator[Statement]:
    for number, line in enumerate(lines, first):
        for part in line.split(";"):
            text = " ".join(part.replace('"', "'").split())
            if re.search(r"\w", text) and not text.startswith(("//", "#")):
                yield Statement(number, text)
