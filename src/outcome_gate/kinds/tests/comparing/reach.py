"""Whether a change to test files stays within them. Only their old versions need to run then."""

from __future__ import annotations

import os
import re

from outcome_gate.kinds.tests.source.change import Change
from outcome_gate.workspace import file_roles

# A line that may change what another file's tests find.
_REACHES_OUT = (
    r"(?<!self)(?<!this)(\.\w+|\])\s*([-+|]?=(?![=>])|\.(update|append|insert|pop|clear)\()"
    r"|(?i:patch|mock|stub|spy|setattr|setenv|__dict__|\bvars\(|\bglobal|\bdel |\bexec\b|\beval\b)"
    r"|\b(sys|os|shutil|builtins|importlib|process|fs|Object|Reflect)\b|autouse|pytest_|write|open\("
)
# What may stand unindented, where it runs as the file loads.
_ONLY_DECLARES = (
    r"\s|$|#|//|[@)\]}]|(import|from|def|async|class|func|package|describe|test|it)\b"
    r"|(const )?\w+ = [\[{(\d'\"]"
)


def is_within_own_files(change: Change) -> bool:
    paths = change.test_paths
    if change.mixed_paths or not all(map(change.has_tests, paths)):
        return False
    has_far_line = any(
        _reaches_out(line) for path in paths for line in _changed_lines(change, path)
    )
    return not has_far_line and not any(_serves_others(change, path) for path in paths)


def _changed_lines(change: Change, path: str) -> set[str]:
    old, new = change.texts(path)
    return set(old.splitlines()) ^ set(new.splitlines())


def _reaches_out(line: str) -> bool:
    return bool(re.search(_REACHES_OUT, line)) or not re.match(_ONLY_DECLARES, line)


def _serves_others(change: Change, path: str) -> bool:
    """Another test file may take a helper from it."""
    if path.endswith(".go"):
        return False  # Its whole package runs with it.
    module, _ = os.path.splitext(os.path.basename(path))
    mention = re.compile(rf"(?<!def )\b{re.escape(module)}\b")
    others = [each for each in change.new.test_files if each != path and file_roles.is_code(each)]
    return any(mention.search(change.new.text_of(other)) for other in others)
