"""Runs a suite's command and reads every report that it writes."""

from __future__ import annotations

import itertools
import os
import re
import shlex
import tempfile
import time

from outcome_gate.kinds.tests import junit, pytest_setup
from outcome_gate.rules import classify
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.record import Record
from outcome_gate.rules.states import UNSETTLED, Reason
from outcome_gate.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.evidence.rebuild import Copy
    from outcome_gate.kinds.tests.pytest_setup import Trial
    from outcome_gate.rules.specs import TestsSpec

PLACEHOLDER = "{junit}"
_PYTEST = r"\bpy\.?test\b"
_ANY_PLACEHOLDER = r"""(["'])\{junit\}\1|\{junit\}"""
_OUTPUT_PLACEHOLDER = r"""(?:[=>]|\s--[\w-]+\s)\s*["']*\{junit\}(?!/)"""
_OWN_REPORT = r"""--junit-?xml[= ]["']?([^\s"';&|]+)"""
_PYTEST_SUMMARY = r"(?m)^=* ?\d+ (?:passed|failed|skipped)\b.* in \d[\d.]*s"


class SuiteRun(Record):
    finished: process.Finished
    report: junit.Report | None
    seconds: float
    status_excuses_known_failures: bool  # The pytest plugin was in every run that reported.
    tolerated: list[str]  # The failures that it was told of.

    def tolerates(self, failures: set[str]) -> bool:
        """Whether the exit status was meant to leave all these out."""
        return failures.issubset(self.tolerated)

    @property
    def can_be_narrowed(self) -> bool:
        """That takes the plugin too."""
        return self.status_excuses_known_failures

    @property
    def gave_verdict(self) -> bool:
        """It was not killed, could start, and does not say that it is waiting."""
        return classify.exit_status("", self.finished.status, "").state not in UNSETTLED


def text_of(spec: TestsSpec) -> str:
    return spec["tests"] if isinstance(spec["tests"], str) else shlex.join(spec["tests"])


def is_pytest(spec: TestsSpec) -> bool:
    return bool(re.search(_PYTEST, text_of(spec)))


def has_later_commands(spec: TestsSpec) -> bool:
    """Whether the shell has more to do after the first runner."""
    return bool(re.search(rf"(?s)({_PYTEST}|\{{junit\}}).*(&&|;|(?<!\\)\n)\s*\S", text_of(spec)))


def run(
    spec: TestsSpec, context: CheckContext, copy: Copy | None = None, trial: Trial | None = None
) -> SuiteRun:
    """`copy` runs confined in place of the real tree."""
    scratch = tempfile.TemporaryDirectory(
        prefix="outcome-gate-", dir=copy.scratch if copy else None, ignore_cleanup_errors=True
    )
    with scratch as folder:
        return _run_with_reports_in(folder, spec, context, copy, trial)


def _run_with_reports_in(
    folder: str, spec: TestsSpec, context: CheckContext, copy: Copy | None, trial: Trial | None
) -> SuiteRun:
    command, outputs = _with_report_paths(spec, folder)
    argv, env = context.command(command, spec)
    env |= outputs
    # Python would trust its bytecode after a same-size edit within the second.
    env["PYTHONDONTWRITEBYTECODE"] = "1"
    if is_pytest(spec) or not outputs:
        # Old code is run for every test's result, so no failure may stop it.
        pytest_setup.prepare(env, folder, ["*"] if copy else spec["known_failures"], trial)
    began = time.time()
    finished = copy.execute(argv, env) if copy else context.execute(argv, env)

    sessions = junit.files_at(pytest_setup.sessions_folder(folder))
    others = [file for path in outputs.values() for file in junit.files_at(path)]
    if not sessions:
        others += junit.files_at(pytest_setup.report_without_plugin(folder))
        others += _own_reports(spec, copy.folder if copy else context.tree, began)
        _refuse_overwritten(finished, others)
    report = junit.read([*sessions, *others], copy.seen_at if copy else context.tree)
    if report and not all(map(os.path.getsize, sessions)):
        report.was_cut_short = True
    return SuiteRun(
        finished=finished,
        report=report,
        seconds=max(0, time.time() - began),
        status_excuses_known_failures=report is not None and report.file_count == len(sessions),
        tolerated=spec["known_failures"],
    )


def _with_report_paths(spec: TestsSpec, folder: str) -> tuple[str | list[str], dict[str, str]]:
    """The command with a path for each `{junit}`, and those paths by their variables' names."""
    text = text_of(spec)
    # Two runners each get a file of their own. `mkdir {junit}; cp a.xml {junit}` means one place.
    are_outputs = len(re.findall(_OUTPUT_PLACEHOLDER, text)) == text.count(PLACEHOLDER)
    numbers = itertools.count() if are_outputs else itertools.repeat(0)
    paths: dict[str, str] = {}

    def next_variable() -> str:
        number = next(numbers)
        name = f"OUTCOME_GATE_JUNIT_{number}"
        paths[name] = f"{folder}/junit-{number}.xml"
        return name

    if isinstance(spec["tests"], str):
        script = re.sub(_ANY_PLACEHOLDER, lambda _: f'"${next_variable()}"', text)
        return _keeping_plugin(script, spec, f'"${pytest_setup.FOLDER_VARIABLE}"'), paths
    words = [re.sub(r"\{junit\}", lambda _: paths[next_variable()], word) for word in spec["tests"]]
    return [_keeping_plugin(word, spec, folder) for word in words], paths


def _keeping_plugin(text: str, spec: TestsSpec, folder: str) -> str:
    """`PYTHONPATH=src pytest` would drop the plugin's folder."""
    if not is_pytest(spec):
        return text
    return re.sub(r"\bPYTHONPATH=(?=\S)", lambda found: f"{found[0]}{folder}:", text)


def _own_reports(spec: TestsSpec, root: str, began: float) -> list[str]:
    """Those that the command names and has just written."""
    named = [os.path.join(root, path) for path in re.findall(_OWN_REPORT, text_of(spec))]
    return [file for file in named if os.path.isfile(file) and os.path.getmtime(file) >= began]


def _refuse_overwritten(finished: process.Finished, reports: list[str]) -> None:
    """After a failure the output may quote the summary of a pytest that a test started."""
    if finished.status or not reports:
        return
    if len(re.findall(_PYTEST_SUMMARY, finished.text)) > len(reports):
        seen = "pytest ran several times, and each report overwrote the last"
        raise Unmet(Reason.BAD_REPORT, f"{seen}. Give each run an artifact of its own")
