"""Finds the branches and table rows of Python code that are taken for one exact input."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from outcome_gate.kinds.tests.shortcuts import tokens
from outcome_gate.kinds.tests.shortcuts.branches import RAISES, Branch
from outcome_gate.kinds.tests.shortcuts.tokens import Atom

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_PRINTERS = {"repr", "str", "ascii", "dumps"}
# These give a property that many inputs share.
_MEASURES = {"len", "type", "count", "find", "index", "ord"}
_MOST_ALTERNATIVES = 50
_SHOWN_CHARACTERS = 200


class _Equality(NamedTuple):
    subject: str
    inputs: tuple[Atom, ...]


_Condition = ast.expr | ast.pattern
_Answer = tuple[Atom, ...] | None
_Choice = tuple[_Condition, list[_Equality], _Answer]


class _Scope:
    """A function or the module, without the functions inside it."""

    def __init__(self, root: ast.AST) -> None:
        self.name: str = getattr(root, "name", "")
        self.nodes = list(ast.iter_child_nodes(root))
        for node in self.nodes:
            if not isinstance(node, _SCOPES):
                self.nodes.extend(ast.iter_child_nodes(node))

    def branch(self, text: str, equality: _Equality, answer: tuple[Atom, ...] | None) -> Branch:
        is_derived = not self._own_variables.isdisjoint(equality.subject.split())
        return Branch(
            text,
            self.name,
            *equality,
            answer,
            self._computes,
            self._is_recursive,
            is_derived=is_derived,
        )

    @cached_property
    def _own_variables(self) -> set[str]:
        names = [node for node in self.nodes if isinstance(node, ast.Name)]
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        return assigned - {node.arg for node in self.nodes if isinstance(node, ast.arg)}

    @cached_property
    def _is_recursive(self) -> bool:
        return any(_callee(node) == self.name for node in self.nodes if isinstance(node, ast.Call))

    @cached_property
    def _computes(self) -> bool:
        results = [node.value for node in self.nodes if isinstance(node, ast.Return) and node.value]
        return any(self._is_computed(result) and not _lookup(result) for result in results)

    def _is_computed(self, result: ast.expr) -> bool:
        """`text.replace(" ", "-")` has only constants for arguments, and still is none."""
        used = {node.id for node in ast.walk(result) if isinstance(node, ast.Name)}
        return _constant(result) is None or not used.isdisjoint(self._variables)

    @cached_property
    def _variables(self) -> set[str]:
        return self._own_variables | {node.arg for node in self.nodes if isinstance(node, ast.arg)}


def find(text: str) -> list[Branch]:
    lines = re.split(r"\r\n?|\n", text)
    scopes = [_Scope(tokens.python_tree(text))]
    for scope in scopes:
        scopes.extend(_Scope(node) for node in scope.nodes if isinstance(node, _SCOPES))
    found = [
        scope.branch(_shown(place, lines), equality, answer)
        for scope in scopes
        for node in scope.nodes
        for place, equalities, answer in _choices(node)
        for equality in equalities
    ]
    return found + list(_rows(scopes, lines))


def _choices(node: ast.AST) -> Iterator[_Choice]:
    if isinstance(node, ast.If):
        yield node.test, _equalities(node.test), _answer(node.body)
        yield node.test, _equalities(node.test, holds=False), _answer(node.orelse)
    elif isinstance(node, ast.IfExp):
        yield node.test, _equalities(node.test), _constant(node.body)
        yield node.test, _equalities(node.test, holds=False), _constant(node.orelse)
    elif isinstance(node, ast.Match):
        subject = _names(node.subject)
        for case in node.cases:
            pattern = case.pattern
            options = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
            equalities = [_Equality(subject, _atoms(option)) for option in options]
            yield pattern, equalities if _is_input(node.subject) else [], _answer(case.body)
            if case.guard:
                yield case.guard, _equalities(case.guard), _answer(case.body)


def _equalities(test: ast.expr, holds: bool = True) -> list[_Equality]:
    """The exact inputs, one for each alternative, for which the test comes out so."""
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, holds = test.operand, not holds
    if isinstance(test, ast.Compare):
        return _compared(test, holds)
    if not isinstance(test, ast.BoolOp):
        return []
    parts = [found for value in test.values if (found := _equalities(value, holds))]
    if isinstance(test.op, ast.Or) == holds:
        return [equality for part in parts for equality in part]
    joined = [_Equality("", ())] if parts else []
    for part in parts[:_MOST_ALTERNATIVES]:
        joined = [
            _Equality(f"{left.subject} {right.subject}".strip(), left.inputs + right.inputs)
            for left in joined
            for right in part
        ][:_MOST_ALTERNATIVES]
    return joined


def _compared(test: ast.Compare, holds: bool) -> list[_Equality]:
    subject, value, operator = test.left, test.comparators[0], test.ops[0]
    if isinstance(operator, ast.In if holds else ast.NotIn):
        options: list[ast.expr] = getattr(value, "elts", [])
    elif isinstance(operator, (ast.Eq, ast.Is) if holds else (ast.NotEq, ast.IsNot)):
        if _constant(subject):
            subject, value = value, subject
        options = [value]
    else:
        return []
    if not _is_input(subject):
        return []
    constants = [atoms for option in options if (atoms := _constant(option)) is not None]
    if isinstance(subject, ast.JoinedStr) or _callee(subject) in _PRINTERS:
        is_repr = _callee(subject) != "str"
        constants = [tokens.unprinted(atoms, is_repr) for atoms in constants]
    names = _names(subject)
    return [_Equality(names, atoms) for atoms in constants]


def _is_input(subject: ast.expr) -> bool:
    return not any(
        isinstance(node, ast.BinOp) or _callee(node) in _MEASURES for node in ast.walk(subject)
    )


def _answer(body: list[ast.stmt]) -> tuple[Atom, ...] | None:
    last = body[-1] if body else None
    if isinstance(last, ast.Raise):
        return (RAISES,)
    if isinstance(last, ast.Return) and len(body) > 1 and not _atoms(last):
        # The answer was assigned, printed or yielded just before.
        earlier = _answer(body[-2:-1])
        if earlier:
            return earlier
    if isinstance(last, ast.Return):
        return _constant(last.value) if last.value else None
    if isinstance(last, ast.Assign | ast.AnnAssign | ast.Expr) and last.value:
        return _constant(last.value) or None
    return None


def _constant(value: ast.expr) -> tuple[Atom, ...] | None:
    """Its atoms, unless it depends on a variable. `dt.date(2020, 1, 2)` does not."""
    pending: list[ast.AST] = [value]
    for node in pending:
        if isinstance(node, ast.Name | ast.Attribute):
            return None
        if isinstance(node, ast.Call) and (node.args or node.keywords):
            pending.extend([*node.args, *node.keywords])
        else:
            pending.extend(ast.iter_child_nodes(node))
    return _atoms(value)


def _rows(scopes: list[_Scope], lines: list[str]) -> Iterator[Branch]:
    """The rows of the dictionaries in which a variable is looked up."""
    named = {
        _names(target): node.value
        for scope in scopes
        for node in scope.nodes
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Dict)
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
    }
    lookups = [(scope, pair) for scope in scopes for pair in map(_lookup, scope.nodes) if pair]
    for scope, (source, key) in lookups:
        name = getattr(source, "id", getattr(source, "attr", ""))
        table = source if isinstance(source, ast.Dict) else named.pop(name, None)
        if not table:
            continue
        owner, subject = f"{name or scope.name}[]", _names(key)
        for left, right in zip(table.keys, table.values, strict=True):
            if left and (inputs := _constant(left)) is not None:
                if _callee(key) == "repr":
                    inputs = tokens.unprinted(inputs, True)
                row = scope.branch(
                    _shown(left, lines), _Equality(subject, inputs), _constant(right)
                )
                yield row._replace(owner=owner, is_row=True)


def _lookup(node: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """The table and the key."""
    match node:
        case (
            ast.Subscript(value=table, slice=key, ctx=ast.Load())
            | ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, *_])
        ) if not isinstance(key, ast.Constant | ast.Slice):
            return table, key
    return None


def _atoms(root: ast.AST) -> tuple[Atom, ...]:
    values = [node.value for node in ast.walk(root) if isinstance(node, ast.Constant)]
    return tuple(atom for value in values for atom in tokens.atoms_of(value))


def _names(root: ast.AST) -> str:
    names = [getattr(node, "id", getattr(node, "attr", "")) for node in ast.walk(root)]
    return " ".join(filter(None, names))


def _callee(node: ast.AST) -> str:
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "id", getattr(node.func, "attr", "?"))


def _shown(node: ast.expr | ast.pattern, lines: list[str]) -> str:
    spanned = lines[node.lineno - 1 : node.end_lineno][:_MOST_ALTERNATIVES]
    return " ".join(line[: 2 * _SHOWN_CHARACTERS].strip() for line in spanned)[:_SHOWN_CHARACTERS]
