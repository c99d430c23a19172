"""What Python's runners share: which folders are projects, and how each starts its Python."""

from __future__ import annotations

import os
import re

from outcome_gate.kinds.tests.runners.base import Project

STACK = "python"
TEST_MODULE = r"(^|/)(test_[^/]*|[^/]*_tests?|tests?)\.py$"
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py")
_REQUIREMENTS = ("requirements.txt", "Pipfile")
_MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
_NAME = r"""(?m)^\s*name\s*=\s*["']?([\w.-]+)"""


def parts(project: Project) -> dict[str, list[str]]:
    """Each folder that is a project, with the test modules that are nearest to it."""
    folders = project.folders_with(*_MANIFESTS, *_REQUIREMENTS)
    projects = [folder for folder in folders if not _holds_only_tests(folder)]
    found: dict[str, list[str]] = {}
    for path in sorted(filter(re.compile(TEST_MODULE).search, project.files)):
        around = (folder for folder in reversed(projects) if _is_in(path, folder))
        folder = next(around, None)
        if folder is None:
            folder = _without_manifest(project, path)
        found.setdefault(folder, []).append(os.path.relpath(path, folder or "."))
    return found


def inner_parts(project: Project, folder: str) -> list[str]:
    """By their paths from it. Each has a suite of its own."""
    inner = [other for other in parts(project) if other != folder and _is_in(other, folder)]
    return [os.path.relpath(other, folder or ".") for other in inner]


def commands(project: Project, folder: str, arguments: str) -> list[str]:
    """The ways to run Python there. A `.venv` in the folder, or at the root, is on PATH."""
    managed = [
        f"{manager} run python {arguments}"
        for lock, manager in _MANAGERS.items()
        if project.has(folder, lock) or project.has("", lock)
    ]
    return [*managed, f"python3 {arguments}"]


def names(project: Project, folder: str) -> tuple[str, ...]:
    settings = project.text(folder, "pyproject.toml") + project.text(folder, "setup.cfg")
    return tuple(re.findall(_NAME, settings)[:1])


def _without_manifest(project: Project, test: str) -> str:
    """The root, unless all the Python lies in one folder, which has its own `tests`."""
    top, _, rest = test.partition("/")
    is_all_there = all(_is_in(path, top) for path in project.files if path.endswith(".py"))
    is_package = project.has(top, "__init__.py")
    has_own_tests = bool(re.match(r"tests?/", rest))
    return top if is_all_there and has_own_tests and not is_package else ""


def _holds_only_tests(folder: str) -> bool:
    return os.path.basename(folder) in ("test", "tests", "testing")


def _is_in(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))
