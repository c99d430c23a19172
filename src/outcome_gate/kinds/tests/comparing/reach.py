"""Whether a change to test files stays within them. Only their old versions need to run then."""

from __future__ import annotations

import os
import re

from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.kinds.tests.source.versions import Version
from outcome_gate.workspace import file_roles

# Within a test, these may change what another file's tests find.
_REACHES_OUT = "|".join(
    (
        r"(?<!self)(?<!this)(\.\w+|\])\s*[-+|]?=(?![=>])",  # It assigns to something else's part,
        r"(\.\w+|\])\.(update|append|insert|pop|clear)\(",  # or alters that.
        r"(?i:patch|mock|stub|spy|setattr|setenv)",
        r"__dict__|\b(vars|globals?|globalThis|del|exec|eval|import|require|Object|Reflect)\b",
        r"\b(sys|os|shutil|builtins|importlib|process|fs)\b|write|open\(",
    )
)
# Outside a function, only these run nothing as the file loads.
_ONLY_DECLARES = "|".join(
    (
        r"\s*(#|//|$)",
        r"\s*(import|from|package|describe)\b",
        r"\s*(export |pub |async )*(def|class|func|function|fn)\b",
        r"\s*(const |export const )?\w+ = [^(]*$",  # A constant.
        r"[^(=]*$",  # The rest of one, or of an import.
    )
)


def is_within_own_files(change: Change) -> bool:
    paths = change.test_paths
    if change.mixed_paths or not all(map(change.has_tests, paths)):
        return False
    if any(_runs_more_on_import(*texts) for texts in change.code_texts.values()):
        return False  # Perhaps only a new test imports it.
    return not any(_reaches_out(change, path) or _serves_others(change, path) for path in paths)


def _runs_more_on_import(old: str, new: str) -> bool:
    added = set(new.splitlines()) - set(old.splitlines())
    unindented = [line for line in added if not line[:1].isspace()]
    return not all(re.match(_ONLY_DECLARES, line) for line in unindented)


def _reaches_out(change: Change, path: str) -> bool:
    old_inside, old_outside = _lines(change.old, path)
    new_inside, new_outside = _lines(change.new, path)
    if any(re.search(_REACHES_OUT, line) for line in old_inside ^ new_inside):
        return True
    return not all(re.match(_ONLY_DECLARES, line) for line in old_outside ^ new_outside)


def _lines(version: Version, path: str) -> tuple[set[str], set[str]]:
    """Those inside its tests, and the others."""
    of_tests = {number for test in version.tests_in([path]) for number in test.lines}
    numbered = dict(enumerate(version.text_of(path).splitlines(), 1))
    inside = {line for number, line in numbered.items() if number in of_tests}
    outside = {line for number, line in numbered.items() if number not in of_tests}
    return inside, outside


def _serves_others(change: Change, path: str) -> bool:
    """Another test file may take a helper from it."""
    if path.endswith(".go"):
        return False  # Its whole package runs with it.
    module, _ = os.path.splitext(os.path.basename(path))
    mention = re.compile(rf"(?<!def )\b{re.escape(module)}\b")
    others = [each for each in change.new.test_files if each != path and file_roles.is_code(each)]
    return any(mention.search(change.new.text_of(other)) for other in others)
