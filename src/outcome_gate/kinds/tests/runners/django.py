"""Django's own runner: `manage.py test`, or `django-admin test`."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.runners import python, recorder
from outcome_gate.kinds.tests.runners.base import Project, Suite, end_of

TEST_FILES = python.TEST_MODULE
SETTINGS = r"(^|/)manage\.py$"
_CALL = r"""(\bmanage\.py|\bdjango-admin(\.py)?|-m\s*django)["']?\s+test(?![\w-])"""
_SETTINGS_OF_AN_APP = ("tests/settings.py", "tests/test_settings.py", "test_settings.py")

prepare = recorder.prepare
read = recorder.read


def find(project: Project) -> list[Suite]:
    suites = []
    for folder in python.parts(project):
        call = _call(project, folder)
        modules = python.unittest_modules(project, folder)
        if not call or not modules:
            continue
        labels = _labels(project, folder, modules)
        arguments = shlex.join([*call, *labels, *python.pattern_option(modules)])
        commands = python.commands(project, folder, arguments)
        suites.append(Suite(folder, python.STACK, commands, names=python.names(project, folder)))
    return suites


def end_in(command: str, folder: str) -> int | None:
    return end_of(_CALL, command)


def rerun(test: str, folder: str) -> str | None:
    """A label starts at `manage.py`, which may lie below the folder that the command starts in."""
    if not python.has_label(test, folder):
        return None
    file, _, _ = names.runnable(test, folder).partition("::")
    homes = (each for each in Path(file).parents if Path(folder, each, "manage.py").is_file())
    depth = len(next(homes, Path()).parts)
    return names.dotted(test).split(".", depth)[-1]


def is_project(project: Project, folder: str) -> bool:
    return _call(project, folder) is not None


def _call(project: Project, folder: str) -> list[str] | None:
    """A reusable app has no `manage.py`, and keeps settings for its tests."""
    if "django" in project.text(folder, "manage.py").lower():
        return ["manage.py", "test"]
    for file in _SETTINGS_OF_AN_APP:
        if re.search(r"(?m)^INSTALLED_APPS\b", project.text(folder, file)):
            return ["-m", "django", "test", f"--settings={names.dotted(file)}"]
    return None


def _labels(project: Project, folder: str, modules: list[str]) -> list[str]:
    """Discovery enters only packages, and says nothing of the folders that it leaves out."""
    starts = {each: python.discovery_start(f"{project.root}/{folder}", each) for each in modules}
    missed = {module: start for module, start in starts.items() if start}
    if not missed:
        return []
    # From a folder of its own, a module loses the first parts of its name.
    short_names = {os.path.relpath(module, start) for module, start in missed.items()}
    texts = (project.text(folder, module) for module in missed)
    needs_full_name = any(re.search(r"(?m)^from \.", text) for text in texts)
    if needs_full_name or len(short_names) < len(missed):
        return [".", *map(names.dotted, missed)]
    return [".", *sorted(set(missed.values()))]
