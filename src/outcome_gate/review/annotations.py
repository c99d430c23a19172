"""Findings as GitHub Actions shows them: on the lines that they name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from outcome_gate.kinds.tests.source import declared
from outcome_gate.review import causes
from outcome_gate.rules import feedback
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.policy import Outcome
from outcome_gate.rules.text import clip, printable
from outcome_gate.runs import run_store
from outcome_gate.workspace import project

_MOST = 50  # GitHub keeps no more for one job.
_MESSAGE_CHARACTERS = 1000
_FILE = r"(?<![\w./@+-])(?P<file>[\w./@+-]{1,300}\.\w+)"
# In the order of how much each says.
_MENTIONS = (
    _FILE + r"""(?::|", line |\()(?P<line>\d{1,9})""",
    _FILE + r" now has `(?P<code>.+?)`,",
    _FILE + r"::(?P<test>.+)",
    _FILE,
)
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class _Spot(NamedTuple):
    file: str  # From the repository's top.
    line: int


def commands(outcomes: list[Outcome], top: str) -> list[str]:
    found = [command for each in outcomes for command in _of_outcome(each, top)]
    return list(dict.fromkeys(found))[:_MOST]


def as_plain_log(text: str) -> str:
    """The runner obeys a line that starts with two colons, and `##[` anywhere."""
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", text).replace("##[", "## [")


def _of_outcome(outcome: Outcome, top: str) -> Iterator[str]:
    spots = _Spots(outcome.run.tree, _folders_of(outcome), top)
    for fact in feedback.faults_of(outcome):
        yield from _of_fact(fact, spots)
    for disclosure in outcome.evidence.disclosures:
        for name in disclosure.listed:
            yield _command("notice", disclosure.heading, name, spots.named_in(name))


def _folders_of(outcome: Outcome) -> list[str]:
    specs = run_store.load_pinned(outcome.run.id).contract.artifacts
    return [spec["dir"] for spec in specs if "dir" in spec]


def _of_fact(fact: Fact, spots: _Spots) -> list[str]:
    title = causes.of_reason(fact.reason)
    placed = {line: spot for line in fact.seen.splitlines() if (spot := spots.named_in(line))}
    if placed:
        return [_command("error", title, line, spot) for line, spot in placed.items()]
    message = f"Expected {fact.expected}. Seen: {fact.seen}" if fact.expected else fact.seen
    return [_command("error", title, message, spots.named_in(fact.expected))]


def _command(level: str, title: str, message: str, spot: _Spot | None) -> str:
    place = {"file": spot.file, "line": str(spot.line)} if spot else {}
    properties = place | {"title": f"outcome-gate: {title}"}
    listed = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in properties.items())
    shown = as_plain_log(printable(clip(message, _MESSAGE_CHARACTERS)))
    return f"::{level} {listed}::{shown.translate(_IN_MESSAGE)}"


class _Spots:
    def __init__(self, root: str, folders: list[str], top: str) -> None:
        """A program names files from the folder that it ran in."""
        self._folders = [os.path.join(root, folder) for folder in ("", *folders)]
        self._top = top

    def named_in(self, text: str) -> _Spot | None:
        for pattern in _MENTIONS:
            for mention in re.finditer(pattern, text):
                if file := self._file(mention["file"]):
                    return _Spot(os.path.relpath(file, self._top), _line(file, mention.groupdict()))
        return None

    def _file(self, path: str) -> str | None:
        files = (os.path.realpath(os.path.join(folder, path)) for folder in self._folders)
        inside = (file for file in files if project.inside(file, self._top))
        return next(filter(os.path.isfile, inside), None)


def _line(file: str, mention: dict[str, str]) -> int:
    """The first, for what the file no longer has."""
    if "line" in mention:
        return int(mention["line"])
    if "test" not in mention and "code" not in mention:
        return 1
    text = Path(file).read_text(encoding="utf-8", errors="replace")
    if "code" in mention:
        return text.count("\n", 0, max(0, text.find(mention["code"]))) + 1
    for test in declared.tests_in(file, text):
        own_name = test.full_name.removeprefix(f"{file}::")
        if re.match(rf"{re.escape(own_name)}(?!\w)", mention["test"]):
            return test.lines.start
    return 1
