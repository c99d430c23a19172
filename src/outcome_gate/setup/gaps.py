"""The parts of a project that its contracts miss."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator

from outcome_gate.formats.patterns import patterns
from outcome_gate.kinds.tests import runners
from outcome_gate.kinds.tests.runners.base import Project, Suite
from outcome_gate.rules.contract import Catalog, Contract
from outcome_gate.rules.text import first_few
from outcome_gate.setup import detect
from outcome_gate.setup.detect import Part
from outcome_gate.setup.diagnosis import Diagnosis, note, problem
from outcome_gate.workspace import tree

_FROM_FIRST_RELEASE = "When source or tests changed, the tests pass."
_SHOWN_FILES = 5
_RENEW = "delete {file} and run `outcome-gate init --yes`, or widen it by hand"


def unchecked_parts(parts: list[Part], catalog: Catalog, root: str) -> list[Part]:
    """A user who has only contracts of their own has chosen what to check."""
    contracts = list(catalog.contracts.values())
    if contracts and not any(contract.has_usual_name for contract in contracts):
        return []
    left = [part for part in parts if not any(_runs(each, part, root) for each in contracts)]
    taken = set(catalog.contracts)
    return [part._replace(name=_take_name(part.name, taken)) for part in left]


def of(catalog: Catalog, root: str, found: Project) -> Iterator[Diagnosis]:
    parts = detect.parts(found, catalog.config)
    for part in unchecked_parts(parts, catalog, root):
        command = part.candidates[0].commands[0]
        missed = f"no contract runs `{command}` in {part.folder or 'the root'}"
        yield note(missed, "run `outcome-gate init --yes`")
    for contract in catalog.contracts.values():
        for folder in {spec["dir"] for spec in contract.artifacts if "dir" in spec}:
            if not found.has(folder, ""):
                fix = "correct its `dir`, or delete it and run `outcome-gate init --yes`"
                yield problem(f"{contract.id} runs in {folder}, which is gone", fix)
        if contract.promise.startswith(_FROM_FIRST_RELEASE):
            own = [part for part in parts if _runs(contract, part, root)]
            yield from _of_old_contract(contract, own, found)


def _of_old_contract(contract: Contract, parts: list[Part], found: Project) -> Iterator[Diagnosis]:
    fix = _RENEW.format(file=os.path.relpath(contract.path, found.root))
    binds = tree.watched_by(contract, found.root)
    for part in parts[:1]:
        should_bind = tree.selector(patterns(part.changed), found.root)
        if missed := [path for path in found.files if should_bind(path) and not binds(path)]:
            files = first_few(missed, _SHOWN_FILES)
            yield note(f"{contract.id} runs no check when these change: {files}", fix)
        if part.candidates[0].kind == "tests" and not contract.has_kind("tests"):
            yield note(
                f"{contract.id} sees only an exit status, so a lost test would not show", fix
            )


def _runs(contract: Contract, part: Part, root: str) -> bool:
    """Whether it runs something in the part's folder, other than another stack's runner."""
    if contract.problem:
        return contract.id == part.name
    for spec in contract.artifacts:
        if spec["kind"] != "tests" and spec["kind"] != "command":
            continue
        command = spec["tests"] if spec["kind"] == "tests" else spec["command"]
        text = command if isinstance(command, str) else " ".join(command)
        names_folder = part.folder and re.search(
            rf"\s(\./)?{re.escape(part.folder)}(/|\s|;|$)", text
        )
        is_there = spec.get("dir", "") == part.folder or names_folder
        if is_there and _may_run(text, part.candidates, os.path.join(root, part.folder)):
            return True
    return False


def _may_run(command: str, candidates: list[Suite], folder: str) -> bool:
    known = _runners_in(command, folder)
    wanted = {name for each in candidates for name in _runners_in(each.commands[0], folder)}
    return not known or not wanted or not known.isdisjoint(wanted)


def _runners_in(command: str, folder: str) -> set[str]:
    every = runners.RUNNERS.items()
    return {name for name, runner in every if runner.end_in(command, folder) is not None} - {
        "reports"
    }


def _take_name(wanted: str, taken: set[str]) -> str:
    numbered = (f"{wanted}-{number}" for number in itertools.count(2))
    name = next(each for each in itertools.chain([wanted], numbered) if each not in taken)
    taken.add(name)
    return name
