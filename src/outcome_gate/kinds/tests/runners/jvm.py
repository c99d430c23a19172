"""What Maven's and Gradle's reports need, beyond being JUnit XML."""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections import Counter

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners.base import Launch

_ONLY_MAVENS_TESTS = r"(\./)?mvnw?( -[^\s;&|]+| clean)* test( -[^\s;&|]+)*"
_SIGNATURE = r"(?<=::)(\w+)(?:\([\w.,$ \[\]]*\)|\{[\w.,$ \[\]]*\})(?=\[\d+\]|$)"
_METHOD = r"(?P<owner>[\w.$]+)::(?P<name>\w+)"
_FRAME = r"at (?:\S*/)?{owner}[\w$]*\.[^(\n]+\((?P<file>\w+\.\w+):(?P<line>\d+)\)"
_PLACED_FAILURES = 50


def go_on_after_failures(launch: Launch) -> None:
    """A known failure would hide every module that depends on its own, and any compile error.

    Where the command does more than test, a failure must still keep it from that.
    """
    if launch.tolerated and re.fullmatch(_ONLY_MAVENS_TESTS, launch.command):
        launch.command += " -Dmaven.test.failure.ignore=true"
        launch.excuses_in_status = True


def fit_to_sources(report: Report, folder: str) -> None:
    """A test gets its method's plain name, and a failure's trace the path of its file."""
    report.passed = _by_plain_name(report.passed)
    report.failed = _by_plain_name(report.failed)
    report.skipped = _by_plain_name(report.skipped)
    report.messages = {_plain(test): text for test, text in report.messages.items()}
    report.traces = {_plain(test): text for test, text in report.traces.items()}
    paths: dict[str, str | None] = {}
    for test in list(report.traces)[:_PLACED_FAILURES]:
        owner, _, _ = names.family(test).partition("$")
        frame = re.search(_FRAME.format(owner=re.escape(owner)), report.traces[test])
        if not frame:
            continue
        if owner not in paths:
            paths[owner] = _source(owner, frame["file"], folder)
        if paths[owner]:
            report.traces[test] = f"{paths[owner]}:{frame['line']}: \n{report.traces[test]}"


def rerun(test: str, folder: str) -> str | None:
    method = re.fullmatch(_METHOD, names.function_of(test))
    if method and os.path.exists(f"{folder}/pom.xml"):
        return shlex.quote(f"-Dtest={method['owner']}#{method['name']}")
    if method and glob.glob("*.gradle*", root_dir=folder):
        return shlex.join(["--tests", f"{method['owner']}.{method['name']}"])
    return None


def _by_plain_name(tests: Counter[str]) -> Counter[str]:
    plain: Counter[str] = Counter()
    for test, count in tests.items():
        plain[_plain(test)] += count
    return plain


def _plain(test: str) -> str:
    return re.sub(_SIGNATURE, r"\1", test) if "(" in test or "{" in test else test


def _source(owner: str, file: str, folder: str) -> str | None:
    package = os.path.dirname(owner.replace(".", "/"))
    pattern = os.path.join("**/src/*/*", package, file)
    return next(glob.iglob(pattern, root_dir=folder, recursive=True), None)
