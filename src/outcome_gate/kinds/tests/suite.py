"""Runs a suite's command and reads every report that it writes."""

from __future__ import annotations

import os
import re
import shlex
import tempfile
import time
from typing import TYPE_CHECKING

from outcome_gate.evidence import plain_installs, pythonpath
from outcome_gate.kinds.tests import junit, runners
from outcome_gate.kinds.tests.runners.base import Launch, Runner, Trial
from outcome_gate.rules import classify
from outcome_gate.rules.record import Record
from outcome_gate.rules.states import UNSETTLED
from outcome_gate.system import process

if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.evidence.rebuild import Copy
    from outcome_gate.rules.specs import TestsSpec

_LATER_COMMAND = r"(?s)(&&|;|(?<!\\)\n)\s*\S"


class SuiteRun(Record):
    finished: process.Finished
    report: junit.Report | None
    seconds: float
    can_be_narrowed: bool  # A second try runs only the failing tests.
    status_excuses_known_failures: bool
    tolerated: list[str]  # The failures that it was told of.
    is_partial: bool = False  # It ran only the last failures, so it can prove no pass.

    def tolerates(self, failures: set[str]) -> bool:
        """Whether the exit status was meant to leave all these out."""
        return failures.issubset(self.tolerated)

    @property
    def gave_verdict(self) -> bool:
        """It was not killed, could start, and does not say that it is waiting."""
        return classify.exit_status("", self.finished.status, "").state not in UNSETTLED


def text_of(spec: TestsSpec) -> str:
    """A list becomes the shell's text for the same words."""
    command = spec["tests"]
    return command if isinstance(command, str) else shlex.join(command)


def folder_of(spec: TestsSpec, root: str) -> str:
    return os.path.normpath(os.path.join(root, spec.get("dir", "")))


def runner_of(spec: TestsSpec, root: str) -> Runner:
    if "runner" in spec:
        return runners.RUNNERS[spec["runner"]]
    return runners.for_command(text_of(spec), folder_of(spec, root), "reports" in spec)


def names_its_runner(spec: TestsSpec, root: str) -> bool:
    """Otherwise nothing says that the command can report its tests."""
    return "runner" in spec or "reports" in spec or _end_of_call(spec, root) is not None


def has_later_commands(spec: TestsSpec, root: str) -> bool:
    """Whether the shell has more to do after the first runner."""
    end = _end_of_call(spec, root)
    return end is not None and bool(re.search(_LATER_COMMAND, text_of(spec)[end:]))


def run(
    spec: TestsSpec, context: CheckContext, copy: Copy | None = None, trial: Trial | None = None
) -> SuiteRun:
    """`copy` runs confined in place of the real tree. A trial's files are from the root."""
    scratch = tempfile.TemporaryDirectory(
        prefix="outcome-gate-", dir=copy.scratch if copy else None, ignore_cleanup_errors=True
    )
    root = copy.folder if copy else context.tree
    runner = runner_of(spec, root)
    with scratch as folder:
        launch = Launch(
            command=_script(spec),
            # Python would trust its bytecode after a same-size edit within the second.
            env=context.environment(spec) | {"PYTHONDONTWRITEBYTECODE": "1"},
            folder=folder_of(spec, root),
            seen_at=folder_of(spec, copy.seen_at if copy else context.tree),
            scratch=folder,
            is_copy=copy is not None,
            began=time.time(),
            # Old code is run for every test's result, so no failure may stop it.
            tolerated=["*"] if copy else spec["known_failures"],
            trial=_from_its_folder(trial, spec) if trial else None,
            reports=spec.get("reports", []),
        )
        _prefer_source_to_its_install(launch, spec, context.tree, copy)
        runner.prepare(launch)
        argv, env = context.command(launch.command, spec, launch.env)
        finished = copy.execute(argv, env) if copy else context.execute(argv, env)
        report = runner.read(launch, finished)
    return SuiteRun(
        finished=finished,
        report=report,
        seconds=max(0, time.time() - launch.began),
        can_be_narrowed=launch.can_be_narrowed,
        status_excuses_known_failures=launch.excuses_in_status,
        tolerated=spec["known_failures"],
    )


def _prefer_source_to_its_install(
    launch: Launch, spec: TestsSpec, root: str, copy: Copy | None
) -> None:
    folder, search_path = folder_of(spec, root), launch.env.get("PATH", "")
    for source in plain_installs.sources(root, folder, search_path, only_stale=not copy):
        pythonpath.put_first(launch.env, f"{copy.seen_at if copy else root}/{source}")


def _script(spec: TestsSpec) -> str:
    """A placeholder must stand outside quotes, where it can become a variable."""
    command = spec["tests"]
    if isinstance(command, str):
        return command
    placeholder = runners.reports.PLACEHOLDER
    pieces_of_words = (word.split(placeholder) for word in command)
    return " ".join(f'"{placeholder}"'.join(map(shlex.quote, pieces)) for pieces in pieces_of_words)


def _end_of_call(spec: TestsSpec, root: str) -> int | None:
    return runner_of(spec, root).end_in(text_of(spec), folder_of(spec, root))


def _from_its_folder(trial: Trial, spec: TestsSpec) -> Trial:
    def relative(path: str) -> str:
        return os.path.relpath(path, spec.get("dir", "."))

    versions = trial.other_versions
    return Trial(
        files=trial.files and list(map(relative, trial.files)),
        tests=trial.tests,
        other_versions=versions and {relative(path): text for path, text in versions.items()},
    )
