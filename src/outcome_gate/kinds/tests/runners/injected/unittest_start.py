"""The `sitecustomize` of a check that runs unittest, in a Python that may be as old as 3.8."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
import types

_FOLDER_VARIABLE = "OUTCOME_GATE_UNITTEST"
_PACKAGE = "outcome_gate_unittest"


def _start_recorder(folder: str) -> None:
    import json  # A program that a test starts is spared it.

    with open(os.path.join(folder, "request.json"), encoding="utf-8") as stream:
        request = json.load(stream)
    for package in (_PACKAGE, f"{_PACKAGE}.runners", f"{_PACKAGE}.runners.injected"):
        sys.modules[package] = types.ModuleType(package)
    for name, source in request["sources"].items():
        module = _module(f"{_PACKAGE}.{name}", source)
    module.install(request, _FOLDER_VARIABLE)


def _module(name: str, source: str) -> types.ModuleType:
    """It has no file, so that coverage.py does not count it as the project's."""
    module = sys.modules[name] = types.ModuleType(name)
    module.__package__ = name.rpartition(".")[0]
    exec(compile(source, f"<{name}>", "exec"), vars(module))
    return module


def _run_the_hidden_sitecustomize() -> None:
    """This folder leaves the path first, since that one may look for a hidden one in its turn."""
    position = sys.path.index(os.path.dirname(__file__))
    del sys.path[position]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", sys.path[position:])
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    try:
        _run_the_hidden_sitecustomize()
    finally:
        if _FOLDER_VARIABLE in os.environ:
            _start_recorder(os.environ[_FOLDER_VARIABLE])
