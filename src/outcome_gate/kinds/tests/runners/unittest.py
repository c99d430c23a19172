"""unittest, for a project that has no pytest."""

from __future__ import annotations

import os
import shlex

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.runners import django, python, recorder
from outcome_gate.kinds.tests.runners.base import Project, Suite, end_of

TEST_FILES = python.TEST_MODULE
SETTINGS = r"(^|/)(pyproject\.toml|setup\.cfg|tox\.ini|\.coveragerc)$"
_CALL = r"(?<!\S)-\w*m\s*unittest\b"

prepare = recorder.prepare
read = recorder.read


def find(project: Project) -> list[Suite]:
    suites = []
    for folder in python.parts(project):
        modules = python.unittest_modules(project, folder)
        if not modules or django.is_project(project, folder):
            continue
        calls = _discoveries(os.path.join(project.root, folder), modules)
        prefix = "PYTHONPATH=src " if _is_uninstalled(project, folder) else ""
        commands = [
            " && ".join(f"{prefix}{interpreter} -m {call}" for call in calls)
            for interpreter in python.interpreters(project, folder)
        ]
        suites.append(Suite(folder, python.STACK, commands, names=python.names(project, folder)))
    return suites


def end_in(command: str, folder: str) -> int | None:
    return end_of(_CALL, command)


def rerun(test: str, folder: str) -> str | None:
    """Outside a package, a module finds its neighbours only if discovery starts beside it."""
    if not python.has_label(test, folder):
        return None
    file, _, inner = names.runnable(test, folder).partition("::")
    start = python.discovery_start(folder, file)
    if not start:
        return names.dotted(test)
    selection = ["-k", names.dotted(test)[len(start) + 1 :]] if inner else []
    return shlex.join(["discover", "-s", start, "-p", os.path.basename(file), *selection])


def _discoveries(folder: str, modules: list[str]) -> list[str]:
    """Discovery enters only packages, and says nothing of the folders that it leaves out."""
    by_start: dict[str, list[str]] = {}
    for module in modules:
        start = python.discovery_start(folder, module)
        by_start.setdefault(start, []).append(module)
    calls = []
    for start, found in sorted(by_start.items()):
        options = [*(["-s", start] if start else []), *python.pattern_option(found)]
        calls.append(shlex.join(["unittest", "discover", *options]) if options else "unittest")
    return calls


def _is_uninstalled(project: Project, folder: str) -> bool:
    """Whether its code lies in `src`, and it has no environment to be installed in."""
    has_code_there = any(
        path.endswith(".py") for path in project.files_in(f"{folder}/src".strip("/"))
    )
    is_package = project.has(folder, "src/__init__.py")
    return has_code_there and not is_package and not python.has_environment(project, folder)
