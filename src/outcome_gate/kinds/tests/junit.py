"""Reads JUnit XML as a stream. Producers disagree on the totals, so the cases are counted here."""

from __future__ import annotations

import os
import re
from collections import Counter
from functools import cached_property
from xml.parsers import expat

from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.record import Json
from outcome_gate.rules.states import Reason
from outcome_gate.system import digests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    Attributes = dict[str, str]

_MESSAGE_CHARACTERS = 20_000
_GIST_LINES = 3
_LOAD_ERROR_LINES = 8
_SCRIPT_ENDINGS = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".mts", ".cts")
_SUITE_TAGS = ("testsuite", "testsuites")
_SKIPPED_STATUSES = ("notrun", "disabled", "skipped")


class Report:
    def __init__(self) -> None:
        self.passed: Counter[str] = Counter()  # Two tests can share a name.
        self.failed: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.messages: dict[str, str] = {}  # Of the failed and the skipped.
        self.traces: dict[str, str] = {}  # Of the failed.
        self.unloaded_files: list[str] = []  # They failed, and their tests are unknown.
        self.files_without_tests: list[str] = []  # They ran no test, and yet did not fail.
        self.file_count = 0  # Of the XML files that it was read from.
        self.was_cut_short = False
        self.counts_failures = False  # In its totals, whatever its cases say.
        self.has_failing_todo = False  # Node counts one as a failure, though it is a skip.
        self.false_passes = 0  # Node lists an empty `describe` as a passed case.

    @classmethod
    def from_json(cls, stored: Json) -> Report:
        """The reverse of `vars`."""
        report = cls()
        for name, blank in list(vars(report).items()):
            value = stored[name]
            setattr(report, name, Counter(value) if isinstance(blank, Counter) else value)
        return report

    @property
    def passes(self) -> int:
        return max(0, self.passed.total() - self.false_passes)

    @cached_property
    def ran(self) -> Counter[str]:
        return self.passed + self.failed - Counter(self.unloaded_files)

    def has(self, test: str) -> bool:
        return test in self.passed or test in self.failed or test in self.skipped

    def has_passed(self, test: str) -> bool:
        """Where two tests share the name, both must have."""
        return test in self.passed and test not in self.failed

    def gist(self, test: str) -> str:
        """Its failure in one line. pytest marks the lines that matter with E."""
        lines = self.messages.get(test, "").strip().splitlines()
        marked = [line.removeprefix("E") for line in lines if line.startswith("E  ")]
        most = _LOAD_ERROR_LINES if test in self.unloaded_files else _GIST_LINES
        telling = (marked or lines)[:most]
        return " ".join(" ".join(telling).split())

    def only(self, is_wanted: Callable[[str], bool]) -> Report:
        some = Report().joined(self)
        for results in (some.passed, some.failed, some.skipped):
            for test in [test for test in results if not is_wanted(test)]:
                del results[test]
        some.unloaded_files = list(filter(is_wanted, self.unloaded_files))
        some.files_without_tests = list(filter(is_wanted, self.files_without_tests))
        return some

    def joined(self, later: Report) -> Report:
        """With the later results in place of any for the same tests."""
        both = Report()

        def updated(earlier: Counter[str], newer: Counter[str]) -> Counter[str]:
            kept = {test: count for test, count in earlier.items() if not later.has(test)}
            return Counter(kept) + newer

        both.passed = updated(self.passed, later.passed)
        both.failed = updated(self.failed, later.failed)
        both.skipped = updated(self.skipped, later.skipped)
        both.messages = self.messages | later.messages
        both.traces = self.traces | later.traces
        both.files_without_tests = list({*self.files_without_tests, *later.files_without_tests})
        both.unloaded_files = list({*self.unloaded_files, *later.unloaded_files})
        return both


def files_at(path: str) -> list[str]:
    """The report at this path, or those in it if it is a folder."""
    if not os.path.isdir(path):
        return [path] if os.path.exists(path) else []
    found = []
    for folder, _, names in os.walk(path):
        found += [f"{folder}/{name}" for name in names if name.endswith(".xml")]
    return sorted(found)


def read(files: list[str], root: str) -> Report | None:
    """One report of all these files. Ids lose `root`, so that two trees compare."""
    if sum(map(os.path.getsize, files)) > limits.PARSED_BYTES:
        most = limits.PARSED_BYTES // limits.MIB
        raise Unmet(Reason.OVER_LIMIT, f"the test report is over {most} MiB")
    written = [file for file in files if os.path.getsize(file)]
    if not written:
        return None
    if len(written) > 1:  # The pytest plugin's copy of a report may stand beside the report.
        written = list({digests.of_file(file): file for file in written}.values())
    report = Report()
    report.file_count = len(written)
    for file in written:
        try:
            _Reader(report, root).read(file)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise Unmet(Reason.BAD_REPORT, f"the test report is not JUnit XML: {error}") from None
    return report


class _Reader:
    """Adds one file to a report."""

    def __init__(self, report: Report, root: str) -> None:
        self.report = report
        self.root = root + "/"
        self.suites: list[str] = []  # The names of those around the present case.
        self.counted_in: dict[str, Counter[str]] = {}
        self.plain_cases = 0  # Those with no failure, error or skip.
        self.case: Attributes | None = None
        self.children: dict[str, Attributes] = {}  # The case's failure, error and skipped.
        self.failure_text = ""
        self.is_in_failure = False

    def read(self, file: str) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.CommentHandler = self._comment
        parser.EntityDeclHandler = _refuse_entities
        with digests.open_regular(file) as stream:
            parser.ParseFile(stream)

    def _start(self, tag: str, attributes: Attributes) -> None:
        if tag == "testcase":
            self.case = attributes
            self.children = {}
            self.failure_text = ""
        elif tag in _SUITE_TAGS:
            self._start_suite(tag, attributes)
        elif tag in ("failure", "error", "skipped"):
            self.children.setdefault(tag, attributes)
            self.is_in_failure = tag != "skipped"
            if self.is_in_failure and self.case is None:
                self.report.counts_failures = True

    def _start_suite(self, tag: str, attributes: Attributes) -> None:
        self.suites.append(attributes.get("name", "") if tag == "testsuite" else "")
        if len(self.suites) > limits.NESTING:
            raise ValueError(f"suites are nested over {limits.NESTING} deep")
        totals = attributes.get("errors", "") + attributes.get("failures", "")
        if totals.strip("0 "):
            self.report.counts_failures = True

    def _text(self, data: str) -> None:
        if self.is_in_failure:
            self.failure_text = (self.failure_text + data)[-_MESSAGE_CHARACTERS:]

    def _comment(self, data: str) -> None:
        """Node gives its true number of passes in a comment."""
        if total := re.fullmatch(r" pass (?P<passes>\d{1,9}) ", data):
            self.report.false_passes += max(0, self.plain_cases - int(total["passes"]))

    def _end(self, tag: str) -> None:
        self.is_in_failure = False
        if tag == "testcase" and self.case is not None:
            self._end_case(self.case)
            self.case = None
        elif tag in _SUITE_TAGS:
            self.suites.pop()

    def _end_case(self, case: Attributes) -> None:
        name = case.get("name")
        if name is None:  # `pytest.exit()` leaves a case with no name.
            self.report.was_cut_short = True
            return
        group = case.get("classname", "")
        is_nodes = group == "test" and self.suites[-1:] != ["pytest"]
        if is_nodes:
            test = " > ".join([*filter(None, self.suites), name])
        else:
            test = f"{group}::{name}" if group and group != name else name
        may_be_file = test == name
        may_share_name = is_nodes or _is_script(group)
        self._count(test.replace(self.root, ""), case, may_be_file, may_share_name)
        if not self.children:
            self.plain_cases += 1

    def _count(self, test: str, case: Attributes, may_be_file: bool, may_share_name: bool) -> None:
        report = self.report
        failure = self.children.get("failure", self.children.get("error"))
        skip = self.children.get("skipped")
        message = (failure or skip or {}).get("message", "")
        is_file = may_be_file and (message.startswith("collection ") or _is_script(case["name"]))
        is_todo = skip is not None and skip.get("type") == "todo"
        if failure is not None and not is_todo:
            is_first_failure = test not in report.failed
            self._add(test, report.failed, may_share_name)
            has_own_message = message and not is_file
            if is_first_failure:
                report.messages[test] = message if has_own_message else self.failure_text.strip()
                report.traces[test] = self.failure_text
            if is_file:
                report.unloaded_files.append(test)
        elif is_file:
            report.files_without_tests.append(test)
        elif skip is not None or case.get("status") in _SKIPPED_STATUSES:
            self._add(test, report.skipped, may_share_name)
            report.messages.setdefault(test, message)
            report.has_failing_todo |= failure is not None
        else:
            self._add(test, report.passed, may_share_name)

    def _add(self, test: str, outcome: Counter[str], may_share_name: bool) -> None:
        """Outside JavaScript a repeat is a rerun or a teardown error. A failure then wins."""
        earlier = None if may_share_name else self.counted_in.get(test)
        if earlier is self.report.failed:
            return
        if earlier is not None:
            earlier[test] -= 1
            if not earlier[test]:
                del earlier[test]
        outcome[test] = outcome.get(test, 0) + 1
        self.counted_in[test] = outcome


def _is_script(name: str) -> bool:
    """Node and vitest name a case after its file when the file gave no tests of its own."""
    is_path = " " not in name or name.startswith("/")
    return name.endswith(_SCRIPT_ENDINGS) and is_path


def _refuse_entities(*_: object) -> NoReturn:
    raise ValueError("it declares an XML entity")
