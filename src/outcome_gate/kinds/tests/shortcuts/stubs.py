"""Finds the functions that a change left with only a placeholder for a body."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator

from outcome_gate.kinds.tests.shortcuts import tokens
from outcome_gate.kinds.tests.shortcuts.tokens import Token

_Function = ast.FunctionDef | ast.AsyncFunctionDef

_UNFINISHED = (
    r"\b(TODO|FIXME|XXX)\b|(?i:\btodo\b|not[ _]?(yet )?implemented|unimplemented|implement me"
    r"|implement (this|later)|\bstub\b|\bplaceholder\b)"
)
_DECLARES_ONLY = r"(?i)abstract|overload|group|callback|hookspec|dispatch|event"
_INTERFACE = r"Protocol|ABC|Interface|Abstract"
_BASE_CLASS = r"Base|Mixin|Null|No[Oo]p|Dummy"
_HOOK = r"_*(on|before|after|pre|post|visit)_|.*(hook|callback|no_?op)|__\w+__$"
_ON_PURPOSE = r"(?i)subclass|overrid|no-?op|nothing|intentional|deliberate|\bhook|support"
_MOST_TOKENS = 60  # A longer body is no placeholder, and a longer signature is not read.
_NOT_NAMES = {"if", "for", "while", "switch", "catch", "match", "func", "function", "async", "else"}
_MACRO = r"(return )?(todo|unimplemented) ! \(.*\)( ;)?"
_FAILURE = r"(throw|panic|return (\S+ , )*(errors|fmt|Err))\b[^;{]*;?"
_BLOCK = r"(if|for|while|match)\b"


def new_in(code: dict[str, tuple[str, str]]) -> list[str]:
    """`path::function` for each. `code` gives each changed file's text before and after."""
    now = [(path, name) for path, (_, after) in code.items() for name in _stubs(path, after)]
    if not now:
        return []
    then = [(path, name) for path, (before, _) in code.items() for name in _stubs(path, before)]
    moved = {name for _, name in Counter(then) - Counter(now)}
    return [f"{path}::{name}" for path, name in Counter(now) - Counter(then) if name not in moved]


def _stubs(path: str, text: str) -> Iterator[str]:
    if path.endswith(".py"):
        yield from _in_python(text)
    elif re.search(tokens.BRACE_LANGUAGES, path):
        yield from _in_braces(list(tokens.read(path, text)))


def _in_python(text: str) -> Iterator[str]:
    tree = tokens.python_tree(text)
    lines = re.split(r"\r\n?|\n", text)
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    parents = {ast.unparse(base) for node in classes for base in node.bases}
    # Functions inside functions or under an `if` are callbacks, fallbacks or declarations.
    for node in tree.body:
        if isinstance(node, _Function) and _is_stub(node, lines, may_be_default=False):
            yield node.name
    for owner in classes:
        heritage = " ".join(map(ast.unparse, [*owner.bases, *owner.keywords]))
        is_base = owner.name in parents or bool(re.search(_BASE_CLASS, owner.name))
        may_be_default = is_base or bool(re.search(_INTERFACE, f"{owner.name} {heritage}"))
        for node in owner.body:
            if isinstance(node, _Function) and _is_stub(node, lines, may_be_default):
                yield f"{owner.name}.{node.name}"


def _is_stub(function: _Function, lines: list[str], may_be_default: bool) -> bool:
    body = function.body[1:] if ast.get_docstring(function) is not None else function.body
    if len(body) > 1 or re.search(_DECLARES_ONLY, _decorators(function)):
        return False
    source = "\n".join(lines[function.lineno - 1 : function.end_lineno])
    remarks = " ".join(
        token.text for token in tokens.read(".py", source) if token.kind == "comment"
    )
    remarks += ast.get_docstring(function) or ""
    is_unfinished = bool(re.search(_UNFINISHED, remarks))
    is_meant = may_be_default or bool(re.search(_ON_PURPOSE, source))
    match body:
        case [ast.Raise(exc=ast.expr() as error)]:
            return not is_meant and bool(re.search(_UNFINISHED, ast.unparse(error)))
        case [] | [ast.Pass() | ast.Expr(value=ast.Constant())]:
            return is_unfinished or not (is_meant or re.match(_HOOK, function.name))
        case [ast.Return(value=value)]:
            return is_unfinished and not (value and _has_names(value))
    return False


def _decorators(function: _Function) -> str:
    called = [getattr(decorator, "func", decorator) for decorator in function.decorator_list]
    return " ".join(getattr(node, "id", getattr(node, "attr", "")) for node in called)


def _has_names(value: ast.expr) -> bool:
    return any(isinstance(node, ast.Name) for node in ast.walk(value))


def _in_braces(found: list[Token]) -> Iterator[str]:
    opened = []
    for at, token in enumerate(found):
        if token.text == "{":
            opened.append(at)
        elif token.text == "}" and opened:
            start = opened.pop()
            if at - start < _MOST_TOKENS and _is_placeholder(found[start + 1 : at]):
                name = _function_name(found[max(start - _MOST_TOKENS, 0) : start])
                yield from [name] if name else []


def _is_placeholder(body: list[Token]) -> bool:
    code = " ".join(token.text for token in body if token.kind != "comment")
    remarks = " ".join(token.text for token in body if token.kind == "comment")
    if re.fullmatch(_MACRO, code):
        return True
    if re.fullmatch(_FAILURE, code):
        return bool(re.search(_UNFINISHED, code + remarks)) and not re.search("(?i)subclass", code)
    return bool(re.search(_UNFINISHED, remarks)) and _is_empty_return(body)


def _is_empty_return(body: list[Token]) -> bool:
    words = {token.text for token in body if token.kind == "word"}
    return words <= {"return", "null", "nil", "undefined", "None", "true", "false", "Ok"}


def _function_name(before: list[Token]) -> str | None:
    """From the tokens that lead to a block; None if the block is no function's."""
    outer: list[str] = []  # What stands outside brackets, with "(" for each pair.
    depth = 0
    for token in reversed(before):
        depth += (token.text == ")") - (token.text == "(")
        if depth < 0 or (depth == 0 and token.text in ("{", "}", ";")):
            break
        if depth == 0 and token.kind != "comment":
            outer.append(token.text)
        if depth == 0 and token.text in ("if", "for", "while", "match", "func", "fn"):
            break
    head = " ".join(reversed(outer))
    named = re.search(r"(?<![\w$])(?<!@ )([\w$]+) (= (async |function )*)?(<[^(]*> )?\(", head)
    if head.startswith("func ( "):  # A Go method.
        named = re.match(r"func \( (\w+) \(", head)
    is_function = named and named[1] not in _NOT_NAMES and not re.match(_BLOCK, head)
    return named[1] if named and is_function else None
