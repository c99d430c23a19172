"""The project's files at one time, to find a report's tests in."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.source import declared
from outcome_gate.kinds.tests.source.declared import Declared


class Version:
    def __init__(
        self, text_of: Callable[[str], str], files: Collection[str], test_files: Collection[str]
    ) -> None:
        self.text_of = cache(text_of)
        self.test_files = test_files
        self._files = files
        self._declared: dict[str, list[Declared]] = {}
        self._by_name: dict[str, dict[str, list[Declared]]] = {}
        self._named_files: dict[str, str | None] = {}

    def tests_in(self, paths: Iterable[str]) -> list[Declared]:
        return [test for path in paths for test in self._tests_in(path)]

    def find(self, test: str) -> Declared | None:
        """Its function, which a class may have inherited."""
        title = names.titles(test)[-1]
        candidates = self._with_title(title, self._named_file(test))
        exact = [each for each in candidates if each.owner.replace(" > ", " ") in _owners(test)]
        plain = [each for each in candidates if not each.owner]
        # Of two with one name, Python keeps the last.
        return next(reversed(exact or plain or candidates), None)

    def file_of(self, test: str) -> str | None:
        """`test` may also be the report's name for a file that did not load."""
        if file := self._named_file(test):
            return file
        found = self.find(test)
        return found.path if found else None

    def files_of(self, tests: Iterable[str]) -> set[str] | None:
        """None if one of them is in no known file."""
        files = set(map(self.file_of, tests))
        return None if None in files else set(filter(None, files))

    def _with_title(self, title: str, file: str | None) -> list[Declared]:
        if not file:
            return self._everywhere.get(title, [])
        if title in self._titled(file):
            return self._titled(file)[title]
        elsewhere = self._everywhere.get(title, [])
        return [each for each in elsewhere if each.owner and each.owner in self.text_of(file)]

    def _named_file(self, test: str) -> str | None:
        group, _, _ = test.partition("::")
        if group not in self._named_files:
            self._named_files[group] = next(filter(None, map(self._ending, _paths(group))), None)
        return self._named_files[group]

    def _ending(self, path: str) -> str | None:
        """The runner may name its files from a folder below the project's root."""
        alike = self._by_basename.get(os.path.basename(path), [])
        return min(
            (each for each in alike if f"/{each}".endswith(f"/{path}")), key=len, default=None
        )

    def _tests_in(self, path: str) -> list[Declared]:
        if path not in self._declared:
            text = self.text_of(path) if declared.language(path) else ""
            self._declared[path] = declared.tests_in(path, text)
        return self._declared[path]

    def _titled(self, path: str) -> dict[str, list[Declared]]:
        if path not in self._by_name:
            self._by_name[path] = _by_name(self._tests_in(path))
        return self._by_name[path]

    @cached_property
    def _everywhere(self) -> dict[str, list[Declared]]:
        return _by_name(self.tests_in(self.test_files))

    @cached_property
    def _by_basename(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._files:
            paths.setdefault(os.path.basename(path), []).append(path)
        return paths


def _owners(test: str) -> set[str]:
    """How the runners name what stands around a test: its class, or the titles of its groups."""
    family = names.family(test)
    innermost = names.dotted(family).rpartition(".")[-1]
    groups = names.titles(test)[:-1]
    # A Rust file does not name the modules that lead to it.
    inner_groups = (" ".join(groups[start:]) for start in range(len(groups)))
    return {innermost, family, *inner_groups} - {""}


def _paths(group: str) -> list[str]:
    """What it may stand for. pytest joins folders, the module and its classes with dots."""
    parts = group.split(".")
    modules = ["/".join(parts[:length]) + ".py" for length in range(len(parts), 0, -1)]
    outer_class, _, _ = "/".join(parts).partition("$")
    return [group, *modules, f"{outer_class}.java", f"{outer_class}.kt"]


def _by_name(tests: list[Declared]) -> dict[str, list[Declared]]:
    found: dict[str, list[Declared]] = {}
    for test in tests:
        found.setdefault(test.name, []).append(test)
    return found
