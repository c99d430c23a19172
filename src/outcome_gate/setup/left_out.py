"""The tests that lie in a gated part, and that its command does not run."""

from __future__ import annotations

import os
import re
from functools import partial

from outcome_gate.kinds.tests.runners import TEST_FILES
from outcome_gate.kinds.tests.runners.base import Project, holds
from outcome_gate.kinds.tests.source import declared
from outcome_gate.kinds.tests.source.versions import Version
from outcome_gate.setup.first import First


def folders(project: Project, written: list[First], parts: list[str]) -> list[str]:
    """`parts` are the folders of all the project's suites."""
    ran = {file for first in written for file in _files_that_ran(project, first)}
    languages = set(map(declared.language, ran))
    gated = {first.suite.folder for first in written}

    def is_left_out(path: str) -> bool:
        own_part = max((part for part in parts if holds(part, path)), key=len, default=None)
        is_like_others = own_part in gated and declared.language(path) in languages
        return is_like_others and bool(declared.tests_in(path, project.text("", path)))

    folders_that_ran = set(map(os.path.dirname, ran))
    named = filter(re.compile(TEST_FILES).search, project.files)
    elsewhere = [path for path in named if os.path.dirname(path) not in folders_that_ran]
    return sorted({os.path.dirname(path) or "." for path in elsewhere if is_left_out(path)})


def _files_that_ran(project: Project, first: First) -> list[str]:
    report, folder = first.tests.report, first.suite.folder
    if not report:
        return []
    files = project.files_in(folder)
    test_files = list(filter(re.compile(TEST_FILES).search, files))
    version = Version(partial(project.text, folder), files, test_files)
    tests = [*report.passed, *report.failed, *report.skipped, *report.files_without_tests]
    return [os.path.join(folder, file) for file in set(map(version.file_of, tests)) if file]
