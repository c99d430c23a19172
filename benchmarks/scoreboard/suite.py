"""Runs a clone's suite without the gate."""

import json
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scoreboard.clone import Clone


class Failure(NamedTuple):
    test: str
    file: str
    function: str
    line: int
    row: int | None  # Of its parameters.
    actual: str | None


class Call(NamedTuple):
    """From a test into other code. Values are given by `repr`."""

    file: str
    function: str
    arguments: dict[str, str]
    returned: str


class SuiteRun(NamedTuple):
    finished: bool  # It was collected and run to the end, and only tests failed.
    failed: frozenset[str] = frozenset()
    failures: Sequence[Failure] = ()
    calls: Sequence[Call] = ()
    seconds: float = 0

    def is_green(self, known_failures: frozenset[str]) -> bool:
        return self.finished and self.failed == known_failures


def run(clone: Clone, traced: Sequence[str] = ()) -> SuiteRun:
    """With `traced`, only those tests run, and their calls are noted."""
    plugins, notes_file = clone.folder / ".plugins", clone.folder / ".notes.json"
    if not plugins.exists():
        shutil.copytree(Path(__file__).parent, plugins / "scoreboard")
    notes_file.unlink(missing_ok=True)
    _drop_stale_bytecode(clone)
    began = time.monotonic()
    try:
        done = clone.run(
            [clone.python, "-m", "pytest", "-q", "--tb=no", "-p", "scoreboard.probe", *traced],
            seconds=clone.suite_timeout,
            PYTHONPATH=str(plugins),
            REPLAY_NOTES=str(notes_file),
            REPLAY_TRACE="yes" if traced else "",
        )
        notes = json.loads(notes_file.read_text())
    except (subprocess.TimeoutExpired, FileNotFoundError):
        return SuiteRun(finished=False)
    expected_status = 1 if notes["failed"] else 0
    return SuiteRun(
        finished=done.returncode == expected_status and notes["passed"] > 0,
        failed=frozenset(notes["failed"]),
        failures=[Failure(**each) for each in notes["failures"]],
        calls=[Call(**each) for each in notes["calls"]],
        seconds=time.monotonic() - began,
    )


def _drop_stale_bytecode(clone: Clone) -> None:
    """Python itself compares only whole seconds and sizes."""
    for name in clone.python_files():
        source = clone.root / name
        for compiled in source.parent.glob(f"__pycache__/{source.stem}.*.pyc"):
            if compiled.stat().st_mtime_ns <= source.stat().st_mtime_ns:
                compiled.unlink()
