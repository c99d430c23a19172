"""Finds the parts of a test in Python source, and edits the text around them."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Edit(NamedTuple):
    """Offsets count bytes, as those of `ast` do."""

    file: str
    start: int
    end: int
    text: str


class Comparison(NamedTuple):
    actual: ast.expr
    expected: ast.expr


class Source:
    def __init__(self, file: str, content: bytes) -> None:
        self.file = file
        self.tree = ast.parse(content)
        self.functions = dict(_functions(self.tree.body, ""))
        self._content = content
        self._lines = content.splitlines(keepends=True)

    def text(self, node: ast.stmt | ast.expr) -> str:
        return self._content[slice(*self._span(node))].decode()

    def replace(self, node: ast.stmt | ast.expr, text: str) -> Edit:
        return Edit(self.file, *self._span(node), text)

    def lines(self, first: ast.stmt, last: ast.stmt) -> str:
        return self._content[slice(*self._line_span(first, last))].decode()

    def replace_lines(self, first: ast.stmt, last: ast.stmt, text: str) -> Edit:
        return Edit(self.file, *self._line_span(first, last), text)

    def above(self, node: ast.stmt, *lines: str) -> Edit:
        start, _ = self._line_span(node, node)
        indent = " " * node.col_offset
        return Edit(self.file, start, start, "".join(f"{indent}{line}\n" for line in lines))

    def remove(self, node: ast.stmt) -> Edit:
        if len(self.block_of(node)) == 1:
            return self.replace_lines(node, node, " " * node.col_offset + "pass\n")
        return self.replace_lines(node, node, "")

    def remove_item(self, node: ast.expr) -> Edit:
        start, end = self._span(node)
        comma = re.match(rb"\s*,\s*", self._content[end:])
        return Edit(self.file, start, end + (comma.end() if comma else 0), "")

    def block_of(self, node: ast.stmt) -> list[ast.stmt]:
        fields = (value for parent in ast.walk(self.tree) for _, value in ast.iter_fields(parent))
        return next(value for value in fields if isinstance(value, list) and node in value)

    def _span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        start = self._offset(node.lineno) + node.col_offset
        return start, self._offset(_last_line(node)) + (node.end_col_offset or 0)

    def _line_span(self, first: ast.stmt, last: ast.stmt) -> tuple[int, int]:
        top = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])])
        return self._offset(top), self._offset(_last_line(last) + 1)

    def _offset(self, line: int) -> int:
        return sum(map(len, self._lines[: line - 1]))


def edited(content: bytes, edits: Iterable[Edit]) -> bytes:
    """Several cases of one test may ask for the same place. One of them gets it."""
    limit = len(content)
    for edit in sorted(set(edits), reverse=True):
        if edit.end <= limit:
            content = content[: edit.start] + edit.text.encode() + content[edit.end :]
            limit = edit.start
    return content


def first_statement(node: Function | ast.Module) -> ast.stmt:
    """After the docstring and any import from the future."""
    body = node.body[1:] if ast.get_docstring(node) else node.body
    ordinary = (each for each in body if getattr(each, "module", "") != "__future__")
    return next(ordinary, node.body[-1])


def statement_at(function: Function, line: int) -> ast.stmt | None:
    statements = [node for top in function.body for node in ast.walk(top)]
    around = [
        node
        for node in statements
        if isinstance(node, ast.stmt) and node.lineno <= line <= _last_line(node)
    ]
    return around[-1] if around else None


def is_assertion(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.With):
        return bool(re.search("(?i)raises|warns", ast.unparse(statement.items[0])))
    return isinstance(statement, ast.Assert) or _asserting_call(statement, "assert") is not None


def comparison(statement: ast.stmt | None) -> Comparison | None:
    sides: list[ast.expr] = []
    match statement:
        case ast.Assert(test=ast.Compare(left, [ast.Eq() | ast.Is()], [right])):
            sides = [left, right]
        case ast.Expr() if call := _asserting_call(statement, r"assert_?\w*(?<!not)equal"):
            sides = call.args[:2]
    if len(sides) != 2:
        return None
    return Comparison(*sorted(sides, key=_looks_expected))


def is_literal(source: str | ast.expr) -> bool:
    try:
        ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError):
        return False
    return True


def _looks_expected(side: ast.expr) -> bool:
    is_named_so = isinstance(side, ast.Name) and re.search("exp|want", side.id) is not None
    return is_named_so or is_literal(side)


def _asserting_call(statement: ast.stmt, name: str) -> ast.Call | None:
    match statement:
        case ast.Expr(ast.Call() as call) if re.search(name, ast.unparse(call.func), re.I):
            return call
    return None


def _last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def _functions(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, Function]]:
    for node in body:
        if isinstance(node, Function):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node.body, f"{prefix}{node.name}.")
