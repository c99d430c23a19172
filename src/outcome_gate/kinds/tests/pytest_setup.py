"""Gets the gate's plugin, and options that stand in for it, into the user's pytest."""

from __future__ import annotations

import json
import os
import shlex
import shutil

from outcome_gate.evidence import pythonpath
from outcome_gate.rules.record import Record

FOLDER_VARIABLE = "OUTCOME_GATE_PYTEST"
_PLUGIN = "outcome_gate_pytest"


class Trial(Record):
    """A run that is no verdict. Only pytest can be told of it: other runners run everything."""

    files: list[str] | None  # None: all.
    tests: list[str]  # Of those files. With none, all.
    other_versions: dict[str, str] | None  # Unless None, files load leniently, with these imports.


def sessions_folder(folder: str) -> str:
    """The plugin keeps each session's report there."""
    return f"{folder}/sessions"


def report_without_plugin(folder: str) -> str:
    return f"{folder}/pytest.xml"


def prepare(
    env: dict[str, str], folder: str, known_failures: list[str], trial: Trial | None
) -> None:
    """The options serve where the plugin cannot load, as under `python -I`."""
    own_options = env.get("PYTEST_ADDOPTS", "")
    report_option = f"--junitxml={report_without_plugin(folder)}"
    options = [report_option]
    if known_failures:
        options += ["--maxfail=0", "--continue-on-collection-errors"]
    env["PYTEST_ADDOPTS"] = f"{shlex.join(options)} {own_options}"
    env[FOLDER_VARIABLE] = folder
    pythonpath.put_first(env, folder)
    request = {
        "known_failures": known_failures,
        "report_option": report_option,
        "own_options": own_options,
        "trial": trial.to_json() if trial else None,
    }
    _write(f"{folder}/request.json", json.dumps(request))
    _install_plugin(folder)


def _install_plugin(folder: str) -> None:
    """As an entry point, because pytest stops if a plugin that `-p` names cannot be imported."""
    details = f"{folder}/{_PLUGIN}-1.dist-info"
    for made in (sessions_folder(folder), f"{folder}/{_PLUGIN}", details):
        os.mkdir(made)
    source = os.path.dirname(__file__)
    for name in ("__init__.py", "names.py", "pytest_plugin.py", "pytest_trial.py"):
        shutil.copyfile(f"{source}/{name}", f"{folder}/{_PLUGIN}/{name}")
    _write(f"{details}/METADATA", f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n")
    _write(f"{details}/entry_points.txt", f"[pytest11]\n{_PLUGIN} = {_PLUGIN}.pytest_plugin\n")


def _write(file: str, text: str) -> None:
    with open(file, "w", encoding="utf-8") as stream:
        stream.write(text)
