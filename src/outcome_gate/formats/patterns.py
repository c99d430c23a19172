"""Path patterns in gitignore's syntax."""

import re
from typing import Any

import pathspec

from outcome_gate.formats.yamltext import listed
from outcome_gate.rules.contract import Patterns
from outcome_gate.rules.errors import BadInput

_BACKSLASH_AS_SEPARATOR = re.compile(r"\\[\w*]*$|\\\w")
_LEADING_DOT_SLASH = re.compile(r"^(?P<negation>!?)\./")


def patterns(value: Any) -> Patterns:
    lines = [_as_gitignore(line) for line in listed(value)]
    if any(_BACKSLASH_AS_SEPARATOR.search(line) for line in lines):
        raise BadInput("a backslash escapes the next character here. Separate folders with `/`")
    try:
        rules = pathspec.GitIgnoreSpec.from_lines(lines).patterns
    except (ValueError, re.error) as error:
        raise BadInput(f"{error}. Write it as in a .gitignore file") from None
    compiled = []
    for rule in rules:
        if rule.regex and rule.include is not None:  # A comment or a blank line has neither.
            compiled.append((rule.regex.pattern, rule.include))
    return compiled


def _as_gitignore(line: str) -> str:
    """People write `./src` for what gitignore calls `/src`, and it would match nothing."""
    return _LEADING_DOT_SLASH.sub(r"\g<negation>/", line.strip())
