"""pytest. It gets the gate's plugin, and options that stand in where that cannot load."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from pathlib import Path

from outcome_gate.evidence import pythonpath
from outcome_gate.kinds.tests import junit
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners import django, python, reports
from outcome_gate.kinds.tests.runners.base import Launch, Project, Suite, end_of, outwards
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system.process import Finished

TEST_FILES = rf"{python.TEST_MODULE}|(^|/)conftest\.py$"
SETTINGS = (
    r"(^|/)(noxfile\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|\.coveragerc)$"
)
_CALL = r"\bpy\.?test\b"
_FOLDER_VARIABLE = "OUTCOME_GATE_PYTEST"
_PLUGIN = "outcome_gate_pytest"
_PLUGIN_FILES = (
    "names.py",
    "runners/injected/lenient.py",
    "runners/injected/pytest_plugin.py",
    "runners/injected/pytest_trial.py",
)
_OWN_REPORT = r"""--junit-?xml[= ]["']?([^\s"';&|]+)"""
_SUMMARY = r"(?m)^=* ?\d+ (?:passed|failed|skipped)\b.* in \d[\d.]*s"
_SETTINGS_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml")
_FOR_PYTEST_DJANGO = r"(?ms)^\[(tool[.:])?pytest\b((?!^\[).)*(DJANGO_SETTINGS_MODULE|--ds\b)"
_DJANGO_SET_UP = r"django\.setup\(|settings\.configure\(|DJANGO_SETTINGS_MODULE"


def find(project: Project) -> list[Suite]:
    parts = list(python.parts(project))
    if not parts and _is_configured(project, ""):
        parts = [""]
    suites = []
    for folder in parts:
        options = _django_options(project, folder) if django.is_project(project, folder) else []
        if options is None:
            continue
        ignored = [f"--ignore={inner}" for inner in python.inner_parts(project, folder)]
        arguments = shlex.join(["-q", *options, *ignored])
        commands = python.commands(project, folder, f"-m pytest {arguments}")
        if not python.has_environment(project, folder):  # Another's pytest would lack its packages.
            commands.append(f"pytest {arguments}")
        suites.append(Suite(folder, python.STACK, commands, names=python.names(project, folder)))
    return suites


def end_in(command: str, folder: str) -> int | None:
    return end_of(_CALL, command)


def prepare(launch: Launch) -> None:
    """The options serve where the plugin cannot load, as under `python -I`."""
    reports.prepare(launch)
    env, folder = launch.env, launch.scratch
    own_options = env.get("PYTEST_ADDOPTS", "")
    report_option = f"--junitxml={folder}/pytest.xml"
    options = [report_option]
    if launch.tolerated:
        options += ["--maxfail=0", "--continue-on-collection-errors"]
    env["PYTEST_ADDOPTS"] = f"{shlex.join(options)} {own_options}"
    env[_FOLDER_VARIABLE] = folder
    pythonpath.put_first(env, folder)
    launch.command = pythonpath.keeping(launch.command, _FOLDER_VARIABLE)
    request = {
        "known_failures": launch.tolerated,
        "report_option": report_option,
        "own_options": own_options,
        "trial": launch.trial._asdict() if launch.trial else None,
    }
    Path(folder, "request.json").write_text(json.dumps(request), encoding="utf-8")
    _install_plugin(Path(folder))


def read(launch: Launch, finished: Finished) -> Report | None:
    sessions = junit.files_at(f"{launch.scratch}/sessions")  # The plugin keeps each one's report.
    others = reports.files(launch)
    if not sessions:
        others += junit.files_at(f"{launch.scratch}/pytest.xml")
        others += reports.written_since_launch(launch, re.findall(_OWN_REPORT, launch.command))
        _refuse_overwritten(finished, others)
    report = junit.read([*sessions, *others], launch.seen_at)
    if report:
        report.was_cut_short |= not all(map(os.path.getsize, sessions))
        had_plugin = report.file_count == len(sessions)
        launch.can_be_narrowed = launch.excuses_in_status = had_plugin
    return report


def rerun(test: str, folder: str) -> str | None:
    return None


def _is_configured(project: Project, folder: str) -> bool:
    settings = "".join(project.text(folder, name) for name in _SETTINGS_FILES)
    return "pytest" in settings or project.has(folder, "conftest.py")


def _django_options(project: Project, folder: str) -> list[str] | None:
    """None if nothing sets Django up for pytest, and Django's own runner will do."""
    around = outwards(folder)
    settings = "\n".join(project.text(each, name) for each in around for name in _SETTINGS_FILES)
    if re.search(_FOR_PYTEST_DJANGO, settings):
        return ["-o", "required_plugins=pytest-django"]  # Without it, every test would only fail.
    conftests = [project.text(each, "conftest.py") for each in [*around, f"{folder or '.'}/tests"]]
    is_set_up_by_hand = re.search(_DJANGO_SET_UP, "".join(conftests))
    has_own_runner = folder in (suite.folder for suite in django.find(project))
    return None if has_own_runner and not is_set_up_by_hand else []


def _install_plugin(folder: Path) -> None:
    """As an entry point, because pytest stops if a plugin that `-p` names cannot be imported."""
    (folder / "sessions").mkdir()
    package = folder / _PLUGIN
    (package / "runners/injected").mkdir(parents=True)
    (package / "__init__.py").touch()
    for name in _PLUGIN_FILES:
        shutil.copyfile(Path(__file__).parents[1] / name, package / name)
    details = folder / f"{_PLUGIN}-1.dist-info"
    details.mkdir()
    (details / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n")
    entry = f"{_PLUGIN} = {_PLUGIN}.runners.injected.pytest_plugin"
    (details / "entry_points.txt").write_text(f"[pytest11]\n{entry}\n")


def _refuse_overwritten(finished: Finished, files: list[str]) -> None:
    """After a failure the output may quote the summary of a pytest that a test started."""
    if finished.status or not files:
        return
    if len(re.findall(_SUMMARY, finished.text)) > len(files):
        seen = "pytest ran several times, and each report overwrote the last"
        raise Unmet(Reason.BAD_REPORT, f"{seen}. Give each run an artifact of its own")
