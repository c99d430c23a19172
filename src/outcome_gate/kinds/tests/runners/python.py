"""What Python's runners share: which folders are projects, and how each starts its Python."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import tomllib
from fnmatch import fnmatch

from outcome_gate.kinds.tests import names as test_names
from outcome_gate.kinds.tests.runners.base import Project, holds, outwards, table

STACK = "python"
TEST_MODULE = r"(^|/)(test_[^/]*|[^/]*_tests?|tests?)\.py$"
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py")
_REQUIREMENTS = ("requirements.txt", "Pipfile")
_MANAGERS = {
    "uv.lock": "uv run --frozen",  # A check must not rewrite the lock file.
    "poetry.lock": "poetry run",
    "pdm.lock": "pdm run",
    "Pipfile.lock": "pipenv run",
}
# A class with a base may well be a TestCase.
_OF_UNITTEST = r"(?m)^\s*class \w+\((?!object\)|\))(?s:.*)\bdef test|TestCase\b|^def load_tests\b"
_PLAIN_TEST = r"(?m)^(async )?def test_(?!suite\b)|^class Test\w*(?<!Mixin)(\((object)?\))?:"
_NAME = r"""(?m)^\s*name\s*=\s*["']?([\w.-]+)"""


def parts(project: Project) -> dict[str, list[str]]:
    """Each folder that is a project, with the test modules that are nearest to it."""
    folders = project.folders_with(*_MANIFESTS, *_REQUIREMENTS)
    projects = [folder for folder in folders if not _holds_only_tests(folder)]
    found: dict[str, list[str]] = {}
    for path in sorted(filter(re.compile(TEST_MODULE).search, project.files)):
        around = (folder for folder in reversed(projects) if holds(folder, path))
        folder = next(around, None)
        if folder is None:
            folder = _without_manifest(project, path)
        found.setdefault(folder, []).append(os.path.relpath(path, folder or "."))
    return found


def inner_parts(project: Project, folder: str) -> list[str]:
    """By their paths from it. Each has a suite of its own."""
    inner = [other for other in parts(project) if other != folder and holds(folder, other)]
    return [os.path.relpath(other, folder or ".") for other in inner]


def commands(project: Project, folder: str, arguments: str) -> list[str]:
    return [f"{interpreter} {arguments}" for interpreter in interpreters(project, folder)]


def interpreters(project: Project, folder: str) -> list[str]:
    """The ways to run Python there. Another than the project's own would lack its packages."""
    managers = _managers(project, folder)
    managed = [f"{manager} python" for manager in managers]
    venv = _venv(project, folder)
    if not venv:
        return managed or ["python3"]
    is_on_path = os.path.dirname(venv) in (folder, "")  # The gate puts it there.
    by_path = shlex.quote(os.path.relpath(f"{venv}/bin/python", folder or "."))
    return [*managed, "python3" if is_on_path else by_path]


def has_environment(project: Project, folder: str) -> bool:
    return bool(_venv(project, folder) or _managers(project, folder))


def unittest_modules(project: Project, folder: str) -> list[str]:
    """Its test modules, unless one needs pytest: unittest would pass over those tests."""
    texts = {module: project.text(folder, module) for module in parts(project)[folder]}
    if any(map(_needs_pytest, texts.values())):
        return []
    return [module for module, text in texts.items() if re.search(_OF_UNITTEST, text)]


def has_label(test: str, folder: str) -> bool:
    """unittest takes no name for a doctest, and a file of code that did not load has no tests."""
    if "::" in test:
        return not test_names.is_doctest(test)
    return bool(re.search(TEST_MODULE, test_names.runnable(test, folder)))


def discovery_start(folder: str, module: str) -> str:
    """The nearest folder around the module that is no package, by its path from `folder`."""
    start = os.path.dirname(module)
    while start and os.path.isfile(os.path.join(folder, start, "__init__.py")):
        start = os.path.dirname(start)
    return start


def pattern_option(modules: list[str]) -> list[str]:
    are_usual = all(os.path.basename(module).startswith("test") for module in modules)
    return [] if are_usual else ["-p", "*test*.py"]


def names(project: Project, folder: str) -> tuple[str, ...]:
    settings = project.text(folder, "pyproject.toml") + project.text(folder, "setup.cfg")
    return tuple(re.findall(_NAME, settings)[:1])


def _needs_pytest(text: str) -> bool:
    has_plain_tests = re.search(_PLAIN_TEST, text) and not re.search(r"TestCase\b", text)
    return bool(has_plain_tests or re.search(r"(?m)^(import|from) pytest\b", text))


def _venv(project: Project, folder: str) -> str | None:
    places = (os.path.join(each, name) for each in outwards(folder) for name in (".venv", "venv"))
    return next((place for place in places if project.has(place, "pyvenv.cfg")), None)


def _managers(project: Project, folder: str) -> list[str]:
    """Those that are installed, and whose lock file is the folder's. Others would make one."""
    homes = (each for each in outwards(folder) if _is_managed_from(project, each))
    home = next(homes, folder)
    if _venv(project, folder) not in (None, _venv(project, home)):
        return []  # It has an environment of its own.
    locks = {lock for lock in _MANAGERS if project.has(home, lock)}
    if any(_is_uv_member(project, home, around) for around in outwards(home)[1:]):
        locks.add("uv.lock")
    managers = [manager for lock, manager in _MANAGERS.items() if lock in locks]
    return [manager for manager in managers if shutil.which(manager.split()[0])]


def _is_managed_from(project: Project, folder: str) -> bool:
    return project.has(folder, "pyproject.toml") or project.has(folder, "Pipfile")


def _is_uv_member(project: Project, folder: str, top: str) -> bool:
    try:
        settings = tomllib.loads(project.text(top, "pyproject.toml"))
    except tomllib.TOMLDecodeError:
        return False
    workspace = table(settings, "tool", "uv", "workspace")
    path = os.path.relpath(folder, top or ".")

    def is_among(key: str) -> bool:
        return any(fnmatch(path, os.path.normpath(each)) for each in workspace.get(key, []))

    return project.has(top, "uv.lock") and is_among("members") and not is_among("exclude")


def _without_manifest(project: Project, test: str) -> str:
    """The root, unless all the Python lies in one folder, which has its own `tests`."""
    top, _, rest = test.partition("/")
    is_all_there = all(holds(top, path) for path in project.files if path.endswith(".py"))
    is_package = project.has(top, "__init__.py")
    has_own_tests = bool(re.match(r"tests?/", rest))
    return top if is_all_there and has_own_tests and not is_package else ""


def _holds_only_tests(folder: str) -> bool:
    return os.path.basename(folder) in ("test", "tests", "testing")
