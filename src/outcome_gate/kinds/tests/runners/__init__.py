"""The test runners. Each is one module with the names of `base.Runner`, and one entry here."""

from __future__ import annotations

from outcome_gate.kinds.tests.runners import (
    cargo,
    ctest,
    django,
    go,
    jest,
    mocha,
    node,
    playwright,
    pytest,
    reports,
    unittest,
    vitest,
)
from outcome_gate.kinds.tests.runners.base import Runner

# In the order in which `init` tries them, and in which a command is matched.
RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "django": django,
    "unittest": unittest,
    "playwright": playwright,
    "vitest": vitest,
    "jest": jest,
    "mocha": mocha,
    "node": node,
    "go": go,
    "cargo": cargo,
    "ctest": ctest,
    "reports": reports,
}
# A project may mix runners in one command, so every runner's files count.
TEST_FILES = "|".join(runner.TEST_FILES for runner in RUNNERS.values())


def for_command(command: str, folder: str, has_reports: bool) -> Runner:
    """A command that names none, such as `make test`, may well reach pytest."""
    if has_reports or reports.PLACEHOLDER in command:
        return pytest if pytest.end_in(command, folder) else reports
    known = (each for each in RUNNERS.values() if each.end_in(command, folder) is not None)
    return next(known, pytest)
