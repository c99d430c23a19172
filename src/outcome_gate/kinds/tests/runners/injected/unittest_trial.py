"""Runs inside the user's unittest, for a run that is no verdict: a second try, or a comparison."""

from __future__ import annotations

import sys
import unittest
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader

from . import lenient, unittest_cases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType
    from typing import Any


class Trial:
    def __init__(self, request: dict[str, Any], cases: unittest_cases.Cases) -> None:
        self._cases = cases
        self._files = request["files"]
        self._tests = set(request["tests"])
        self._other_versions = request["other_versions"]
        self._load_errors: dict[str, list[str]] = {}
        if self._other_versions is not None:
            sys.meta_path.insert(0, self)

    def narrow(self, suite: Any) -> None:
        """In place, since a suite of the project's own class may set its tests up."""
        kept = []
        for member in suite:
            is_suite = isinstance(member, unittest.BaseTestSuite)
            if is_suite:
                self.narrow(member)
            if is_suite or self._is_wanted(member):
                kept.append(member)
        suite._tests = kept

    def settle(self, result: Any, had_tests: bool) -> None:
        """A comparison must reach every session. A second try must not go on to a later command."""
        if not had_tests:
            result.testsRun += 1  # From Python 3.12, a run of no tests fails.
        elif self._tests:
            result.errors.append((unittest.TestCase(), "This was only a second try."))

    def load_errors(self, test: Any) -> list[str]:
        paths = sorted(self._cases.paths_of(test))
        return [error for path in paths for error in self._load_errors.get(path, [])]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Has the files concerned load leniently."""
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and isinstance(spec.loader, SourceFileLoader):
            own = self._cases.path_from_root(spec.loader.path)
            if own in self._other_versions or own in (self._files or []):
                vars(spec.loader)["exec_module"] = partial(self._load, spec.loader.exec_module, own)
        return spec

    def _load(self, execute: Callable[[ModuleType], None], path: str, module: ModuleType) -> None:
        try:
            execute(module)
        except unittest.SkipTest:
            raise
        except Exception:
            other_version = self._other_versions.get(path, "")
            self._load_errors[path] = lenient.load(module, str(module.__file__), other_version)

    def _is_wanted(self, test: Any) -> bool:
        if self._tests:
            return self._cases.id_of(test) in self._tests
        paths = self._cases.paths_of(test)
        # A package that does not load hides every file in it.
        may_hide_them = any(path.endswith("__init__.py") for path in paths)
        is_unplaced = not paths or (may_hide_them and unittest_cases.is_whole_file(test))
        return self._files is None or is_unplaced or not paths.isdisjoint(self._files)
