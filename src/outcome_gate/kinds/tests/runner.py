"""Runs a suite's command and reads every report that it writes."""

from __future__ import annotations

import itertools
import json
import os
import re
import shlex
import shutil
import tempfile
import time

from outcome_gate.evidence import pythonpath
from outcome_gate.kinds.tests import junit
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.kinds.tests.rebuild import Copy
    from outcome_gate.rules.specs import Spec

PLACEHOLDER = "{junit}"
PYTEST = r"\bpy\.?test\b"
_ANY_PLACEHOLDER = r"""(["'])\{junit\}\1|\{junit\}"""
_OUTPUT_PLACEHOLDER = r"""(?:[=>]|\s--[\w-]+\s)\s*["']*\{junit\}(?!/)"""
_OWN_REPORT = r"""--junit-?xml[= ]["']?([^\s"';&|]+)"""
_PYTEST_SUMMARY = r"(?m)^=* ?\d+ (?:passed|failed|skipped)\b.* in \d[\d.]*s"
_PLUGIN = "outcome_gate_pytest"


class SuiteRun:
    def __init__(self, finished: process.Finished, report: junit.Report | None) -> None:
        self.finished = finished
        self.report = report
        self.seconds = 0.0
        self.status_excuses_known_failures = False


def text_of(spec: Spec) -> str:
    return spec["tests"] if isinstance(spec["tests"], str) else shlex.join(spec["tests"])


def is_pytest(spec: Spec) -> bool:
    return bool(re.search(PYTEST, text_of(spec)))


def has_later_commands(spec: Spec) -> bool:
    """Whether the shell has more to do after the first runner."""
    return bool(re.search(rf"(?s)({PYTEST}|\{{junit\}}).*(&&|;|(?<!\\)\n)\s*\S", text_of(spec)))


def run(spec: Spec, context: CheckContext, copy: Copy | None = None) -> SuiteRun:
    """`copy` holds older code, which runs confined in place of the real tree."""
    scratch = copy.scratch if copy else None
    with tempfile.TemporaryDirectory(
        prefix="outcome-gate-", dir=scratch, ignore_cleanup_errors=True
    ) as folder:
        command, outputs = _with_report_paths(spec, folder)
        argv, env = context.command(command, spec)
        env |= outputs
        # Python would trust its bytecode after a same-size edit within the second.
        env["PYTHONDONTWRITEBYTECODE"] = "1"
        if is_pytest(spec) or not outputs:
            _ask_pytest(env, folder, ["*"] if copy else spec["known_failures"])
        began, began_at = time.monotonic(), time.time()
        finished = copy.execute(argv, env) if copy else context.execute(argv, env)

        sessions = junit.files_at(f"{folder}/sessions")
        others = [file for path in outputs.values() for file in junit.files_at(path)]
        if not sessions:
            others += _reports_without_plugin(
                spec, folder, copy.folder if copy else context.tree, began_at
            )
            _refuse_overwritten(finished, others)
        report = junit.read([*sessions, *others], copy.seen_at if copy else context.tree)
        if report and not all(map(os.path.getsize, sessions)):
            report.cut_short = True
        suite_run = SuiteRun(finished, report)
        suite_run.seconds = time.monotonic() - began
        if report:
            suite_run.status_excuses_known_failures = report.files == len(sessions)
        return suite_run


def _with_report_paths(spec: Spec, folder: str) -> tuple[str | list[str], dict[str, str]]:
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
        return _keeping_plugin(script, spec, '"$OUTCOME_GATE_PYTEST"'), paths
    words = [re.sub(r"\{junit\}", lambda _: paths[next_variable()], word) for word in spec["tests"]]
    return [_keeping_plugin(word, spec, folder) for word in words], paths


def _keeping_plugin(text: str, spec: Spec, folder: str) -> str:
    """`PYTHONPATH=src pytest` would drop the plugin's folder."""
    if not is_pytest(spec):
        return text
    return re.sub(r"\bPYTHONPATH=(?=\S)", lambda found: f"{found[0]}{folder}:", text)


def _ask_pytest(env: dict[str, str], folder: str, known_failures: list[str]) -> None:
    """The options serve where the plugin cannot load, as under `python -I`."""
    own_options = env.get("PYTEST_ADDOPTS", "")
    report_option = f"--junitxml={folder}/pytest.xml"
    options = [report_option]
    if known_failures:
        options += ["--maxfail=0", "--continue-on-collection-errors"]
    env["PYTEST_ADDOPTS"] = f"{shlex.join(options)} {own_options}"
    env["OUTCOME_GATE_PYTEST"] = folder
    pythonpath.put_first(env, folder)
    request = {
        "known_failures": known_failures,
        "report_option": report_option,
        "own_options": own_options,
    }
    _write(f"{folder}/request.json", json.dumps(request))
    _install_plugin(folder)


def _install_plugin(folder: str) -> None:
    """As an entry point, because pytest stops if a plugin that `-p` names cannot be imported."""
    for name in ("sessions", _PLUGIN, f"{_PLUGIN}-1.dist-info"):
        os.mkdir(f"{folder}/{name}")
    for name in ("__init__.py", "names.py", "pytest_plugin.py"):
        shutil.copyfile(os.path.join(os.path.dirname(__file__), name), f"{folder}/{_PLUGIN}/{name}")
    details = f"{folder}/{_PLUGIN}-1.dist-info"
    _write(f"{details}/METADATA", f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n")
    _write(f"{details}/entry_points.txt", f"[pytest11]\n{_PLUGIN} = {_PLUGIN}.pytest_plugin\n")


def _write(file: str, text: str) -> None:
    with open(file, "w", encoding="utf-8") as stream:
        stream.write(text)


def _reports_without_plugin(spec: Spec, folder: str, root: str, began_at: float) -> list[str]:
    """The gate's own file, and any that the command names and has just written."""
    named = [os.path.join(root, path) for path in re.findall(_OWN_REPORT, text_of(spec))]
    written = [
        file for file in named if os.path.isfile(file) and os.path.getmtime(file) >= began_at
    ]
    return [*junit.files_at(f"{folder}/pytest.xml"), *written]


def _refuse_overwritten(finished: process.Finished, reports: list[str]) -> None:
    sessions = len(re.findall(_PYTEST_SUMMARY, finished.text)) if not finished.status else 0
    if 0 < len(reports) < sessions:
        seen = "pytest ran several times, and each report overwrote the last"
        raise Unmet(Reason.BAD_REPORT, f"{seen}. Give each run an artifact of its own")
