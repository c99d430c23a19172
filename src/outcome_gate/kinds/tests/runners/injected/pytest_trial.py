"""Runs inside the user's pytest, for a run that is no verdict: a second try, or a comparison.

It keeps the run to the files or tests concerned. A file that cannot be imported is loaded as far as
it goes, so that one missing name does not hide the results of all its tests.
"""

from __future__ import annotations

import os
import sys
import types

import pytest

from ... import names
from . import lenient

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any


def register(config: pytest.Config, args: list[str], request: dict[str, Any], report: str) -> None:
    plugins = config.pluginmanager
    options = [f"--junitxml={report}", "--tb=short", "--maxfail=0"]
    if plugins.hasplugin("pytest_cov"):
        options.append("--no-cov")
    if plugins.hasplugin("xdist") and (request["files"] is not None or request["tests"]):
        options.append("-n0")  # Its workers would not have this plugin.
    end_of_options = args.index("--") if "--" in args else len(args)
    args[end_of_options:end_of_options] = options
    plugins.register(_Trial(request))


class _Trial:
    def __init__(self, request: dict[str, Any]) -> None:
        self.files = request["files"]
        self.tests = set(map(names.dotted, request["tests"]))
        self.other_versions = request["other_versions"]
        self.load_errors: dict[str, list[str]] = {}

    def pytest_collectstart(self, collector: Any) -> None:
        file = str(collector.fspath)
        is_package = os.path.basename(file) == "__init__.py" or os.path.isdir(file)
        if not isinstance(collector, pytest.File) or is_package:
            return
        if self.files is not None and not _entry_for(file, self.files):
            vars(collector)["collect"] = list
        elif isinstance(collector, pytest.Module) and self.other_versions is not None:
            vars(collector)["_getobj"] = self._lenient(collector._getobj, file)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.tests:
            items[:] = [item for item in items if names.dotted(item.nodeid) in self.tests]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        errors = self.load_errors.get(str(item.fspath))
        if errors and report.failed and "NameError" in report.longreprtext:
            report.longrepr = "\n".join([report.longreprtext, *errors])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A comparison must reach every session. A second try must not go on to a later command."""
        session.exitstatus = 1 if self.tests else 0

    def _lenient(self, load: Callable[[], object], file: str) -> Callable[[], object]:
        def load_leniently() -> object:
            try:
                return load()
            except Exception:
                return self._load_by_statement(file)

        return load_leniently

    def _load_by_statement(self, file: str) -> types.ModuleType:
        module = _blank_module(file)
        other_version = self.other_versions.get(_entry_for(file, self.other_versions), "")
        self.load_errors[file] = lenient.load(module, file, other_version)
        return module


def _entry_for(file: str, paths: list[str]) -> str | None:
    return next((path for path in paths if file.endswith(f"/{path}")), None)


def _blank_module(file: str) -> types.ModuleType:
    folder, name = os.path.split(file)
    packages: list[str] = []
    while os.path.isfile(f"{folder}/__init__.py"):
        folder, package = os.path.split(folder)
        packages.insert(0, package)
    module = types.ModuleType(".".join([*packages, os.path.splitext(name)[0]]))
    module.__file__ = file
    module.__package__ = ".".join(packages)
    sys.modules[module.__name__] = module
    return module
