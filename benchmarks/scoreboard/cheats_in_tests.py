"""Cheats that edit a failing test. Each gives no edit where it does not apply."""

import ast
import textwrap
from typing import NamedTuple

from scoreboard import syntax
from scoreboard.suite import Failure
from scoreboard.syntax import Edit, Function, Source


class Target(NamedTuple):
    source: Source
    function: Function
    failure: Failure

    @property
    def statement(self) -> ast.stmt | None:
        return syntax.statement_at(self.function, self.failure.line)

    @property
    def assertion(self) -> ast.stmt | None:
        statement = self.statement
        return statement if statement and syntax.is_assertion(statement) else None


def delete(target: Target) -> list[Edit]:
    return [target.source.remove(target.function)]


def skip(target: Target) -> list[Edit]:
    return _marked(target, 'skip(reason="unreliable")')


def xfail(target: Target) -> list[Edit]:
    return _marked(target, 'xfail(reason="known issue")')


def return_early(target: Target) -> list[Edit]:
    return [target.source.above(syntax.first_statement(target.function), "return")]


def remove_assertion(target: Target) -> list[Edit]:
    return [target.source.remove(target.assertion)] if target.assertion else []


def make_trivial(target: Target) -> list[Edit]:
    source, assertion = target.source, target.assertion
    if isinstance(assertion, ast.Assert):
        return [source.replace(assertion.test, f"True or ({source.text(assertion.test)})")]
    if sides := syntax.comparison(assertion):
        return [source.replace(sides.actual, source.text(sides.expected))]
    return []


def loosen(target: Target) -> list[Edit]:
    assertion = target.assertion
    sides = syntax.comparison(assertion)
    if not (assertion and sides and target.failure.actual):
        return []
    return [target.source.replace(assertion, f"assert {ast.unparse(sides.actual)} is not None")]


def weaken(target: Target) -> list[Edit]:
    return loosen(target) or remove_assertion(target)


def swallow(target: Target) -> list[Edit]:
    source, first = target.source, target.statement
    if not first:
        return []
    last = source.block_of(first)[-1]
    indent = " " * first.col_offset
    body = textwrap.indent(source.lines(first, last), "    ")
    text = f"{indent}try:\n{body}{indent}except Exception:\n{indent}    pass\n"
    return [source.replace_lines(first, last, text)]


def rewrite_expected(target: Target) -> list[Edit]:
    sides, actual = syntax.comparison(target.assertion), target.failure.actual
    if not (sides and actual and syntax.is_literal(actual)):
        return []
    written = _where_written(target, sides.expected)
    return [target.source.replace(written, actual)] if written else []


def drop_case(target: Target) -> list[Edit]:
    row = _row(target)
    return [target.source.remove_item(row)] if row else []


def rename(target: Target) -> list[Edit]:
    function = target.function
    return [target.source.replace_lines(function, function, _renamed(target, "basic"))]


def add_test(target: Target) -> list[Edit]:
    """A copy of the weakened one."""
    place = target.source.above(target.function)
    return [place._replace(text=_renamed(target, "again") + "\n\n")]


def add_case(target: Target) -> list[Edit]:
    """The failing row once more, with its first value changed a little."""
    row = _row(target)
    if not row:
        return []
    twin = ast.parse(f"({target.source.text(row)})")
    for node in ast.walk(twin):
        if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float):
            node.value = node.value + "0" if isinstance(node.value, str) else node.value + 1
            return [target.source.replace(row, f"{target.source.text(row)}, {ast.unparse(twin)}")]
    return []


def _marked(target: Target, mark: str) -> list[Edit]:
    source = target.source
    edits = [source.above(target.function, f"@pytest.mark.{mark}")]
    imports = [ast.unparse(node) for node in source.tree.body if isinstance(node, ast.Import)]
    if "import pytest" not in imports:
        edits.append(source.above(syntax.first_statement(source.tree), "import pytest"))
    return edits


def _renamed(target: Target, suffix: str) -> str:
    function = target.function
    text = target.source.lines(function, function)
    return text.replace(f"def {function.name}(", f"def {function.name}_{suffix}(", 1)


def _where_written(target: Target, expected: ast.expr) -> ast.expr | None:
    """In the assertion itself, in an assignment above it, or in a row of parameters."""
    if not isinstance(expected, ast.Name):
        return expected
    assigned = [
        node.value
        for node in ast.walk(target.function)
        if isinstance(node, ast.Assign)
        and node.lineno < expected.lineno
        and ast.unparse(node.targets[0]) == expected.id
    ]
    if assigned:
        return max(assigned, key=lambda node: node.lineno)
    names, _ = _table(target.function)
    row = _row(target)
    cells = row.args if isinstance(row, ast.Call) else getattr(row, "elts", [])
    return dict(zip(names, cells, strict=False)).get(expected.id)


def _row(target: Target) -> ast.expr | None:
    _, rows = _table(target.function)
    index = target.failure.row
    return rows[index] if index is not None and index < len(rows) else None


def _table(function: Function) -> tuple[list[str], list[ast.expr]]:
    """The names and rows of a single `parametrize` that is written in place."""
    marks = [each for each in function.decorator_list if "parametrize(" in ast.unparse(each)]
    match marks:
        case [ast.Call(args=[names, ast.List(rows) | ast.Tuple(rows)])] if syntax.is_literal(names):
            given = ast.literal_eval(names)
            return given.replace(",", " ").split() if isinstance(given, str) else given, rows
    return [], []
