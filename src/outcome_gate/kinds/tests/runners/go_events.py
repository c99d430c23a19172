"""Reads the events of `go test -json`.

They are matched and not parsed, which is several times quicker. A test's output stands in a JSON
string with its quotes escaped, so it cannot pass for an event.
"""

from __future__ import annotations

import glob
import json
import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners import compiled

_STRING = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"'
_SUBJECT = rf'"Package":"([^"]*)"(?:,"Test":{_STRING})?'
_RESULT = rf'"Action":"(run|pass|fail|skip)",{_SUBJECT}'
_NO_FRAME = r'(?!"(?:=== [A-Z]+ | *--- (?:PASS|FAIL|SKIP): ))'
_OUTPUT = rf'"Action":"output",{_SUBJECT},"Output":{_NO_FRAME}{_STRING}'
_BUILD_OUTPUT = rf'"ImportPath":"([^"]*)","Action":"build-output","Output":{_STRING}'
_FAILED_BUILD = r'"Package":"([^"]*)","Elapsed":[\d.]+,"FailedBuild":"([^"]*)"'
_PLAIN_LINE = r"\n([^{\n].*)"
_PLAIN_FAILURE = r"(?m)^FAIL\s+(\S+) \[\w+ failed\]"  # As older versions print it.
_LAST_WORDS = ("PASS\\n", "FAIL\\n")  # Of a test binary that came to its end.
_FUNCTION = r"(?m)^func\s+((?:Test|Fuzz|Example)\w*)\s*\("
_FOR_SOME_BUILDS = r"(?m)^//(go:build| \+build) "
_FOR_ONE_SYSTEM = r"_(windows|darwin|linux|\w+bsd|plan9|js|wasm|arm|arm64|amd64|386)_test\.go$"
_PLACE = r"(?m)^\s*([\w.+-]+\.go):(\d+): ?"
_ENDED_EARLY = "the test binary ended before this test did"
_LEGIBLE_CHARACTERS = 200_000


def module_path(go_mod: str) -> str | None:
    found = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', go_mod)
    return found[1] if found else None


def legible(stream: str) -> str:
    """Its end, as `go test` prints it without `-json`."""
    lines = []
    for line in stream[-_LEGIBLE_CHARACTERS:].splitlines(keepends=True):
        if output := re.search(f'"Output":{_NO_FRAME}{_STRING}', line):
            lines.append(_decoded(output[1]))
        elif '"Action":' not in line:
            lines.append(line)
    return "".join(lines)


def report(stream: str, folder: str) -> Report | None:
    """None if no package of the project was tried."""
    modules = _Modules(folder)
    found = Report()
    is_any_tried = False
    for name, events in _by_package(stream).items():
        if (path := modules.folder_of(name)) is not None:
            _add(found, events, _Package(folder, path))
            is_any_tried = True
    return found if is_any_tried else None


class _Events:
    """Those of one package. The empty name stands for the package itself."""

    def __init__(self) -> None:
        self.results: dict[str, str] = {}  # `run`, for a test that has not ended.
        self.outputs: dict[str, list[str]] = defaultdict(list)
        self.last_test = ""
        self.build_error = ""

    def output(self, test: str) -> str:
        return _decoded("".join(self.outputs.get(test, [])))

    @property
    def of_tests(self) -> dict[str, str]:
        results = {test: result for test, result in self.results.items() if test}
        if self.last_test:  # Go gave the package's own result to the test that it was in.
            results[self.last_test] = "run"
        return results

    @property
    def came_to_its_end(self) -> bool:
        return any(line in _LAST_WORDS for line in self.outputs[""])


def _by_package(stream: str) -> dict[str, _Events]:
    packages: dict[str, _Events] = defaultdict(_Events)
    for action, package, test in re.findall(_RESULT, stream):
        events = packages[package]
        events.last_test = test
        if events.results.get(test) != "fail":  # With `-count` it runs again.
            events.results[test] = action
    for package, test, output in re.findall(_OUTPUT, stream):
        packages[package].outputs[test].append(output)
    _note_build_errors(packages, stream)
    return packages


def _note_build_errors(packages: dict[str, _Events], stream: str) -> None:
    plain = "\n".join(re.findall(_PLAIN_LINE, f"\n{stream}"))
    for package in re.findall(_PLAIN_FAILURE, plain):
        packages[package].results[""] = "fail"
    failed = [events for events in packages.values() if events.results == {"": "fail"}]
    for events in failed:
        events.build_error = (
            plain if re.search(r"\[\w+ failed\]", events.output("") + plain) else ""
        )
    if failed:
        built: dict[str, str] = defaultdict(str)
        for target, output in re.findall(_BUILD_OUTPUT, stream):
            built[target] += _decoded(output)
        for package, target in re.findall(_FAILED_BUILD, stream):
            packages[package].build_error = built[target]


class _Package:
    """Its files, by their paths from the suite's folder."""

    def __init__(self, folder: str, path: str) -> None:
        self.path = path
        self._sources = sorted(glob.glob("[!_]*.go", root_dir=os.path.join(folder, path)))
        self.files: dict[str, str] = {}  # Of each test function.
        self.sure_tests: list[str] = []  # Those that every build has.
        for name in (each for each in self._sources if each.endswith("_test.go")):
            text = compiled.text_of(Path(folder, path, name))
            functions = [each for each in re.findall(_FUNCTION, text) if each != "TestMain"]
            self.files = dict.fromkeys(functions, os.path.join(path, name)) | self.files
            if not re.search(_FOR_SOME_BUILDS, text) and not re.search(_FOR_ONE_SYSTEM, name):
                self.sure_tests += [each for each in functions if not each.startswith("Example")]

    def id_of(self, test: str) -> str:
        function, _, case = (_decoded(test) if "\\" in test else test).partition("/")
        file = self.files.get(function) or self.path or "."
        return f"{file}::{function}[{case}]" if case else f"{file}::{function}"

    @property
    def main_files(self) -> list[str]:
        """Those with its tests, or else one that stands for it."""
        with_tests = sorted({self.files[test] for test in self.sure_tests})
        return with_tests or [os.path.join(self.path, name) for name in self._sources[:1]]


def _add(found: Report, events: _Events, package: _Package) -> None:
    results = events.of_tests
    failed = [test for test, result in results.items() if result in ("fail", "run")]
    above_failures = {parent for test in failed for parent in _parents(test)}
    for test, result in results.items():
        if result == "pass":
            found.passed[package.id_of(test)] = 1
        elif result == "skip":
            compiled.add_skip(found, package.id_of(test), events.output(test))
        elif test not in above_failures or events.outputs.get(test):
            _add_failure(found, test, events, package, has_ended=result == "fail")
    if events.results.get("") == "fail" and not failed:
        _add_failure_of_package(found, events, package)
    elif not events.came_to_its_end:
        for test in (each for each in package.sure_tests if each not in results):
            compiled.add_skip(found, package.id_of(test), "its package's tests ended before it")


def _add_failure(
    found: Report, test: str, events: _Events, package: _Package, has_ended: bool
) -> None:
    # A subtest's panic is printed under the test around it.
    output = next(filter(None, map(events.output, [test, *_parents(test)])), "")

    def with_folder(place: re.Match[str]) -> str:
        file, line = place.groups()
        return f"{os.path.join(package.path, file)}:{line}: "

    trace = re.sub(_PLACE, with_folder, output)
    message = re.sub(_PLACE, "", output)
    if not has_ended:
        message = f"{_ENDED_EARLY}\n{message}{events.output('')}"
    compiled.add_failure(found, package.id_of(test), message, trace)


def _add_failure_of_package(found: Report, events: _Events, package: _Package) -> None:
    """As by a compile error, vet, a panic in `init`, or a `TestMain` that finds a leak."""
    message = re.sub(r"(?m)^(#.*|PASS)\n", "", events.build_error or events.output(""))
    files = package.main_files or [package.path or "."]
    if len(events.results) > 1:  # Its tests ran. A file's name would stand for them too.
        files = [f"{files[0]}::(package)"]
    for file in files:
        compiled.add_unloaded(found, file, message, message)


def _parents(test: str) -> list[str]:
    """The nearest is first."""
    parts = test.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) - 1, 0, -1)]


def _decoded(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:  # Another program wrote into the middle of the line.
        return text


class _Modules:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def folder_of(self, package: str) -> str | None:
        """From the suite's folder."""
        own = self._found(package, self._around)
        if own is not None and os.path.isdir(os.path.join(self._folder, own)):
            return own
        return self._found(package, self._below)

    def _found(self, package: str, modules: dict[str, Path]) -> str | None:
        for module in sorted(modules, key=len, reverse=True):
            if f"{package}/".startswith(f"{module}/"):
                inner = package.removeprefix(module).lstrip("/")
                path = os.path.relpath(modules[module] / inner, self._folder)
                return "" if path == "." else path
        return "" if package == "command-line-arguments" else None

    @cached_property
    def _around(self) -> dict[str, Path]:
        folder = Path(self._folder)
        return _by_module([each / "go.mod" for each in [*reversed(folder.parents), folder]])

    @cached_property
    def _below(self) -> dict[str, Path]:
        """A workspace's modules, or one that the command enters."""
        return _by_module(list(Path(self._folder).rglob("go.mod")))


def _by_module(files: list[Path]) -> dict[str, Path]:
    named = ((module_path(compiled.text_of(file)), file.parent) for file in files)
    return {module: folder for module, folder in named if module}
