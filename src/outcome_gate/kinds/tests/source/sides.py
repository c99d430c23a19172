"""Tells "the tests", with their helpers, data and runner settings, from the code that they test."""

from __future__ import annotations

import re
from functools import cached_property

from outcome_gate.kinds.tests.runners import RUNNERS, TEST_FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_SETTINGS = "|".join(runner.SETTINGS for runner in RUNNERS.values())
_SUPPORT = (
    r"(^|/)(tests|test_?data|test_?utils|fixtures?|goldens?|snapshots|expected|baselines)/|^test/"
    r"|\.(golden|expected|approved)(\.\w+)?$"
)
# A project's code may have a folder of such a name too.
_PERHAPS_OF_TESTS = r"(?i)(^|/)(test|tests?[_-]\w+|\w+[_-]tests?|specs?|testing|e2e)/"


class Sides:
    def __init__(self, paths: Collection[str], command: str) -> None:
        """`paths` are all that the project has, or had at the start."""
        self._paths = paths
        self._command_words = {
            word.removeprefix("./") for word in re.split(r"[\s=;&|'\"]+", command)
        }

    def is_of_tests(self, path: str) -> bool:
        if path.endswith(".pyc"):
            return False
        if path in self._command_words or is_settings(path):
            return True
        if re.search(TEST_FILES, path) or re.search(_SUPPORT, path):
            return True
        return _outermost_candidate(path) in self._folders_with_tests

    @cached_property
    def _folders_with_tests(self) -> set[str]:
        named = filter(re.compile(TEST_FILES).search, self._paths)
        return set(filter(None, map(_outermost_candidate, named)))


def is_settings(path: str) -> bool:
    return bool(re.search(_SETTINGS, path))


def steers_runner(path: str) -> bool:
    """Whether pytest obeys it merely for being there."""
    return bool(re.search(r"(^|/)(conftest\.py|\.?pytest\.(ini|toml))$", path))


def _outermost_candidate(path: str) -> str | None:
    found = re.search(_PERHAPS_OF_TESTS, path)
    return path[: found.end()] if found else None
