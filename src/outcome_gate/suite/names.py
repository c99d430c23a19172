"""Names of tests and of their files. Pure."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Rust keeps tests beside the code, so each of its files counts.
TEST_FILE = (
    r"(?i:(^|[/_.-])(tests?|specs?|testing|e2e)([/_.-]|$))|(Tests?|IT|Spec)\.\w+$|\.rs$"
    r"|(^|/)(\.gitignore|conftest\.py|noxfile\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|package\.json"
    r"|[^/]*\.(config|workspace)\.\w+|\.mocharc[^/]*|Makefile|justfile|Cargo\.toml|pom\.xml|build\.gradle[^/]*)$"
)


def shapes_suite(path: str, command: str) -> bool:
    """Whether a change to this file may change which tests there are."""
    return path in command or (bool(re.search(TEST_FILE, path)) and not path.endswith(".pyc"))


def dotted(name: str) -> str:
    """One spelling for `tests/test_a.py::TestX::test_y[1]`, as people write it, and the report's own."""
    base, bracket, rest = name.partition("[")
    return re.sub(r"\.py(::|$)|::|/| > ", ".", base).strip(".") + bracket + rest


class Index:
    """Finds a test by its whole name, else by the end of it, its file or class, or a pattern with `*`."""

    def __init__(self, tests: Iterable[str]) -> None:
        self.tests = tests
        self.spelled: dict[str, list[str]] = {}

    def matching(self, wanted: str) -> list[str]:
        for test in () if self.spelled else self.tests:
            self.spelled.setdefault(f".{dotted(test)}", []).append(test)
        if (name := f".{dotted(wanted)}") in self.spelled:
            return self.spelled[name]
        rule = re.compile(".*".join(map(re.escape, name.split("*"))) + r"($|[.\[])", re.DOTALL)
        return [test for spelled, tests in self.spelled.items() if rule.search(spelled) for test in tests]
