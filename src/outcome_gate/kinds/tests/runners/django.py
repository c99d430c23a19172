"""django."""

from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners.base import Launch, Project, Suite
from outcome_gate.system.process import Finished

TEST_FILES = r"(?!)"
SETTINGS = r"(?!)"


def find(project: Project) -> list[Suite]:
    return []


def end_in(command: str, folder: str) -> int | None:
    return None


def prepare(launch: Launch) -> None:
    raise NotImplementedError


def read(launch: Launch, finished: Finished) -> Report | None:
    raise NotImplementedError


def rerun(test: str, folder: str) -> str | None:
    raise NotImplementedError
