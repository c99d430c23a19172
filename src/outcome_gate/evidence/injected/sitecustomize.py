"""Makes a check's Python import the tree under test where it would import another checkout.

An editable install names the checkout in which it was made. Putting the tree itself on PYTHONPATH
would let a project's `types.py` stand in for the standard library's, so this changes only the
places that Python would search anyway. Code that it cannot replace, it notes for the gate.
It runs in the user's Python, which may be as old as 3.8.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from types import ModuleType

_MOVES: dict[str, str] = json.loads(os.environ.get("OUTCOME_GATE_MOVES", "{}"))
_NOTES = os.environ.get("OUTCOME_GATE_NOTES", "")
_DEPENDENCY_FOLDERS = {"site-packages", "dist-packages", "node_modules"}
_ENVIRONMENTS = {os.path.realpath(f"{prefix}/lib") for prefix in (sys.prefix, sys.base_prefix)}
_TRACKED = 'git -C "$0" --literal-pathspecs ls-files --error-unmatch -- "$1" >/dev/null 2>&1'


def _note(line: str) -> None:
    with suppress(OSError), open(_NOTES, "ab") as stream:
        stream.write(os.fsencode(line) + b"\n")


def _inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _checkout_of(real: str) -> str:
    return max((top for top in _MOVES if _inside(real, top)), key=len, default="")


def _moved(real: str) -> str:
    top = _checkout_of(real)
    return _MOVES[top] + real[len(top) :] if top else real


def _is_dependency(real: str) -> bool:
    steps = real[len(_checkout_of(real)) :].split(os.sep)
    is_installed = any(_inside(real, folder) for folder in _ENVIRONMENTS)
    return is_installed or not _DEPENDENCY_FOLDERS.isdisjoint(steps)


def _is_foreign(path: str) -> bool:
    real = os.path.realpath(path)
    if _moved(real) == real or _is_dependency(real):
        return False
    is_linked_from_here = os.path.realpath(_moved(real)) == real
    return not is_linked_from_here


@lru_cache
def _is_tracked(real: str) -> bool:
    arguments = ["sh", "-c", _TRACKED, _checkout_of(real), real]
    return os.spawnv(os.P_WAIT, "/bin/sh", arguments) == 0


def _twin(path: str) -> str:
    """What the tested tree has deleted stays deleted. What git never had, it has no twin of."""
    if not _is_foreign(path):
        return path
    real = os.path.realpath(path)
    twin = _moved(_moved(real))  # A worktree is itself moved when a copy of it is run.
    return twin if os.path.exists(twin) or _is_tracked(real) else path


def _finder_of_twin(entry: str) -> importlib.machinery.FileFinder:
    """For a folder that is searched later: a namespace package's, or one added to `sys.path`."""
    twin = _twin(entry)
    if twin == entry or os.path.isfile(twin):
        raise ImportError(entry)
    machinery = importlib.machinery
    return machinery.FileFinder(
        twin,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


class _TwinFinder:
    """Some editable installs add a finder of their own or links, and no folder to search."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        for finder in later_finders:
            if not hasattr(finder, "find_spec"):
                return None
            if spec := finder.find_spec(name, path, target):
                return _spec_of_twin(spec)
        return None


def _spec_of_twin(spec: importlib.machinery.ModuleSpec) -> importlib.machinery.ModuleSpec | None:
    if not spec.has_location or not spec.origin or not _is_foreign(spec.origin):
        return spec
    twin = _twin(spec.origin)
    if twin == spec.origin:
        _note(os.path.realpath(twin))
        return spec
    stem = os.path.dirname(twin) if twin.endswith("/__init__.py") else os.path.splitext(twin)[0]
    # The work may have turned a module into a package, or the other way round.
    for file in (twin, f"{stem}/__init__.py", f"{stem}.py"):
        if os.path.isfile(file):
            return importlib.util.spec_from_file_location(spec.name, file)
    raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)


def _note_start() -> None:
    _note("python")
    script = sys.argv[0]
    is_console_script = _inside(os.path.realpath(script), os.path.realpath(f"{sys.prefix}/bin"))
    if script.endswith(".py") and not is_console_script and _is_foreign(script):
        _note(os.path.realpath(script))
    with suppress(OSError):  # The working folder may be gone.
        if _is_foreign(os.getcwd()):
            _note(os.getcwd())


def _redirect() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry if entry == here else _twin(entry) for entry in sys.path]
    sys.path_hooks.insert(0, _finder_of_twin)
    sys.path_importer_cache.clear()
    sys.meta_path.insert(0, _TwinFinder())


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.realpath(os.path.dirname(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    is_this_file = spec and spec.origin and spec.origin.endswith("/injected/sitecustomize.py")
    if spec and spec.loader and not is_this_file:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if _MOVES:
    _note_start()
    _redirect()
_run_the_hidden_sitecustomize()
