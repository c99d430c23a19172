"""What a runner's module offers, and the values that it works with."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from outcome_gate.kinds.tests.junit import Report
    from outcome_gate.rules.record import Json
    from outcome_gate.system.process import Finished


def holds(folder: str, path: str) -> bool:
    """Whether the path is that folder or lies in it. The root is the empty text."""
    return f"{path}/".startswith(os.path.join(folder, ""))


def outwards(folder: str) -> list[str]:
    """The folder, and each around it up to the root."""
    return [folder, *outwards(os.path.dirname(folder))] if folder else [""]


def table(value: object, *keys: str) -> Json:
    """The table under these keys of a manifest. It is empty where that has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def end_of(call: str, command: str) -> int | None:
    found = re.search(call, command)
    return found.end() if found else None


class Project:
    """A project's files, for `init` to find its suites in. Paths are from its root."""

    def __init__(self, root: str, files: Collection[str]) -> None:
        self.root = root
        self.files = files  # Without what git ignores, dependencies, examples and test data.

    def folders_with(self, *names: str) -> list[str]:
        """The outermost come first, and the root is the empty text."""
        folders = {os.path.dirname(path) for path in self.files if os.path.basename(path) in names}
        return sorted(folders, key=lambda folder: (len(Path(folder).parts), folder))

    def files_in(self, folder: str) -> list[str]:
        """At any depth, and by their paths from that folder."""
        prefix = os.path.join(folder, "")
        return [path.removeprefix(prefix) for path in self.files if path.startswith(prefix)]

    def has(self, folder: str, name: str) -> bool:
        """Also of what git ignores."""
        return Path(self.root, folder, name).exists()

    def text(self, folder: str, name: str) -> str:
        file = Path(self.root, folder, name)
        return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


class Suite(NamedTuple):
    """One that `init` has found."""

    folder: str
    # Of those with one folder and one stack, only the first that can start is gated.
    stack: str
    commands: list[str]  # As a person would type them there. The first that can start is used.
    kind: Literal["tests", "command"] = "tests"  # `command`: only its exit status can be had.
    reports: str | None = None
    names: tuple[str, ...] = ()  # By which other parts of the project may depend on this one.
    builds: tuple[str, ...] = ()  # The project's own commands that build it or check its types.


class Trial(NamedTuple):
    """A run that is no verdict: a second try at failing tests, or a comparison in a copy."""

    files: list[str] | None  # From the folder that the suite runs in. None: all.
    tests: list[str]  # Of those files, by their ids. With none, all.
    other_versions: dict[str, str] | None = None  # Unless None, files load leniently, with these.


@dataclass
class Launch:
    """One run of a suite. The runner may change `command` and `env`, and sets the last three."""

    command: str  # A shell's text. It reads a path that the gate supplies from a variable.
    env: dict[str, str]
    folder: str  # Where it runs, as the gate reads it,
    seen_at: str  # and as the runner sees it, which differs in a confined copy.
    scratch: str  # An empty folder that both can write to.
    is_copy: bool  # Nothing else may then be writable, and there is no network.
    began: float
    tolerated: list[str]  # Failures that must not stop it. In a copy, that is `*`.
    trial: Trial | None
    reports: list[str] = field(default_factory=list)  # The contract's globs.
    outputs: list[str] = field(default_factory=list)  # The paths that stand for `{junit}`.
    can_be_narrowed: bool = False  # Given a trial with `tests`, it runs no more than it must.
    excuses_in_status: bool = False  # Tolerated failures stay out of its exit status.


class Runner(Protocol):
    """A test's id is `FILE::GROUP > TITLE`, or `MODULE.CLASS::FUNCTION[CASE]` in Python.

    It is the same in every tree and on every run, and FILE is from the folder that the suite runs
    in. A file or a package that does not compile or load is one of the report's `unloaded_files`.
    """

    TEST_FILES: str  # A regular expression for the paths of its tests and their helpers.
    SETTINGS: str  # The same, for the files that configure it.

    def find(self, project: Project, /) -> list[Suite]:
        """The suites that it runs. A folder that another's command covers is no suite itself."""

    def end_in(self, command: str, folder: str, /) -> int | None:
        """Where its call ends in the command. None if the command does not run it."""

    def prepare(self, launch: Launch, /) -> None:
        """Have it report each test, and go on after a failure. Add nothing to the project."""

    def read(self, launch: Launch, finished: Finished, /) -> Report | None:
        """None if it reported nothing. Raises Unmet if what it reported cannot be read."""

    def rerun(self, test: str, folder: str, /) -> str | None:
        """The arguments that make it run this one test, unless the test's name will do."""
