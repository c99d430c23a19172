"""vitest."""

from __future__ import annotations

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.runners import npm, packages
from outcome_gate.kinds.tests.runners.base import Project, Suite

TEST_FILES = npm.TEST_FILES
SETTINGS = r"(^|/)(vite|vitest)\.(config|workspace)\.[\w.]+$"
prepare = npm.prepare
read = npm.read


def find(project: Project) -> list[Suite]:
    return packages.suites_of("vitest", "vitest run", project)


def end_in(command: str, folder: str) -> int | None:
    return npm.end_in("vitest", command, folder)


def rerun(test: str, folder: str) -> str | None:
    return npm.file_and_title(test, "-t", names.titles(test))
