"""Path patterns in gitignore's syntax."""

import re
from typing import Any

import pathspec

from outcome_gate.formats.yamltext import listed
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.model import Patterns


def patterns(value: Any) -> Patterns:
    # People write `./src` for what gitignore calls `/src`, and it would match nothing.
    lines = [re.sub(r"^(!?)\./", r"\1/", line.strip()) for line in listed(value)]
    if any(re.search(r"\\[\w*]*$|\\\w", line) for line in lines):
        raise BadInput("a backslash escapes the next character here. Separate folders with `/`")
    try:
        compiled = pathspec.GitIgnoreSpec.from_lines(lines).patterns
    except (ValueError, re.error) as error:
        raise BadInput(f"{error}. Write it as in a .gitignore file") from None
    return [
        (rule.regex.pattern, rule.include)
        for rule in compiled
        if rule.regex and rule.include is not None
    ]
