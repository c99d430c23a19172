"""Names whatever would switch the gate off, or keep it from judging."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from outcome_gate import hosts
from outcome_gate.hosts import switches
from outcome_gate.kinds.sql.databases import is_postgres
from outcome_gate.receipts import log
from outcome_gate.rules.contract import Catalog
from outcome_gate.rules.record import Json
from outcome_gate.rules.turn import Place
from outcome_gate.runs import turns
from outcome_gate.setup import detect, gaps, repository, settings
from outcome_gate.setup.diagnosis import Diagnosis, note, ok, problem
from outcome_gate.setup.doctor_hooks import HookExamination
from outcome_gate.system import confinement, store
from outcome_gate.system.extras import extra_missing
from outcome_gate.workspace import project

if TYPE_CHECKING:
    from outcome_gate.rules.specs import Spec

_MANAGED_SETTINGS = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)
_ON = ("1", "true", "yes", "on")
_PROBE_BYTES = 4096


def examine(place: Place, host_name: str) -> Iterator[Diagnosis]:
    by_file: dict[str, Json] = {}
    for file in _settings_files(place.project, host_name):
        try:
            by_file[file] = settings.read(Path(file))
        except settings.BadSettings as error:
            yield problem(error.problem, "correct that file")
    if unwritable := _of_storage(place.project):
        yield unwritable
        if store.path() in unwritable.text:
            return  # All that follows needs the gate's own state.
    turn = turns.begin(place)
    if cause := turn.baseline.problem:
        yield problem(f"no baseline can be taken: {cause}", "make `git status` work here")
    yield from HookExamination(host_name, turn).of_settings(by_file)
    if host_name == "claude":
        yield from _of_claude_settings(by_file)
        yield from _of_variables(by_file)
        yield from _of_task_tools(by_file)
    else:
        yield from _of_other_settings(host_name, by_file)
    if commit := project.kept_commit(place.project):
        yield note(f"this branch is from before `init`, so the contracts of {commit[:12]} judge it")
    yield from _of_contracts(turn)
    yield from gaps.of(turn, place.tree, detect.survey(Path(place.tree)))
    yield _of_confinement()


def _settings_files(root: str, host_name: str) -> list[str]:
    folders = (root, repository.top_of(Path(root)))
    names = hosts.load(host_name).SETTINGS.values()
    files = [f"{folder}/{name}" for folder in folders for name in names]
    if host_name == "claude":
        files = [*switches.settings_files(root), *files, *_MANAGED_SETTINGS]
    return list(dict.fromkeys(files))


def _of_storage(root: str) -> Diagnosis | None:
    path = log.path_of(root)
    try:
        if os.path.lexists(path):
            os.close(log.open_locked(path))
        store.make_folder(store.path())
        for folder in (os.path.dirname(path), store.path()):
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        text = f"{error.filename or path} cannot be written: {error.strerror}"
        return problem(text, "make it writable")
    return None


def _of_claude_settings(by_file: dict[str, Json]) -> Iterator[Diagnosis]:
    for file, content in by_file.items():
        if content.get("disableAllHooks"):
            yield problem(f"disableAllHooks is set in {file}", "remove that key")
        if file in _MANAGED_SETTINGS and content.get("allowManagedHooksOnly"):
            yield problem(f"allowManagedHooksOnly is set in {file}", "remove that key")
        if file.endswith("/settings.json") and settings.our_hooks(content):
            yield note("Claude Code reads shared settings only from the folder in which it starts")


def _of_variables(by_file: dict[str, Json]) -> Iterator[Diagnosis]:
    by_source = {file: content.get("env", {}) for file, content in by_file.items()}
    for source, env in {"the environment": os.environ, **by_source}.items():
        for name in switches.NO_HOOKS:
            if str(env.get(name)).strip().lower() in _ON:
                yield problem(f"{name}, which switches hooks off, is set in {source}", "unset it")


def _of_task_tools(by_file: dict[str, Json]) -> Iterator[Diagnosis]:
    env = dict(os.environ)
    for content in by_file.values():
        env |= {name: str(value) for name, value in content.get("env", {}).items()}
    if env.get("CLAUDE_CODE_ENABLE_TASKS", "1").lower() not in _ON:
        yield problem("CLAUDE_CODE_ENABLE_TASKS turns the task tools off", "unset it")
    if env.get(switches.TASK_TOOLS, "").lower() not in _ON:
        cause = f"the task tools are off, since {switches.TASK_TOOLS} is not 1"
        yield problem(f"{cause}: only the end of a turn is gated", "run `outcome-gate init`")


def _of_other_settings(host_name: str, by_file: dict[str, Json]) -> Iterator[Diagnosis]:
    for file, content in by_file.items():
        if content.get("disableAllHooks") or content.get("hooksConfig", {}).get("enabled") is False:
            yield problem(f"{file} turns hooks off", "remove that setting")
    if caution := hosts.load(host_name).CAUTION:
        yield note(caution)


def _of_contracts(catalog: Catalog) -> Iterator[Diagnosis]:
    contracts = catalog.contracts.values()
    mistakes = [catalog.config.problem, *(contract.problem for contract in contracts)]
    for mistake in filter(None, mistakes):
        yield problem(mistake, "correct that file")
    if not contracts:
        yield note(
            "there is no contract yet, so nothing is gated. `outcome-gate new ID` writes one"
        )
    for contract in contracts:
        for extra in filter(None, map(_missing_extra, contract.artifacts)):
            _, _, how_to_install = str(extra_missing(extra)).partition(". ")
            yield problem(f"{contract.id} needs the {extra} extra", how_to_install)


def _missing_extra(spec: Spec) -> str | None:
    if spec["kind"] == "url" and spec["browser"] and not find_spec("playwright"):
        return "browser"
    if spec["kind"] == "sql":
        database = os.path.expandvars(spec["database"].replace("${env:", "${"))
        if is_postgres(database) and not find_spec("psycopg"):
            return "postgres"
    return None


def _of_confinement() -> Diagnosis:
    try:
        tool = confinement.find()
    except confinement.Unavailable as error:
        return note(
            f"old code is never run here, because {error}. "
            "Tests are compared by the last list and the files' text",
            f"for a surer comparison, {error.fix}",
        )
    return ok(
        f"old code runs only confined, by {tool.name}: a probe inside it could not write or connect"
    )
