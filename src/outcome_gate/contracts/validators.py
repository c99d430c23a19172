"""Finds a named validator's file, and every file that it judges by."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from outcome_gate.contracts import helpers, references
from outcome_gate.contracts.mistakes import suggestion
from outcome_gate.formats import schema
from outcome_gate.rules import limits
from outcome_gate.rules.errors import BadInput, Unmet, explain
from outcome_gate.system import digests
from outcome_gate.system.isolation import isolated, reap

if TYPE_CHECKING:
    from outcome_gate.rules.specs import PinnedFile, Validator

_SCHEMA_ENDINGS = (".json", ".yaml", ".yml")
_INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}
_SHELLS = ("sh", "bash", "zsh", "dash")
_START_BYTES = 65536
_SHOWN_CAUSE = 300  # Characters.


@dataclass
class Pins:
    """Gathers the files that one contract judges by, even those that turn out to be wrong."""

    root: str
    folder: str  # The validators folder.
    is_copy: bool = False  # That folder is not in the tree, as on a branch from before `init`.
    paths: list[str] = field(default_factory=list)

    def add_with_helpers(self, path: str) -> None:
        self.paths += helpers.pinned_with(path, self.folder)


def pin_file(name: str, pins: Pins) -> PinnedFile:
    """The file of that name in the validators folder. Its ending may be left out."""
    path = _find(name, pins)
    pins.paths.append(path)
    return {"name": name, "path": path, "sha256": digests.of_file(path)}


def pin_validator(name: str, pins: Pins) -> Validator:
    file = pin_file(name, pins)
    path = file["path"]
    validator: Validator = {"name": name, "path": path, "sha256": file["sha256"]}
    try:
        if path.lower().endswith(_SCHEMA_ENDINGS):
            validator["schemas"] = _usable_schemas(path, pins)
        else:
            validator["argv"] = [*_interpreter(path), path]
            pins.add_with_helpers(path)
    except (OSError, ValueError, Unmet) as error:
        last_read = os.path.relpath(pins.paths[-1], pins.root)
        cause = str(error).splitlines()[0] if isinstance(error, ValueError) else explain(error)
        raise BadInput(f"{last_read} is no usable validator: {cause[:_SHOWN_CAUSE]}") from None
    return validator


def _find(name: str, pins: Pins) -> str:
    folder = pins.folder
    entries = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    files = [entry for entry in entries if not os.path.isdir(f"{folder}/{entry}")]
    if name in files:
        return f"{folder}/{name}"
    matches = [file for file in files if _stem(file) == name]
    if len(matches) > 1:
        raise BadInput(f"{name!r} could be {' or '.join(matches)}. Write the whole file name")
    if not matches:
        known = [_stem(file) for file in files if not file.startswith(".")]
        shown_folder = os.path.relpath(folder, pins.root)
        raise BadInput(f"no file in {shown_folder}/ is named {name!r}. {suggestion(name, known)}")
    return f"{folder}/{matches[0]}"


def _stem(file: str) -> str:
    stem, _ = os.path.splitext(file)
    return stem


def _usable_schemas(path: str, pins: Pins) -> dict[str, str]:
    files = references.schema_files(path, pins.root, pins.paths)
    cache_key = tuple(map(digests.of_file, files.values()))
    _refuse_uncompilable(tuple(files.items()), cache_key)
    return files


@cache
def _refuse_uncompilable(files: tuple[tuple[str, str], ...], _cache_key: object) -> None:
    """In a child process, since a schema can stall or crash native code."""

    def attempt() -> Iterator[str]:
        try:
            schema.compiled(files)
        except Exception as error:
            pointer = "/".join(map(str, getattr(error, "instance_path", [])))
            yield f"at /{pointer}: {error}" if pointer else str(error)

    errors, fault = isolated(attempt, time.monotonic() + limits.COMPILE_SECONDS)
    reap()
    if errors:
        raise ValueError(errors[0])
    if fault:
        raise ValueError(f"it cannot be compiled: {fault}")


def _interpreter(path: str) -> list[str]:
    """Reading the `#!` line here lets a script run that lost its executable bit in a copy."""
    with digests.open_regular(path) as stream:
        start = stream.read(_START_BYTES)
    first_line, _, _ = start.decode("utf-8-sig", "replace").partition("\n")
    _, ending = os.path.splitext(path)
    if first_line.startswith("#!"):
        argv = shlex.split(first_line.removeprefix("#!"))
    elif ending in _INTERPRETERS:
        argv = [_INTERPRETERS[ending]]
    else:
        argv = []
    is_shell = any(os.path.basename(word) in _SHELLS for word in argv)
    if is_shell and b"\r\n" in start:
        raise ValueError("a shell misreads CRLF line endings. Save it with LF")
    if not start.strip():
        raise ValueError("it is empty, so it would accept anything")
    return argv
