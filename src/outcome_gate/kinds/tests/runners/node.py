"""Node's own runner. A package whose runner is unknown is found here too, as the last."""

from __future__ import annotations

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.runners import npm, packages
from outcome_gate.kinds.tests.runners.base import Project, Suite

TEST_FILES = npm.TEST_FILES
SETTINGS = r"(^|/)(package\.json|karma\.conf\.\w+)$"
prepare = npm.prepare
read = npm.read


def find(project: Project) -> list[Suite]:
    own = packages.suites_of("node", "node --test", project)
    return own + packages.without_known_runner(project)


def end_in(command: str, folder: str) -> int | None:
    return npm.end_in("node", command, folder)


def rerun(test: str, folder: str) -> str | None:
    return npm.file_and_title(test, "--test-name-pattern", names.titles(test)[-1:])
