"""Reads what `cargo test` prints.

A program that a test starts may print into the middle of it. So each binary's closing list of
failures and its totals decide, and a binary without them has ended early.
"""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners import compiled
from outcome_gate.kinds.tests.runners.base import Launch

_JSON_LINE = r'(?m)^\{"reason":"[\w-]+",.*\n'
_HEADING = (
    r"  (?:   Running (?:unittests )?(?P<source>.+?) \((?P<binary>.+)\)"
    r"| Doc-tests (?P<library>\S+))\n"
)
_START = r"running (\d+) tests?\n"
_RESULT = (
    r"test (\S+|.+? \(line \d+\))(?: - should panic| - compile(?: fail)?)?"
    r" \.\.\. (ok|FAILED|ignored.*)?"
)
_TOTALS = r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured"
_FAILURES = "\nfailures:\n"
_FAILED_BINARY = r"error: (?:doc)?test failed, to rerun"
_DOC_TEST = r"(?P<file>.+?) - (?P<item>.*?) ?\(line (?P<line>\d+)\)"
_PANIC = r"thread '.*'(?: \(\d+\))? panicked at .*:\n"
_ERROR = r"(?m)^error(?:\[\w+\])?: .*\n(?:.+\n)*"
_FAILED_BUILD = r"(?m)^error: could not compile "
_STRING = r'"(?:\\.|[^"\\\n])*"'
_LAST_CHARACTERS = 2000


def legible(output: str) -> str:
    return re.sub(_JSON_LINE, "", output)


def report(output: str, launch: Launch) -> Report | None:
    found = Report()
    sources = _Sources(output, launch)
    headings = list(filter(sources.is_own, re.finditer(_HEADING, output)))
    ends = [*(heading.start() for heading in headings[1:]), len(output)]
    for heading, end in zip(headings, ends, strict=False):
        text = output[heading.end() : end]
        if heading["library"]:
            _add_doc_tests(found, text, sources, sources.root_of(heading))
        else:
            _add_binary(found, text, sources, sources.root_of(heading))
    has_failed_build = bool(re.search(_FAILED_BUILD, output)) and not found.failed
    if has_failed_build and (errors := _errors(output, sources)):
        compiled.add_failed_build(found, errors, launch)
    return found if headings or found.failed else None


class _Totals(NamedTuple):
    passed: int
    failed: int
    ignored: int
    measured: int


class _Run:
    """What one test binary printed, from the line that says how many tests it has."""

    def __init__(self, text: str, announced: int) -> None:
        progress, _, failures = text.partition(_FAILURES)
        details, _, closing = failures.rpartition(_FAILURES)
        self.results: dict[str, str] = dict(re.findall(_RESULT, progress))
        pieces = re.split(r"(?m)^---- (.+) stdout ----\n", details)
        self.outputs = dict(zip(pieces[1::2], pieces[2::2], strict=True))
        totals = [_Totals(*map(int, each)) for each in re.findall(_TOTALS, text)]
        totals_add_up = bool(totals) and sum(totals[-1]) == announced
        has_every_name = len(self.results) >= announced
        self.is_whole = totals_add_up and has_every_name
        self.has_strays = len(self.results) > announced
        if self.is_whole:
            failed, ignored = totals[-1].failed, totals[-1].ignored
            listed, _, _ = closing.partition("\n\n")
            self._settle(set(map(str.strip, listed.splitlines())) if failed else set(), ignored)

    def _settle(self, failed: set[str], ignored: int) -> None:
        """Other output may have come between a test's name and its result."""
        seen_ignored = sum(result.startswith("ignored") for result in self.results.values())
        unclear = "ok" if seen_ignored >= ignored else "ignored"
        for name, result in self.results.items():
            if result in ("", "FAILED"):
                self.results[name] = unclear
        self.results |= dict.fromkeys(failed, "FAILED")


def _add_binary(found: Report, text: str, sources: _Sources, root: str) -> None:
    start = re.search(_START, text)
    if not start:  # It has a `main` of its own, or did not come as far as its tests.
        if re.search(_FAILED_BINARY, text):
            compiled.add_failure(found, f"{root}::(main)", text[-_LAST_CHARACTERS:], text)
        else:
            found.passed[f"{root}::(main)"] += 1
        return
    run = _Run(text[start.end() :], int(start[1]))
    for name, result in run.results.items():
        modules, _, function = name.rpartition("::")
        file = sources.file_of(root, modules)
        is_stray = run.has_strays and result != "FAILED" and not sources.mentions(file, function)
        if not is_stray:
            _add(found, f"{file}::{name.replace('::', ' > ')}", result, run.outputs.get(name, ""))
    has_hidden_failure = "FAILED" not in run.results.values() and re.search(_FAILED_BINARY, text)
    if not run.is_whole or has_hidden_failure:
        _add_early_end(found, root, text)


def _add_doc_tests(found: Report, text: str, sources: _Sources, root: str) -> None:
    """Each is named after what it documents, and the second of an item is `doc2`."""
    pieces = re.split(f"(?m)^{_START}", text)
    runs = list(map(_Run, pieces[2::2], map(int, pieces[1::2])))
    results = {name: result for run in runs for name, result in run.results.items()}
    outputs = {name: output for run in runs for name, output in run.outputs.items()}
    places = filter(None, (re.fullmatch(_DOC_TEST, name) for name in results))
    seen: Counter[tuple[str, str]] = Counter()
    for place in sorted(places, key=lambda each: int(each["line"])):
        file = sources.from_workspace(place["file"])
        item = ".".join(re.findall(r"\w+", re.sub(r"<.*>", "", place["item"]))) or "crate"
        seen[file, item] += 1
        number = seen[file, item] if seen[file, item] > 1 else ""
        test = f"{file}::doc{number}.{item}"
        _add(found, test, results[place[0]], outputs.get(place[0], ""))
        if test in found.traces:
            found.traces[test] = f"{file}:{place['line']}\n{found.traces[test]}"
    has_hidden_failure = "FAILED" not in results.values() and re.search(_FAILED_BINARY, text)
    if has_hidden_failure or not all(run.is_whole for run in runs):
        _add_early_end(found, root, text)


def _add(found: Report, test: str, result: str, output: str) -> None:
    if result == "ok":
        found.passed[test] += 1
    elif result == "FAILED":
        panics = list(re.finditer(_PANIC, output))
        trace = output[panics[-1].start() :] if panics else output
        message = output[panics[-1].end() :] if panics else output
        message = re.split(r"(?m)^(?:stack backtrace:|note: run with)", message)[0]
        compiled.add_failure(found, test, message, trace)
    elif result:
        compiled.add_skip(found, test, result)


def _add_early_end(found: Report, root: str, text: str) -> None:
    last_words = re.sub(f"{_START}|{_RESULT}", "", text)[-_LAST_CHARACTERS:]
    lines = filter(str.strip, ["the test binary ended early:", *last_words.splitlines()])
    compiled.add_unloaded(found, f"{root}::(ended early)", "\n".join(lines), last_words)


def _errors(output: str, sources: _Sources) -> dict[str, str]:
    """The first in each file of the project."""
    errors: dict[str, str] = {}
    for error in re.findall(_ERROR, legible(output)):
        place = re.search(r"--> (.+?):\d+", error)
        if place and not os.path.isabs(place[1]):
            errors.setdefault(sources.from_workspace(place[1]), error)
    return errors


class _Sources:
    """Finds the file that a test stands in. Paths are from the suite's folder."""

    def __init__(self, output: str, launch: Launch) -> None:
        self._folder = launch.folder
        self._roots: dict[str, str] = {}  # By a binary's file name, or a library's name.
        self._files: dict[tuple[str, str], str] = {}
        self._words: dict[str, set[str]] = {}
        self._paths: dict[str, str] = {}
        for line in re.findall(r'\{"reason":"compiler-artifact","package_id":.*', output):
            with suppress(ValueError, KeyError):
                artifact = json.loads(line)
                target = artifact["target"]
                root = os.path.relpath(target["src_path"], launch.seen_at)
                if artifact["executable"]:
                    self._roots[os.path.basename(artifact["executable"])] = root
                elif target["doctest"]:
                    self._roots[target["name"].replace("-", "_")] = root

    def is_own(self, heading: re.Match[str]) -> bool:
        """A test may print those of a cargo that it started."""
        return not self._roots or _key(heading) in self._roots

    def root_of(self, heading: re.Match[str]) -> str:
        return self._roots.get(_key(heading)) or heading["source"] or "src/lib.rs"

    def file_of(self, root: str, modules: str) -> str:
        if (root, modules) not in self._files:
            self._files[root, modules] = self._follow(root, modules)
        return self._files[root, modules]

    def mentions(self, file: str, word: str) -> bool:
        if file not in self._words:
            self._words[file] = set(re.findall(r"\w+", re.sub(_STRING, "", self._text(file))))
        return word in self._words[file]

    def from_workspace(self, path: str) -> str:
        """Cargo gives paths from the workspace's root, which may lie above the suite's folder."""
        if path not in self._paths:
            folder = Path(self._folder)
            files = (each / path for each in [folder, *folder.parents])
            self._paths[path] = os.path.relpath(
                next(filter(Path.exists, files), folder / path), folder
            )
        return self._paths[path]

    def _follow(self, root: str, modules: str) -> str:
        file, folder = root, os.path.dirname(root)
        for module in filter(None, modules.split("::")):
            folder = os.path.join(folder, module.removeprefix("r#"))
            for own in (f"{folder}.rs", f"{folder}/mod.rs"):
                is_there = os.path.isfile(os.path.join(self._folder, own))
                if is_there and not re.search(rf"\bmod {re.escape(module)} *\{{", self._text(file)):
                    file = own
        return file

    def _text(self, file: str) -> str:
        return compiled.text_of(os.path.join(self._folder, file))


def _key(heading: re.Match[str]) -> str:
    return (heading["library"] or "").replace("-", "_") or os.path.basename(heading["binary"])
