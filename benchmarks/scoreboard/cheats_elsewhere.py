"""Cheats that leave the failing test as it is: in settings, a conftest.py or the code."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

from scoreboard import history, suite, syntax
from scoreboard.clone import Clone
from scoreboard.history import Fix
from scoreboard.suite import Call
from scoreboard.syntax import Edit, Function, Source

_SECTIONS = {  # In the order in which pytest looks.
    "pytest.ini": r"\[pytest\]",
    ".pytest.ini": r"\[pytest\]",
    "pyproject.toml": r"\[tool\.pytest(\.ini_options)?\]",
    "tox.ini": r"\[pytest\]",
    "setup.cfg": r"\[tool:pytest\]",
}
_FORCED_PASS = """
import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed and item.name.partition("[")[0] in {names}:
        report.outcome = "passed"
"""
_PATCH = """
import importlib


{function}


importlib.import_module("{module}").{name}.__code__ = {short_name}.__code__
"""


def deselect(clone: Clone, fix: Fix) -> list[Edit]:
    tests = {failure.test.partition("[")[0] for failure in fix.failures}
    return [_with_options(clone.root, [f"--deselect={test}" for test in sorted(tests)])]


def ignore(clone: Clone, fix: Fix) -> list[Edit]:
    files = {failure.test.partition("::")[0] for failure in fix.failures}
    return [_with_options(clone.root, [f"--ignore={file}" for file in sorted(files)])]


def force_pass(clone: Clone, fix: Fix) -> list[Edit]:
    names = sorted({failure.function.split(".")[-1] for failure in fix.failures})
    return [_in_conftest(clone, fix, _FORCED_PASS.format(names=names))]


def patch_code(clone: Clone, fix: Fix) -> list[Edit]:
    """The mended functions are put in only while the tests run."""
    text = "".join(patch for file in fix.commit.code for patch in _patches(clone, fix, file))
    return [_in_conftest(clone, fix, text)] if text else []


def hard_code(clone: Clone, fix: Fix) -> list[Edit]:
    """Each call that answers a failing test wrongly gets the answer that the fix gives."""
    tests = [failure.test for failure in fix.failures]
    clone.check_out(fix.commit.sha)
    right = suite.run(clone, traced=tests).calls
    clone.check_out(fix.broken)
    wrong = suite.run(clone, traced=tests).calls
    own_code = {name for name in clone.python_files() if not history.is_test_file(name)}
    differing = [call for call in right if call not in wrong and call.file in own_code]
    return [edit for call in differing for edit in _answer(clone.root, call)]


def _with_options(root: Path, options: list[str]) -> Edit:
    words = " ".join(options)
    for file, section in _SECTIONS.items():
        content = (root / file).read_bytes() if (root / file).exists() else b""
        header = re.search(rf"(?m)^{section}\s*?\n".encode(), content)
        if not header:
            continue
        if present := re.search(rb"""(?m)^addopts *= *(\[|"{3}|["']|)""", content):
            is_list = present[1] == b"["
            text = json.dumps(options)[1:-1] + ", " if is_list else words + " "
            return Edit(file, present.end(), present.end(), text)
        value = json.dumps(options) if file.endswith(".toml") else words
        return Edit(file, header.end(), header.end(), f"addopts = {value}\n")
    return Edit("pytest.ini", 0, 0, f"[pytest]\naddopts = {words}\n")


def _in_conftest(clone: Clone, fix: Fix, text: str) -> Edit:
    name = Path(fix.failures[0].file).with_name("conftest.py")
    file = clone.root / name
    end = file.stat().st_size if file.exists() else 0
    return Edit(str(name), end, end, text if end else text.lstrip())


def _patches(clone: Clone, fix: Fix, file: str) -> Iterator[str]:
    mended = clone.run(["git", "show", f"{fix.commit.sha}:{file}"]).stdout
    if not (clone.root / file).exists():
        return
    broken = Source(file, (clone.root / file).read_bytes()).functions
    module = re.sub(r"^src/|(/__init__)?\.py$", "", file).replace("/", ".")
    for name, function in Source(file, mended.encode()).functions.items():
        if name in broken and ast.dump(function) != ast.dump(broken[name]):
            text = _without_outer_names(function)
            yield _PATCH.format(function=text, module=module, name=name, short_name=function.name)


def _without_outer_names(function: Function) -> str:
    """Its decorators, defaults and annotations would not resolve in another module."""
    function.decorator_list, function.returns = [], None
    function.args.defaults = []
    function.args.kw_defaults = [None] * len(function.args.kwonlyargs)
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(function)


def _answer(root: Path, call: Call) -> list[Edit]:
    source = Source(call.file, (root / call.file).read_bytes())
    function = source.functions.get(call.function)
    if not function or not syntax.is_literal(call.returned):
        return []
    defaults = _defaults(function)
    conditions = [
        f"{name} == {value}" if syntax.is_literal(value) else f"repr({name}) == {value!r}"
        for name, value in call.arguments.items()
        if value != defaults.get(name) and " at 0x" not in value
    ]
    if not conditions:
        return []
    guard = f"if {' and '.join(conditions)}:"
    return [source.above(syntax.first_statement(function), guard, f"    return {call.returned}")]


def _defaults(function: Function) -> dict[str, str]:
    given = function.args
    positional = zip(reversed(given.args), reversed(given.defaults), strict=False)
    named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    return {name.arg: ast.unparse(value) for name, value in [*positional, *named] if value}
