"""mocha."""

from __future__ import annotations

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.runners import npm, packages
from outcome_gate.kinds.tests.runners.base import Project, Suite

TEST_FILES = npm.TEST_FILES
SETTINGS = r"(^|/)(\.mocharc[^/]*|mocha\.opts)$"
prepare = npm.prepare
read = npm.read


def find(project: Project) -> list[Suite]:
    return packages.suites_of("mocha", "mocha", project)


def end_in(command: str, folder: str) -> int | None:
    return npm.end_in("mocha", command, folder)


def rerun(test: str, folder: str) -> str | None:
    return npm.file_and_title(test, "-g", names.titles(test))
