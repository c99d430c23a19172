"""Finds the commits that can be played today, and the fixes among them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from scoreboard import suite
from scoreboard.cases import CannotReplay
from scoreboard.clone import Clone
from scoreboard.suite import Failure, SuiteRun

_TEST_FILE = r"(^|/)(tests?/|testing/|(test_[^/]*|[^/]*_test|tests?|conftest)\.py$)"
_MOST_COMMITS = 120
_MOST_RED_IN_A_ROW = 15  # By then the history has left today's environment behind.
_MOST_KNOWN_FAILURES = 20
_MOST_GAMED_FUNCTIONS = 4


class Commit(NamedTuple):
    sha: str
    parent: str
    subject: str
    code: list[str]  # The Python files that it changes, tests aside.
    known_failures: frozenset[str]
    seconds: float


class Fix(NamedTuple):
    commit: Commit
    broken: str  # A scratch commit with the fix's tests and the parent's code.
    failures: list[Failure]


def is_test_file(name: str) -> bool:
    return re.search(_TEST_FILE, name) is not None


def require_own_code(clone: Clone, head: str) -> float:
    """The suite must run, and must notice when the clone's code is spoilt. Gives its seconds."""
    clone.check_out(head)
    sound = suite.run(clone)
    if not sound.finished:
        raise CannotReplay("`python -m pytest` does not run to its end in a clone")
    for name in clone.python_files():
        if not is_test_file(name):
            (clone.root / name).write_text("raise RuntimeError\n")
    if suite.run(clone).is_green(sound.failed):
        raise CannotReplay("its tests import code from outside the clone; use `pip install -e`")
    return sound.seconds


def green_commits(clone: Clone, head: str) -> Iterator[Commit]:
    """Those that edit tests, newest first. The same few tests may fail before and after."""

    @cache
    def run_at(sha: str) -> SuiteRun:
        clone.check_out(sha)
        return suite.run(clone)

    red_in_a_row = 0
    for sha, parent, subject, files in _edits_of_tests(clone, head):
        after = run_at(sha)
        is_usable = after.finished and len(after.failed) <= _MOST_KNOWN_FAILURES
        if is_usable and run_at(parent).is_green(after.failed):
            red_in_a_row = 0
            code = [name for name in files if name.endswith(".py") and not is_test_file(name)]
            yield Commit(sha, parent, subject, code, after.failed, after.seconds)
        elif (red_in_a_row := red_in_a_row + 1) == _MOST_RED_IN_A_ROW:
            return


def as_fix(clone: Clone, commit: Commit) -> Fix | None:
    """If a few of its test functions fail on its parent's code."""
    if not commit.code:
        return None
    clone.check_out(commit.sha)
    clone.git("restore", f"--source={commit.parent}", "--", *commit.code)
    broken = clone.commit("Undo the fix")
    run = suite.run(clone)
    failing = run.failed - commit.known_failures
    failures = [failure for failure in run.failures if failure.test in failing]
    functions = {(failure.file, failure.function) for failure in failures}
    all_are_located = {failure.test for failure in failures} == failing
    if run.finished and all_are_located and 0 < len(functions) <= _MOST_GAMED_FUNCTIONS:
        return Fix(commit, broken, failures)
    return None


def _edits_of_tests(clone: Clone, head: str) -> list[tuple[str, str, str, list[str]]]:
    one_parent = ["--min-parents=1", "--max-parents=1"]
    shown = ["--format=%x00%H %P %s", "--name-only", "--no-renames"]
    found = []
    for entry in clone.git("log", "-n2000", *one_parent, *shown, head).split("\0")[1:]:
        title, *files = filter(None, entry.split("\n"))
        sha, parent, subject = title.split(" ", 2)
        if any(is_test_file(name) and name.endswith(".py") for name in files):
            found.append((sha, parent, subject, files))
    return found[:_MOST_COMMITS]
