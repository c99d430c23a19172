"""`go test`. Each module is a suite, since `./...` stops at a nested one."""

from __future__ import annotations

import os
import re
import shlex

from outcome_gate.kinds.tests import names
from outcome_gate.kinds.tests.junit import Report
from outcome_gate.kinds.tests.runners import compiled, go_cache, go_events
from outcome_gate.kinds.tests.runners.base import (
    Launch,
    Project,
    Suite,
    Trial,
    end_of,
    holds,
)
from outcome_gate.system.process import Finished

TEST_FILES = r"_test\.go$"
SETTINGS = r"(?!)"  # The code cannot be built without its own `go.mod`.
_CALL = r"(?P<call>(?<![\w.-])go\s+(?:-C[ =]\S+\s+)?test(?:\s+-C[ =]\S+)?)(?![\w-])"
_WHOLE_CALL = _CALL + compiled.ARGUMENTS
_FLAGS = "-json -count=1"  # With a count, Go takes no result from its cache.
_FAIL_FAST = r"\s--?failfast(=true)?(?!\S)"
_EVERY_PACKAGE = r"(?<=\s)\./\.\.\.(?!\S)"
_IGNORED_BY_GO = r"(^|/)_"


def find(project: Project) -> list[Suite]:
    modules = project.folders_with("go.mod")
    with_tests = {_module_of(path, modules) for path in project.files if path.endswith("_test.go")}
    suites = []
    for folder in modules:
        if folder not in with_tests or re.search(_IGNORED_BY_GO, folder):
            continue
        commands = ["go test ./..."]
        if project.folders_with("go.work"):  # It refuses a module that it does not list.
            commands.append("GOWORK=off go test ./...")
        module = go_events.module_path(project.text(folder, "go.mod"))
        suites.append(Suite(folder, "go", commands, names=(module,) if module else ()))
    return suites


def end_in(command: str, folder: str) -> int | None:
    return end_of(_CALL, command)


def prepare(launch: Launch) -> None:
    launch.can_be_narrowed = compiled.ends_with(_WHOLE_CALL, launch.command)

    def with_flags(call: re.Match[str]) -> str:
        arguments = re.sub(_FAIL_FAST, "", call["arguments"])
        if launch.trial and launch.can_be_narrowed:
            arguments = _narrowed(arguments, launch.trial, launch.folder)
        return f"{call['call']} {_FLAGS}{arguments}"

    launch.command, calls = re.subn(_WHOLE_CALL, with_flags, launch.command)
    if not calls:  # Only as a last resort, since any `go` that a test starts obeys them too.
        launch.env["GOFLAGS"] = f"{launch.env.get('GOFLAGS', '')} {_FLAGS}".strip()
    if launch.is_copy:
        launch.env["GOCACHE"] = go_cache.writable(launch.env, f"{launch.scratch}/go-build")
        launch.env["GOTMPDIR"] = launch.scratch


def read(launch: Launch, finished: Finished) -> Report | None:
    stream = finished.text
    # The output is quoted in feedback, where events would be of no use.
    finished.output = go_events.legible(stream).encode()
    return go_events.report(stream, launch.folder)


def rerun(test: str, folder: str) -> str | None:
    file, _, _ = test.partition("::")
    if not _is_function(test):
        return None
    levels = [*names.titles(test), *filter(None, names.parameters(test).split("/"))]
    pattern = "/".join(f"^{re.escape(level)}$" for level in levels)
    return shlex.join([_package_of(file), "-run", pattern])


def _narrowed(arguments: str, trial: Trial, folder: str) -> str:
    files = [file for file in trial.files or [] if _is_own_test_file(file, folder)]
    if files:
        packages = shlex.join(sorted(set(map(_package_of, files))))
        arguments = re.sub(_EVERY_PACKAGE, lambda _: packages, arguments)
    if not trial.tests or not all(map(_is_function, trial.tests)):
        return arguments
    functions = "|".join(sorted({names.titles(test)[-1] for test in trial.tests}))
    return f" -run {shlex.quote(f'^({functions})$')}{arguments}"


def _is_function(test: str) -> bool:
    return "::" in test and names.titles(test)[-1].isidentifier()


def _is_own_test_file(file: str, folder: str) -> bool:
    parts = file.split("/")
    between = ("/".join(parts[:length]) for length in range(1, len(parts)))
    is_nested = any(os.path.exists(f"{folder}/{each}/go.mod") for each in between)
    return file.endswith("_test.go") and os.path.exists(f"{folder}/{file}") and not is_nested


def _package_of(file: str) -> str:
    return f"./{os.path.dirname(file)}".rstrip("/")


def _module_of(path: str, modules: list[str]) -> str | None:
    around = (folder for folder in reversed(modules) if holds(folder, path))
    return next(around, None)
