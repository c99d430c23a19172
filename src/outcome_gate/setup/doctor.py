"""Proves that the registered command blocks, and names whatever would switch the gate off."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from outcome_gate import hosts
from outcome_gate.hosts import switches
from outcome_gate.kinds.sql.databases import is_postgres
from outcome_gate.receipts import log
from outcome_gate.rules import limits
from outcome_gate.rules.contract import Catalog
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.rules.turn import Place
from outcome_gate.runs import turns
from outcome_gate.setup import registration, settings
from outcome_gate.setup.rehearsal import Rehearsal
from outcome_gate.system import confinement, store
from outcome_gate.system.extras import extra_missing

MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)
ON = ("1", "true")
PROBE = (
    "artifacts: {result: {file: result.txt, contains: real}, program: {command: test -d contracts}}"
)


class Result(NamedTuple):
    level: str  # "ok", "note" or "problem"
    text: str
    fix: str = ""


def examine(place: Place, host_name: str) -> Iterator[Result]:
    root, host = place.project, hosts.load(host_name)
    own = [f"{root}/{name}" for name in dict.fromkeys(host.SETTINGS.values())]
    loaded: dict[str, Json] = {}
    for file in [*switches.settings_files(root), *MANAGED] if host_name == "claude" else own:
        try:
            loaded[file] = settings.read(Path(file))
        except BadInput as error:
            yield Result("problem", str(error).partition(". Correct")[0], "correct that file")
    yield from (storage := list(of_storage(root)))
    if any(store.path() in result.text for result in storage):
        return
    found = turns.begin(place)
    if found.baseline.problem:
        yield Result(
            "problem",
            f"no baseline can be taken: {found.baseline.problem}",
            "make `git status` work here",
        )
    yield from of_registration(host_name, loaded, found)
    yield from of_claude(loaded) if host_name == "claude" else of_other(host_name, loaded)
    yield from of_contracts(found)
    yield from of_confinement()


def has_plugin(loaded: dict[str, Json]) -> bool:
    said = [
        switch
        for file in loaded.values()
        for switch in switches.in_settings(file)
        if "enabledPlugins" in switch
    ]
    return bool(said) and said[-1].startswith(switches.ON)


def of_registration(host_name: str, loaded: dict[str, Json], found: Catalog) -> Iterator[Result]:
    host, again = (
        hosts.load(host_name),
        f"run `outcome-gate init{'' if host_name == 'claude' else f' --host {host_name}'}`",
    )
    files = {
        file: hooks for file, content in loaded.items() if (hooks := settings.our_hooks(content))
    }
    if not files and has_plugin(loaded):
        yield proof(
            host_name,
            {name: registration.command(host_name, name, "shared") for name in host.EVENTS},
            again,
        )
    elif not files:
        yield Result("problem", f"no hook is registered for {host.TITLE}", again)
    if len(files) > 1 or any(
        len(hooks) > 1 for events in files.values() for hooks in events.values()
    ):
        yield Result(
            "problem",
            f"the gate is registered twice: {', '.join(files)}",
            f"remove one, or {again}",
        )
    elif files and has_plugin(loaded):
        yield Result(
            "note", "both the plugin and the settings register the gate; each event is judged once"
        )
    for file, events in files.items():
        commands = {name: host.command_of(hooks[0]) for name, hooks in events.items()}
        if absent := [
            name for name in host.EVENTS if name not in events or "if" in events[name][0]
        ]:
            yield Result("problem", f"{file} has no working hook for {', '.join(absent)}", again)
            continue
        words = shlex.split(
            next(commands[name] for name, moment in host.EVENTS.items() if moment == "prompt")
        )
        if not shutil.which(words[0]):
            what = (
                "the registered interpreter is gone" if "/" in words[0] else "this is not on PATH"
            )
            yield Result(
                "problem",
                f"{what}: {words[0]}",
                again if "/" in words[0] else "add its folder to PATH",
            )
        if host_name == "claude" and "statusMessage" not in events["Stop"][0]:
            yield Result(
                "note", "each block at Stop also shows the model the hook's whole command", again
            )
        yield from of_timeouts(host, events, found, again)
        yield proof(host_name, commands, again)


def of_timeouts(
    host: hosts.Host, events: dict[str, list[Json]], found: Catalog, again: str
) -> Iterator[Result]:
    for name in (name for name, moment in host.EVENTS.items() if moment in ("task_done", "stop")):
        hook = events[name][0]
        told = registration.seconds_in(host.command_of(hook))
        if (allowed := host.seconds_of(hook)) < told:
            yield Result(
                "problem",
                f"the host's timeout for {name} is {allowed:g} s, and a late hook lets the work through",
                again,
            )
        for contract in found.contracts.values():
            if contract.timeout > min(told, allowed) - limits.REPLY_SECONDS:
                yield Result(
                    "problem",
                    f"the host's timeout for {name} is shorter than that of {contract.id}",
                    again,
                )
                break


def proof(host_name: str, commands: dict[str, str], again: str) -> Result:
    """A block alone proves nothing, since a broken gate blocks too. The receipts must show a real verdict."""
    moments = [
        moment
        for moment in hosts.load(host_name).EVENTS.values()
        if moment in ("task_done", "stop")
    ]
    with tempfile.TemporaryDirectory(prefix="outcome-gate-doctor-") as folder:
        stage = Rehearsal(folder, host_name)
        stage.write("contracts/probe.yaml", PROBE)
        try:
            stage.send(commands, "prompt", session="doctor", text="[contract:probe]")
            answers = [
                stage.claim(commands, moment, "doctor", "[contract:probe]") for moment in moments
            ]
            stage.write("result.txt", "real")
            answers.append(stage.claim(commands, "stop", "doctor", ""))
        except subprocess.TimeoutExpired:
            return Result("problem", "the registered command hangs", again)
        blocks = [
            b'"block"' in answer.stdout and answer.returncode == stage.host.BLOCK_STATUS
            for answer in answers
        ]
        states = [receipt["state"] for receipt in stage.outcomes()]
    if blocks == [*[True] * len(moments), False] and states == [
        *["missing"] * len(moments),
        "verified",
    ]:
        return Result(
            "ok",
            f"{stage.host.TITLE}: the registered command blocked a false claim and passed its repair",
        )
    telling = answers[-1] if states[:1] == ["missing"] and blocks[-1] else answers[0]
    said = (
        (telling.stderr or telling.stdout).decode(errors="replace").partition("\nNext:")[0].strip()
    )
    return Result(
        "problem",
        f"the registered command does not judge a claim. It said: {said[-300:] or 'nothing'}",
        again,
    )


def of_claude(loaded: dict[str, Json]) -> Iterator[Result]:
    env = dict(os.environ)
    for file, content in loaded.items():
        env |= {name: str(value) for name, value in content.get("env", {}).items()}
        for key in ("disableAllHooks", *(["allowManagedHooksOnly"] if file in MANAGED else [])):
            if content.get(key):
                yield Result("problem", f"{key} is set in {file}", "remove that key")
        if file.endswith("/settings.json") and settings.our_hooks(content):
            yield Result(
                "note",
                "Claude Code reads the shared settings only when it starts in the project's root",
            )
    if env.get("CLAUDE_CODE_ENABLE_TASKS", "1").lower() not in ON:
        yield Result("problem", "CLAUDE_CODE_ENABLE_TASKS turns the task tools off", "unset it")
    if env.get(switches.TASK_TOOLS, "").lower() not in ON:
        text = f"the task tools are off, since {switches.TASK_TOOLS} is not 1: only the end of a turn is gated"
        yield Result("problem", text, "run `outcome-gate init`")


def of_other(host_name: str, loaded: dict[str, Json]) -> Iterator[Result]:
    for file, content in loaded.items():
        if content.get("disableAllHooks") or content.get("hooksConfig", {}).get("enabled") is False:
            yield Result("problem", f"{file} turns hooks off", "remove that setting")
    if caution := hosts.load(host_name).CAUTION:
        yield Result("note", caution)


def of_contracts(found: Catalog) -> Iterator[Result]:
    contracts = list(found.contracts.values())
    for problem in filter(
        None, [found.config.problem, *(contract.problem for contract in contracts)]
    ):
        yield Result("problem", problem, "correct that file")
    if not contracts:
        yield Result(
            "note",
            "there is no contract yet, so nothing is gated. `outcome-gate new ID` writes one",
        )
    for contract, spec in [(each, spec) for each in contracts for spec in each.artifacts]:
        database = os.path.expandvars(spec.get("database", "").replace("${env:", "${"))
        for extra, module, used in (
            ("browser", "playwright", spec.get("browser")),
            ("postgres", "psycopg", is_postgres(database)),
        ):
            if used and not find_spec(module):
                yield Result(
                    "problem",
                    f"{contract.id} needs the {extra} extra",
                    str(extra_missing(extra)).partition(". ")[2],
                )


def of_confinement() -> Iterator[Result]:
    try:
        tool = confinement.find()
    except confinement.Unavailable as error:
        text = f"old code is never run here, because {error}. Lost tests are found from the last list and the files' text"
        yield Result("note", text, f"for a surer comparison, {error.fix}")
    else:
        yield Result(
            "ok",
            f"old code runs only confined, by {tool.name}: a probe inside it could not write or connect",
        )


def of_storage(root: str) -> Iterator[Result]:
    path = log.path_of(root)
    try:
        if os.path.lexists(path):
            os.close(log.open_locked(path))
        store.make_folder(store.path())
        for folder in (os.path.dirname(path), store.path()):
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(bytes(4096))
    except OSError as error:
        yield Result(
            "problem",
            f"{error.filename or path} cannot be written: {error.strerror}",
            "make it writable",
        )
