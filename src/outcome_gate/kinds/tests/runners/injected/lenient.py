"""Loads a test file as far as it goes. It runs in the user's Python, which may be as old as 3.8."""

from __future__ import annotations

import ast
import types
from contextlib import suppress


def load(module: types.ModuleType, file: str, other_version: str) -> list[str]:
    """Returns the errors. The other version's imports come first, and supply whatever has moved."""
    with suppress(SyntaxError):
        for statement in _statements(other_version):
            if isinstance(statement, (ast.Import, ast.ImportFrom)):
                _execute(statement, module, file)
    with open(file, "rb") as stream:
        errors = [_execute(each, module, file) for each in _statements(stream.read())]
    return [error for error in errors if error]


def _statements(source: str | bytes) -> list[ast.stmt]:
    """An import of several names becomes one for each."""
    statements: list[ast.stmt] = []
    for statement in ast.parse(source).body:
        if not isinstance(statement, ast.ImportFrom):
            statements.append(statement)
            continue
        for name in statement.names:
            single = ast.ImportFrom(statement.module, [name], statement.level)
            statements.append(ast.copy_location(single, statement))
    return statements


def _execute(statement: ast.stmt, module: types.ModuleType, file: str) -> str | None:
    """Returns the error, if there was one."""
    try:
        exec(compile(ast.Module([statement], []), file, "exec"), vars(module))
    except Exception as error:
        return f"E   {type(error).__name__}: {error}"
    return None
