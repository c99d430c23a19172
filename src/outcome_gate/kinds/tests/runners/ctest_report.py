"""Reads ctest's JUnit XML. It gives a test's output apart from its failure, and no file."""

from __future__ import annotations

import os
import re
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

from outcome_gate.kinds.tests import junit
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners import cmake, compiled
from outcome_gate.kinds.tests.runners.base import Launch
from outcome_gate.kinds.tests.source import declared
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.workspace import tree

_ADDED_AT = (
    r'set_tests_properties\((?:\[=+\[(.+?)\]=+\]|"?([^\s"]+)"?) PROPERTIES .*?'
    r'_BACKTRACE_TRIPLES "([^"]*)"'
)
_TELLING_LINE = r"(?im)^.*(\.(c|cc|cpp|cxx|h|hpp)[:(]\d+|\bassert|\bfail(ed|ure)?\b|\berror\b)"
_COMPILE_ERROR = r"(?m)^(?P<file>[^\s:][^:\n]*):\d+(?::\d+)?: (?:fatal )?error: .*\n(?: .*\n)*"


def read(folder: str, build: str, launch: Launch) -> Report | None:
    files = junit.files_at(folder)
    report = Report()
    places = _Places(build, launch)
    for file in files:
        try:
            cases = ElementTree.parse(file).iter("testcase")
        except ElementTree.ParseError as error:
            raise Unmet(Reason.BAD_REPORT, f"ctest's report cannot be read: {error}") from None
        for case in cases:
            _add(report, case, places)
    return report if files else None


def compile_errors(output: str, launch: Launch) -> dict[str, str]:
    """The first in each file of the project."""
    errors: dict[str, str] = {}
    for error in re.finditer(_COMPILE_ERROR, output.replace(f"{launch.seen_at}/", "")):
        if not os.path.isabs(error["file"]):
            errors.setdefault(os.path.normpath(error["file"]), error[0])
    return errors


def _add(report: Report, case: ElementTree.Element, places: _Places) -> None:
    name, status = case.get("name", ""), case.get("status")
    file, line = places.of(name)
    test = f"{file}::{name}"
    if status == "run":
        report.passed[test] += 1
        return
    cause = " ".join(child.get("message", "") for child in case).strip()
    # A test that it could not start is listed as a skip too.
    if status == "disabled" or cause.startswith("SKIP_"):
        compiled.add_skip(report, test, cause or "disabled")
        return
    output = case.findtext("system-out", "").replace(f"{places.seen_at}/", "")
    lines = [each for each in output.splitlines() if not each.endswith((":PASS", ":IGNORE"))]
    output = "\n".join(lines)
    telling = re.search(_TELLING_LINE, output)
    message = output[telling.start() :] if telling else output
    trace = f"{message}\n{file}:{line}"
    compiled.add_failure(report, test, f"{message}\n{cause}".strip() or "it failed", trace)


class _Places:
    """Where each test is added, or else where a framework's macro declares it."""

    def __init__(self, build: str, launch: Launch) -> None:
        self.seen_at = launch.seen_at
        self._folder = launch.folder
        self._added: dict[str, tuple[str, str]] = {}
        for listing in Path(build).rglob("CTestTestfile.cmake"):
            for quoted, plain, triples in re.findall(_ADDED_AT, compiled.text_of(listing)):
                path, _, rest = triples.partition(";")
                line, _, _ = rest.partition(";")
                if path.startswith(f"{self.seen_at}/"):
                    self._added[quoted or plain] = (path.removeprefix(f"{self.seen_at}/"), line)

    def of(self, name: str) -> tuple[str, str]:
        return self._added.get(name) or self._declared.get(name) or (cmake.LISTS, "1")

    @cached_property
    def _declared(self) -> dict[str, tuple[str, str]]:
        paths = [path for path in tree.walk(self._folder) if path.endswith((".cc", ".cpp", ".cxx"))]
        return {
            test.name: (path, str(test.lines.start))
            for path in sorted(paths)
            for test in declared.tests_in(path, compiled.text_of(Path(self._folder, path)))
        }
