"""Names of tests. Pure. The pytest plugin takes this into the user's Python."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def dotted(name: str) -> str:
    """One spelling for `tests/test_a.py::TestX::test_y[1]`, as people write it, and the report's."""
    base, bracket, rest = name.partition("[")
    return re.sub(r"\.py(::|$)|::|/| > ", ".", base).strip(".") + bracket + rest


def titles(test: str) -> list[str]:
    """What the test's file calls it: the titles of any groups around it, then its own."""
    base = test.partition("[")[0] if is_case(test) else test
    return base.rpartition("::")[2].split(" > ")


def is_case(test: str) -> bool:
    """Whether it is one set of parameters of a function, as in `test_y[1]`."""
    return bool(re.match(r"[^\s\[]*::\w+\[", test)) and test.endswith("]")


def family(test: str) -> str:
    """What a test with a made-up name is one of: its function, or else its file or class."""
    return test.partition("[")[0] if is_case(test) else test.rpartition("::")[0]


def matcher(wanted: list[str]) -> Callable[[str], bool]:
    """Tells whether any of these names means a test."""
    rule = re.compile("|".join(map(_pattern, wanted)), re.DOTALL)
    return lambda test: bool(wanted and rule.search(f".{dotted(test)}"))


def _pattern(wanted: str) -> str:
    pieces = f".{dotted(wanted)}".split("*")
    return ".*".join(map(re.escape, pieces)) + r"(?:$|[.\[])"


class Index:
    """Finds a test by its whole name, else by its end, its file or class, or a pattern with `*`."""

    def __init__(self, tests: Iterable[str]) -> None:
        self.tests = tests
        self.spelled: dict[str, list[str]] = {}

    def matching(self, wanted: str) -> list[str]:
        if not self.spelled:
            for test in self.tests:
                self.spelled.setdefault(f".{dotted(test)}", []).append(test)
        if exact := self.spelled.get(f".{dotted(wanted)}"):
            return exact
        rule = re.compile(_pattern(wanted), re.DOTALL)
        found = (tests for spelling, tests in self.spelled.items() if rule.search(spelling))
        return [test for tests in found for test in tests]
