"""Reads JUnit XML as a stream. Producers disagree on the totals, so the cases are counted here."""

from __future__ import annotations

import os
import re
from collections import Counter
from functools import cached_property
from xml.parsers import expat

from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system import digests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

MESSAGE_CHARACTERS = 20_000
SCRIPT = r"\.[cm]?[jt]sx?$"


class Report:
    def __init__(self) -> None:
        self.passed: Counter[str] = Counter()  # Two tests can share a name.
        self.failed: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.messages: dict[str, str] = {}
        self.unloaded: list[str] = []  # Failed files, whose tests are unknown.
        self.hollow: list[str] = []  # Files that ran no test and yet did not fail.
        self.files = 0
        self.cut_short = False
        self.declares_failures = False
        self.failing_todo = False  # Node counts one as a failure, though it is a skip.
        self.not_tests = 0  # Node lists an empty `describe` as a passed case.

    @property
    def passes(self) -> int:
        return max(0, self.passed.total() - self.not_tests)

    @cached_property
    def ran(self) -> Counter[str]:
        return self.passed + self.failed - Counter(self.unloaded)


def files_at(path: str) -> list[str]:
    """The report at this path, or those in it if it is a folder."""
    if not os.path.isdir(path):
        return [path] if os.path.exists(path) else []
    found = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
    return sorted(file for file in found if file.endswith(".xml"))


def read(files: list[str], root: str) -> Report | None:
    """One report of all these files. Ids lose `root`, so that two trees compare."""
    if sum(map(os.path.getsize, files)) > limits.PARSED_BYTES:
        raise Unmet(
            Reason.OVER_LIMIT, f"the test report is over {limits.PARSED_BYTES // limits.MIB} MiB"
        )
    written = [file for file in files if os.path.getsize(file)]
    if len(written) > 1:  # The pytest plugin's copy of a report may stand beside the report.
        written = list({digests.of_file(file): file for file in written}.values())
    report = Report()
    for file in written:
        try:
            with digests.open_regular(file) as stream:
                Reader(report, root).parser.ParseFile(stream)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise Unmet(Reason.BAD_REPORT, f"the test report is not JUnit XML: {error}") from None
        report.files += 1
    return report if written else None


class Reader:
    def __init__(self, report: Report, root: str) -> None:
        self.report, self.root = report, root + "/"
        self.suites: list[str] = []
        self.counted: dict[str, Counter[str]] = {}  # Where each test of this file was counted.
        self.case: dict[str, str] | None = None
        self.marks: dict[
            str, dict[str, str]
        ] = {}  # The case's failure, error and skipped elements.
        self.detail, self.reading, self.looked_passed = "", False, 0
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler, parser.CommentHandler = self.text, self.comment
        parser.EntityDeclHandler = refuse_entities

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("testsuite", "testsuites"):
            self.suites.append(attributes.get("name", "") if tag == "testsuite" else "")
            if len(self.suites) > limits.NESTING:
                raise ValueError(f"suites are nested over {limits.NESTING} deep")
            if any(attributes.get(key, "0").strip("0 ") for key in ("errors", "failures")):
                self.report.declares_failures = True
        elif tag == "testcase":
            self.case, self.marks, self.detail = attributes, {}, ""
        elif tag in ("failure", "error", "skipped"):
            self.marks.setdefault(tag, attributes)
            self.reading = tag != "skipped"
            self.report.declares_failures |= self.reading and self.case is None

    def text(self, data: str) -> None:
        if self.reading:
            self.detail = (self.detail + data)[-MESSAGE_CHARACTERS:]

    def comment(self, data: str) -> None:
        if total := re.fullmatch(r" pass (\d{1,9}) ", data):
            self.report.not_tests += max(0, self.looked_passed - int(total[1]))

    def end(self, tag: str) -> None:
        self.reading = False
        if tag in ("testsuite", "testsuites"):
            self.suites.pop()
        elif tag == "testcase" and self.case is not None:
            self.count(self.case)
            self.case = None

    def count(self, case: dict[str, str]) -> None:
        report, name, group = self.report, case.get("name"), case.get("classname", "")
        if name is None:  # `pytest.exit()` leaves a case with no name.
            report.cut_short = True
            return
        in_node = group == "test" and self.suites[-1:] != ["pytest"]
        parts = (
            [*filter(None, self.suites), name]
            if in_node
            else [group, name]
            if group and group != name
            else [name]
        )
        test = (" > " if in_node else "::").join(parts).replace(self.root, "")
        failure, skip = (
            self.marks.get("failure", self.marks.get("error")),
            self.marks.get("skipped"),
        )
        said = (failure or skip or {}).get("message", "")
        is_file = len(parts) == 1 and bool(said.startswith("collection ") or is_script(name))
        may_share_name = in_node or is_script(group)
        if failure is not None and (skip or {}).get("type") != "todo":
            self.add(test, report.failed, may_share_name)
            report.messages.setdefault(test, self.detail.strip() if is_file or not said else said)
            report.unloaded += [test] if is_file else []
        elif is_file:
            report.hollow.append(test)
        elif skip is not None or case.get("status") in ("notrun", "disabled", "skipped"):
            self.add(test, report.skipped, may_share_name)
            report.failing_todo |= failure is not None
        else:
            self.add(test, report.passed, may_share_name)
        self.looked_passed += not self.marks

    def add(self, test: str, outcome: Counter[str], may_share_name: bool) -> None:
        """Outside JavaScript a repeat is a rerun or a teardown error: one test, and a failure wins."""
        earlier = None if may_share_name else self.counted.get(test)
        if earlier is self.report.failed:
            return
        if earlier is not None:
            earlier[test] -= 1
            if not earlier[test]:
                del earlier[test]
        outcome[test] += 1
        self.counted[test] = outcome


def is_script(name: str) -> bool:
    """Node and vitest name a case after its file when the file gave no tests of its own."""
    return bool(re.search(SCRIPT, name)) and (" " not in name or name.startswith("/"))


def refuse_entities(*_: object) -> NoReturn:
    raise ValueError("it declares an XML entity")
