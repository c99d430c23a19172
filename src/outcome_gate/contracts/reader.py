"""Turns the config's file and each contract's file into the values that a run pins."""

from __future__ import annotations

import os
import re
from typing import Any

from outcome_gate.contracts import artifacts, helpers, kept, promises
from outcome_gate.contracts.source import Source, seconds
from outcome_gate.contracts.validators import Pins
from outcome_gate.formats.patterns import patterns
from outcome_gate.formats.yamltext import listed
from outcome_gate.rules.contract import Config, Contract, When
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.system import digests
from outcome_gate.workspace import project

NAME = re.compile(r"\w[\w.-]{0,99}")  # A contract's id.
_USUAL_FOLDERS = ("contracts", f"{project.FOLDER}/contracts")


def read_config(root: str, last: Config | None) -> Config:
    """A config that cannot be read keeps the last readable values, so that contracts still bind."""
    source = Source(f"{root}/{project.CONFIG}", root)
    try:
        config = _config(source, source.load() or {})
        _refuse_absent_folder(source, root, config.contracts)
    except BadInput as error:
        config = last.copy() if last else _config(source, {})
        config.problem = str(error)
    return config


def named_folders(root: str) -> list[str]:
    """For the contracts and the validators, whether or not they are there."""
    source = Source(f"{root}/{project.CONFIG}", root)
    try:
        config = _config(source, source.load() or {})
    except BadInput:
        config = _config(source, {})
    return [config.contracts, config.validators]


def read_contracts(
    paths: list[str], root: str, config: Config, last: dict[str, Contract]
) -> dict[str, Contract]:
    contracts: dict[str, Contract] = {}
    for path in paths:
        name = _id_of(path)
        contract = read_contract(path, root, config, last.get(name))
        if twin := contracts.get(name):
            shown_path = os.path.relpath(path, root)
            twin.problem = f"{shown_path}:1: another file has the id {name!r}. Rename one"
            twin.pins |= contract.pins
        else:
            contracts[name] = contract
    return contracts


def read_contract(path: str, root: str, config: Config, last: Contract | None = None) -> Contract:
    """A contract that cannot be used has a `problem`, and keeps its last `when` and `every`."""
    source = Source(path, root)
    validators = os.path.normpath(os.path.join(root, config.validators))
    pins = Pins(root, folder=validators, is_copy=kept.is_copy(validators))
    contract = Contract.blank(_id_of(path), path)
    if last:
        contract.when = last.when
        contract.every = last.every
    try:
        _fill(contract, source, pins)
    except BadInput as error:
        contract.problem = str(error)
    contract.pins = {path: source.sha256 or digests.of_file(path)}
    contract.pins |= {file: digests.of_file(file) for file in pins.paths}
    return contract


def _config(source: Source, written: Any) -> Config:
    keys = source.checked(written, "config")
    return Config(
        contracts=keys["contracts"],
        validators=keys["validators"],
        require_contract=keys["require_contract"],
        stalled_after=seconds(keys["stalled_after"]),
        problem=None,
    )


def _refuse_absent_folder(source: Source, root: str, folder: str) -> None:
    # git keeps no empty folder, so the ones that `init` makes may be absent from a clone.
    if folder in _USUAL_FOLDERS or os.path.isdir(os.path.join(root, folder)):
        return
    raise source.error(("contracts",), f"there is no folder {folder}. Make it, or correct the name")


def _id_of(path: str) -> str:
    name, _ = os.path.splitext(os.path.basename(path))
    return name


def _fill(contract: Contract, source: Source, pins: Pins) -> None:
    """What was read before an error stays. `when` comes first, so that a broken contract binds."""
    written = source.load()
    if isinstance(written, dict) and "when" in written:
        contract.when = _when(source, written["when"])
    keys = source.checked(written, "contract")
    if "when" not in keys:
        contract.when = When.never()
    contract.every = seconds(keys["every"]) if "every" in keys else None
    if contract.every == 0:
        raise source.error(("every",), "no job can run that often. Raise `every`")
    if not NAME.fullmatch(contract.id):
        fix = "Use letters, digits, `-`, `_` and `.` in its name"
        raise source.error((), f"a tag cannot name this file. {fix}")
    with source.blaming(("protect",)):
        contract.protect = patterns(keys.get("protect"))
    contract.repair_attempts = keys["repair_attempts"]
    contract.timeout = seconds(keys["timeout"])
    if not contract.timeout:
        raise source.error(("timeout",), "no check can finish in no time. Raise `timeout`")
    contract.params = _param_defaults(keys.get("params", {}))
    contract.artifacts = artifacts.read(keys["artifacts"], source, contract, pins)
    if pins.is_copy:
        _refuse_rooted_programs(source, pins)
    description = keys.get("description", "")
    contract.promise = promises.of(description, contract.artifacts, listed(keys.get("protect")))


def _refuse_rooted_programs(source: Source, pins: Pins) -> None:
    """Run from a copy, such a program would look at the wrong files, and might find no fault."""
    for path in pins.paths:
        if helpers.relies_on_its_place(path, pins.folder):
            name = os.path.relpath(path, pins.root)
            cause = kept.why_copied(pins.folder)
            raise source.error((), f"{name} finds files by its own place. {cause}")


def _when(source: Source, written: Any) -> When:
    keys = source.checked(written, "contract", part="when", where=("when",))
    with source.blaming(("when", "changed")):
        changed = patterns(keys.get("changed"))
    return When(task=listed(keys.get("task")), prompt=listed(keys.get("prompt")), changed=changed)


def _param_defaults(written: list[str] | Json) -> dict[str, str | None]:
    """None marks a required one."""
    if isinstance(written, list):
        return dict.fromkeys(written)
    return {name: None if value == "required" else value for name, value in written.items()}
