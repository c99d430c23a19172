"""`cargo test`. A workspace is one suite, which runs every member."""

from __future__ import annotations

import os
import re
import shlex
import tomllib
from contextlib import suppress
from pathlib import Path

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners import build_folders, cargo_output, compiled
from outcome_gate.kinds.tests.runners.base import Launch, Project, Suite, end_of, holds, table
from outcome_gate.rules.record import Json
from outcome_gate.system.process import Finished

TEST_FILES = r"(^|/)tests/.*\.rs$|(^|/|_)tests?\.rs$"
SETTINGS = r"(?!)"  # The code cannot be built without its own `Cargo.toml`.
_CALL = r"(?P<call>(?<![\w.-])cargo(?:\s+[+-]\S+)*\s+t(?:est)?)(?![\w-])"
_WHOLE_CALL = _CALL + compiled.ARGUMENTS
# The JSON says which source each binary is of. The results themselves are JSON only on nightly.
_FLAGS = "--no-fail-fast --message-format=json-render-diagnostics"
_OTHER_FORMS = (
    r"\s(-q|--quiet|-v+|--verbose|--no-?capture|--show-output|--no-fail-fast"
    r"|--(color|format|message-format)[ =]\S+)(?!\S)"
)
_PLAIN_OUTPUT = {
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_QUIET": "false",
    "CARGO_TERM_VERBOSE": "false",
    "RUST_TEST_NOCAPTURE": "0",
}
_TARGET_VARIABLES = ("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


def find(project: Project) -> list[Suite]:
    manifests = {each: _manifest(project, each) for each in project.folders_with("Cargo.toml")}
    members: dict[str, list[str]] = {}
    for folder in manifests:
        members.setdefault(_workspace_of(folder, manifests), []).append(folder)
    suites = []
    for root, folders in members.items():
        packages = (table(manifests[folder], "package").get("name") for folder in folders)
        command = "cargo test --workspace --no-fail-fast"
        suites.append(Suite(root, "rust", [command], names=tuple(filter(None, packages))))
    return suites


def end_in(command: str, folder: str) -> int | None:
    return end_of(_CALL, command)


def prepare(launch: Launch) -> None:
    launch.env |= _PLAIN_OUTPUT
    tests = launch.trial.tests if launch.trial else []
    wanted = list(filter(None, map(_own_name, tests)))
    is_last = compiled.ends_with(_WHOLE_CALL, launch.command)
    launch.can_be_narrowed = is_last and len(wanted) == len(tests)

    def with_flags(call: re.Match[str]) -> str:
        start, arguments = (re.sub(_OTHER_FORMS, "", part) for part in call.groups())
        if wanted and launch.can_be_narrowed:
            arguments += "" if "--" in arguments.split() else " --"
            arguments += "" if "--exact" in arguments.split() else " --exact"
            arguments += f" {shlex.join(wanted)}"
        return f"{start} {_FLAGS}{arguments}"

    launch.command = re.sub(_WHOLE_CALL, with_flags, launch.command)
    if launch.is_copy:
        _build_in_copy(launch)
    else:
        _build_in_project(launch)


def read(launch: Launch, finished: Finished) -> Report | None:
    output = finished.text
    # The output is quoted in feedback, where the JSON would be of no use.
    finished.output = cargo_output.legible(output).encode()
    return cargo_output.report(output, launch)


def rerun(test: str, folder: str) -> str | None:
    name = _own_name(test)
    return name and shlex.join(["--workspace", "--", "--exact", name])


def _own_name(test: str) -> str | None:
    """As the test binary knows it. A doc test's has a line number, which the id lacks."""
    titles = names.titles(test)
    is_function = "::" in test and all(each.removeprefix("r#").isidentifier() for each in titles)
    return "::".join(titles) if is_function else None


def _build_in_copy(launch: Launch) -> None:
    """Old code must never be built into a folder that the real tree uses."""
    launch.env |= dict.fromkeys(_TARGET_VARIABLES, f"{launch.scratch}/target")
    launch.env |= {"CARGO_NET_OFFLINE": "true", "RUSTC_WRAPPER": ""}  # sccache needs its server.
    if compiled.is_at_own_path(launch):
        launch.env["OUTCOME_GATE_TARGET"] = f"{launch.seen_at}/target"
        reuse = " ".join(f'{name}="$OUTCOME_GATE_TARGET"' for name in _TARGET_VARIABLES)
        launch.command = f'[ ! -w "$OUTCOME_GATE_TARGET" ] || export {reuse}\n{launch.command}'


def _build_in_project(launch: Launch) -> None:
    target = launch.env.get("CARGO_TARGET_DIR")
    is_root = os.path.exists(f"{launch.folder}/Cargo.toml")
    if not target and is_root and not build_folders.may_use(launch.folder, "target"):
        target = launch.env["CARGO_TARGET_DIR"] = build_folders.outside(launch, "target")
    for listing in Path(launch.folder, target or "target").glob("*/deps/*.d"):
        with suppress(OSError):
            _forget_if_stale(listing, launch.folder)


def _forget_if_stale(listing: Path, folder: str) -> None:
    """It names a binary's sources. Those of the workspace have relative paths."""
    with listing.open(errors="replace") as stream:
        _, _, listed = stream.readline().strip().partition(": ")
    sources = [path.replace("\\ ", " ") for path in re.split(r"(?<!\\) ", listed)]
    own = [Path(folder, path) for path in sources if path and not os.path.isabs(path)]
    built = listing.stat().st_mtime
    if any(compiled.is_stale(built, source.stat()) for source in own):
        _, _, unit = listing.stem.rpartition("-")
        for record in listing.parents[1].glob(f".fingerprint/*-{unit}/dep-*"):
            record.unlink()


def _manifest(project: Project, folder: str) -> Json:
    try:
        return tomllib.loads(project.text(folder, "Cargo.toml"))
    except tomllib.TOMLDecodeError:
        return {}


def _workspace_of(folder: str, manifests: dict[str, Json]) -> str:
    """The folder itself, if no workspace around it takes it in."""
    for root in reversed(manifests):
        workspace = table(manifests[root], "workspace")
        if "workspace" not in manifests[root] or not holds(root, folder):
            continue
        path = os.path.relpath(folder or ".", root or ".")
        is_named = path in workspace.get("members", [])
        is_excluded = any(Path(path).is_relative_to(each) for each in workspace.get("exclude", []))
        if root == folder or is_named or not is_excluded:
            return root
    return folder
