"""Names of tests and of their files. Pure."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Rust keeps tests beside the code, so each of its files counts.
TEST_FILE = (
    r"(?i:(^|[/_.-])(tests?|specs?|testing|e2e)([/_.-]|$))|(Tests?|IT|Spec)\.\w+$|\.rs$"
    r"|(^|/)(conftest\.py|noxfile\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|package\.json"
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
    """Finds tests by the end of their name, by their file or class, or by a pattern with `*`."""

    def __init__(self, tests: Iterable[str]) -> None:
        self.tests = list(tests)
        self.spelled: list[str] = []

    def matching(self, wanted: str) -> list[str]:
        self.spelled = self.spelled or [f".{dotted(test)}" for test in self.tests]
        pieces = f".{dotted(wanted)}".split("*")
        rule = re.compile(".*".join(map(re.escape, pieces)) + r"($|[.\[])", re.DOTALL)
        longest = max(pieces, key=len)
        pairs = zip(self.tests, self.spelled, strict=True)
        return [test for test, spelled in pairs if longest in spelled and rule.search(spelled)]
