"""Names of tests. The pytest plugin takes this into the user's Python, so it stands alone."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable

_JOINT = r"[. \[/]"


def dotted(name: str) -> str:
    """One spelling for `tests/test_a.py::TestX::test_y[1]` and for the report's own name of it."""
    base, bracket, rest = name.partition("[")
    return re.sub(r"\.py(::|$)|::|/| > ", ".", base).strip(".") + bracket + rest


def runnable(test: str, root: str, old_files: Container[str] = ()) -> str:
    """The name as pytest takes it, where its file is there or once was."""
    group, _, name = test.partition("::")
    if group.endswith(".py"):
        return test
    parts = group.split(".")
    for length in range(len(parts), 0, -1):
        file = "/".join(parts[:length]) + ".py"
        if file in old_files or os.path.isfile(f"{root}/{file}"):
            classes = parts[length:]
            return "::".join(filter(None, [file, *classes, name]))
    return test


def is_case(test: str) -> bool:
    """Whether it is one set of parameters of a function, as in `test_y[1]`."""
    return bool(re.match(r"[^\s\[]*::\w+\[", test)) and test.endswith("]")


def is_doctest(test: str) -> bool:
    """It is named after what it documents, as in `pkg.mod::pkg.mod.func`."""
    _, _, name = test.rpartition("::")
    return "." in name and " " not in name


def parameters(test: str) -> str:
    return test[test.index("[") + 1 : -1] if is_case(test) else ""


def by_function(tests: Iterable[str]) -> dict[str, list[str]]:
    cases: dict[str, list[str]] = {}
    for test in tests:
        cases.setdefault(function_of(test), []).append(test)
    return cases


def titles(test: str) -> list[str]:
    """What the test's file calls it: the titles of any groups around it, then its own."""
    _, _, name = function_of(test).rpartition("::")
    return name.split(" > ")


def family(test: str) -> str:
    """Its file or class, if the report names one."""
    group, _, _ = function_of(test).rpartition("::")
    return group


def matcher(wanted: list[str]) -> Callable[[str], bool]:
    """Tells whether any of these names means a test."""
    rule = re.compile(any_of(wanted), re.DOTALL)
    return lambda test: bool(wanted and rule.search(f".{dotted(test)}"))


def any_of(wanted: list[str]) -> str:
    """A regular expression, which JavaScript reads too, for a dot and a test's dotted name."""
    return "|".join(map(_pattern, wanted))


class Index:
    """Finds a test by its whole name, else by its end, its file or class, or a pattern with `*`."""

    def __init__(self, tests: Iterable[str]) -> None:
        self._tests = tests
        self._spelled: dict[str, list[str]] = {}

    def matching(self, wanted: str) -> list[str]:
        if not self._spelled:
            for test in self._tests:
                self._spelled.setdefault(f".{dotted(test)}", []).append(test)
        if exact := self._spelled.get(f".{dotted(wanted)}"):
            return exact
        rule = re.compile(_pattern(wanted), re.DOTALL)
        found = []
        for spelling, tests in self._spelled.items():
            if rule.search(spelling):
                found += tests
        return found


def _pattern(wanted: str) -> str:
    pieces = f".{dotted(wanted)}".split("*")
    return ".*".join(map(_spelled_any_way, pieces)).replace(_JOINT, r"\.", 1) + r"(?:$|[.\[\]])"


def _spelled_any_way(piece: str) -> str:
    """jest joins titles with spaces, and Go puts a slash before a case."""
    return _JOINT.join(map(re.escape, re.split(r"[. ]", piece)))


def function_of(test: str) -> str:
    return test[: test.index("[")] if is_case(test) else test
