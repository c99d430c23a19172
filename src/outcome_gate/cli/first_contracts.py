"""Offers a contract for each suite at `init`, runs it once, and says how that went."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from outcome_gate.cli.output import say
from outcome_gate.rules.contract import Catalog
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.text import clip, first_few, plural, printable
from outcome_gate.setup import detect, first, gaps, left_out
from outcome_gate.setup.detect import Part
from outcome_gate.setup.first import First

_SHOWN_CHARACTERS = 1500
_SHOWN_FOLDERS = 8


class Offer:
    def __init__(self, root: Path, catalog: Catalog) -> None:
        self._root = root
        self._project = detect.survey(root)
        self._every_part = detect.parts(self._project, catalog.config)
        self.parts = gaps.unchecked_parts(self._every_part, catalog, str(root))
        self.written: list[First] = []
        self._failed: list[Part] = []

    @property
    def in_words(self) -> str:
        checks = [
            f"`{command}`{_where(part)}"
            for part in self.parts
            for command in (part.candidates[0].commands[0], *part.candidates[0].builds)
        ]
        verb = "passes" if len(checks) == 1 else "pass"
        return f"when anything but docs changed, {', '.join(checks)} {verb}"

    @property
    def has_failed(self) -> bool:
        return bool(self._failed) and not self.written

    def is_accepted(self) -> bool:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            return False
        question = f"First contracts: {self.in_words}.\nRun each once and add them? [Y/n] "
        try:
            answer = input(printable(question))
        except EOFError:
            return False
        return answer.strip().lower() in ("", "y", "yes")

    def write(self) -> None:
        for part in self.parts:
            try:
                with _progress(part) as announce:
                    written = first.write(self._root, part, announce)
            except Unmet as error:
                self._failed.append(part)
                cause = clip(str(error), _SHOWN_CHARACTERS)
                say(f"No contract was written{_where(part)}, because the suite cannot run. {cause}")
            else:
                self.written.append(written)
                _show_result(written)

    def show_what_is_left(self) -> None:
        for part in self._failed:
            command = part.candidates[0].commands[0]
            say(f"Not gated: `{command}`{_where(part)}, which could not run.")
        tried = [part.candidates[0] for part in self._every_part]
        if folders := detect.tests_beside(self._project, tried):
            listed = first_few(folders, _SHOWN_FOLDERS)
            say(f"Not gated: the tests in {listed}, for which no runner was found.")
        parts = [suite.folder for suite in tried]
        if folders := left_out.folders(self._project, self.written, parts):
            listed = first_few(folders, _SHOWN_FOLDERS)
            say(f"Not gated: the tests in {listed}, which the runner's own settings leave out.")


@contextmanager
def _progress(part: Part) -> Iterator[Callable[[str], None]]:
    """A line for each command, and on a terminal a clock while it runs."""
    columns = (SpinnerColumn(), TextColumn("Running"), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("")

        def announce(command: str) -> None:
            print(printable(f"Running `{command}`{_where(part)} once..."), flush=True)
            bar.reset(task)

        yield announce


def _show_result(written: First) -> None:
    report = written.tests.report
    if report:
        say(f"{plural(report.passes, 'test')} passed, in {written.tests.seconds:.1f} s.")
    else:
        say("This runner reports no single test, so a lost one would not show.")
    if report and report.failed:
        failing = plural(len(report.failed), "test")
        say(f"Already failing, and listed under known_failures: {failing}.")
    if report and report.unloaded_files:
        example = report.unloaded_files[0]
        cause = clip(report.gist(example), _SHOWN_CHARACTERS)
        say(f"{example} does not load. Is the project installed? {cause}")
    for build in written.builds:
        if build.fault:
            say(f"`{build.command}` fails today, so it is not in the contract.")


def _where(part: Part) -> str:
    return f" in {os.path.join(part.folder, '')}" if part.folder else ""
