"""Playwright's test runner."""

from __future__ import annotations

import re

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.runners import npm, packages
from outcome_gate.kinds.tests.runners.base import Project, Suite

TEST_FILES = rf"{npm.TEST_FILES}|-snapshots/"
SETTINGS = r"(^|/)playwright\.config\.\w+$"
_STACK = "playwright"
_OWN_SETTINGS = r"playwright\.config\.\w+$"
_FOR_PEOPLE = r"--(ui|headed|debug|update-snapshots|list)\b"
prepare = npm.prepare
read = npm.read


def find(project: Project) -> list[Suite]:
    suites = []
    for package in packages.every(project):
        scripts = [name for name in package.scripts if _runs_it(package, name)]
        files = project.files_in(package.folder)
        if scripts:
            plainest = min(scripts, key=lambda name: (name != "test", len(package.scripts[name])))
            suites.append(package.suite(_STACK, package.commands(plainest)))
        elif any(re.match(_OWN_SETTINGS, file) for file in files):
            suites.append(package.suite(_STACK, package.executing("playwright test")))
    # The package's other part runs its builds.
    return [suite._replace(builds=()) for suite in suites]


def end_in(command: str, folder: str) -> int | None:
    return npm.end_in("playwright", command, folder)


def rerun(test: str, folder: str) -> str | None:
    return npm.file_and_title(test, "-g", names.titles(test)[-1:])


def _runs_it(package: packages.Package, script: str) -> bool:
    is_for_tests = bool(re.search(r"test|e2e|playwright", script))
    is_for_people = bool(re.search(_FOR_PEOPLE, package.scripts[script]))
    return is_for_tests and not is_for_people and package.runner_of(script) == "playwright"
