"""Makes a check's Python import the tree under test where it would import another checkout.

An editable install names the checkout in which it was made. Putting the tree itself on PYTHONPATH
would let a project's `types.py` stand in for the standard library's, so this changes only the
places that Python would search anyway. It runs in the user's Python, which may be as old as 3.8.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

_INSTALLED = os.environ.get("OUTCOME_GATE_INSTALLED_TREE", "")
_TESTED = os.environ.get("OUTCOME_GATE_TESTED_TREE", "")


def _inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(os.path.realpath(folder) + os.sep)


def _twin(path: str) -> str:
    real = os.path.realpath(path)
    is_dependency = "site-packages" in real or _inside(real, sys.base_prefix + "/lib")
    is_tested = _inside(real, _TESTED)
    if is_dependency or is_tested or not _inside(real, _INSTALLED):
        return path
    twin = _TESTED + real[len(_INSTALLED) :]
    return twin if os.path.exists(twin) else path


class _EditableFinder:
    """Some editable installs add a finder of their own, and no folder to search."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        for finder in sys.meta_path:
            is_editable = "editable" in getattr(finder, "__module__", "")
            if not is_editable:
                continue
            spec = finder.find_spec(name, path, target)
            if spec and spec.origin and _twin(spec.origin) != spec.origin:
                return importlib.util.spec_from_file_location(name, _twin(spec.origin))
        return None


def _redirect() -> None:
    sys.path[:] = map(_twin, sys.path)
    after_the_standard = sys.meta_path.index(importlib.machinery.PathFinder) + 1
    sys.meta_path.insert(after_the_standard, _EditableFinder())


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.realpath(os.path.dirname(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if _INSTALLED and _TESTED:
    _redirect()
_run_the_hidden_sitecustomize()
