"""Turns the artifacts of a contract, as they were written, into specs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from outcome_gate import kinds
from outcome_gate.contracts import commands, validators
from outcome_gate.contracts.mistakes import closest, suggestion
from outcome_gate.contracts.source import Source, byte_count, seconds
from outcome_gate.contracts.validators import Pins
from outcome_gate.formats.yamltext import Where, listed
from outcome_gate.rules.contract import BUILT_IN_PARAMS, Contract
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json

if TYPE_CHECKING:
    from outcome_gate.rules.specs import ApprovalSpec, JudgeSpec, Spec

_DURATION_KEYS = ("max_age", "observe_for")
_LIST_KEYS = (
    *("contains", "absent", "matches", "adds", "columns", "not_null", "unique"),
    *("validator", "must_pass", "known_failures", "reports", "approval"),
)
_PARAM = r"\$\{(\w+)\}"
_DIGEST_LABEL = r"(?i)^sha-?256:\s*"


def read(written: Json, source: Source, contract: Contract, pins: Pins) -> list[Spec]:
    """The contract must have its params and its timeout by now."""
    specs = [_read_one(name, keys, source, contract, pins) for name, keys in written.items()]
    for spec in specs:
        if spec["kind"] == "approval" or spec["kind"] == "judge":
            _link_targets(spec, specs, source)
        elif spec["kind"] == "tests" and any(map(_wants_all_committed, specs)):
            spec["on_committed"] = True
    return specs


def _wants_all_committed(spec: Spec) -> bool:
    return spec["kind"] == "git" and spec["git"]["committed"]


def _read_one(name: str, written: Json, source: Source, contract: Contract, pins: Pins) -> Spec:
    where = ("artifacts", name)
    kind = _kind_of(name, written, source)
    keys = source.checked(written, "contract", part=kind, where=where)
    _refuse_unknown_params(keys, where, source, contract)
    _normalize(keys)
    with source.blaming((*where, "dir")):
        _settle_folder(keys)
    with source.blaming((*where, "matches")):
        for pattern in keys.get("matches", []):
            _refuse_bad_pattern(pattern)
    with source.blaming(where):
        _pin_commands(keys, pins)
    if keys.get("observe_for", 0) >= contract.timeout:
        problem = "`observe_for` must be shorter than `timeout`. Raise that"
        raise source.error((*where, "observe_for"), problem)
    with source.blaming((*where, "validator")):
        named = keys.get("validator", [])
        keys["validator"] = [validators.pin_validator(validator, pins) for validator in named]
    with source.blaming(where):
        if "rubric" in keys:
            keys["rubric"] = validators.pin_file(keys["rubric"], pins)
        return kinds.load(kind).prepare(keys | {"id": name, "kind": kind})


def _kind_of(name: str, written: Json, source: Source) -> str:
    rule = f"Give it exactly one of: {', '.join(kinds.NAMES)}."
    match [kind for kind in kinds.NAMES if kind in written]:
        case [kind]:
            return kind
        case [one, another, *_]:
            problem = f"has both `{one}` and `{another}`. {rule}"
        case _:
            problem = f"has no kind. {rule}{_misspelt_kind_hint(written)}"
    raise source.error(("artifacts", name), f"the artifact `{name}` {problem}")


def _misspelt_kind_hint(written: Json) -> str:
    for key in written:
        if meant := closest(key, kinds.NAMES):
            return f" Did you mean `{meant}`?"
    return ""


def _refuse_unknown_params(keys: Json, where: Where, source: Source, contract: Contract) -> None:
    known = [*contract.params, *BUILT_IN_PARAMS]
    # In a command, `${HOME}` is the shell's business.
    outside_commands = {key: value for key, value in keys.items() if key not in kinds.SHELL_KEYS}
    for place, name in _params_in(outside_commands, where):
        if name not in known:
            fix = f"Declare it under `params`, or write ${{env:{name}}}. {suggestion(name, known)}"
            raise source.error(place, f"${{{name}}} is no param. {fix}")


def _params_in(value: Any, where: Where) -> Iterator[tuple[Where, str]]:
    if isinstance(value, str):
        for name in re.findall(_PARAM, value):
            yield where, name
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _params_in(item, (*where, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _params_in(item, (*where, index))


def _normalize(keys: Json) -> None:
    """Gives one form to each value that may be written in several."""
    for key, value in keys.items():
        if key in _DURATION_KEYS:
            keys[key] = seconds(value)
        elif key in _LIST_KEYS:
            keys[key] = listed(value)
        elif key == "min_bytes":
            keys[key] = byte_count(value)
        elif key == "sha256":
            keys[key] = re.sub(_DIGEST_LABEL, "", value.strip())


def _refuse_bad_pattern(pattern: str) -> None:
    try:
        re.compile(re.sub(r"\$\{(env:)?\w+\}", "x", pattern))
    except (re.error, OverflowError, RecursionError) as error:
        fix = "Put a backslash before each of .*+?()[] that stands for itself, or use `contains`"
        raise BadInput(f"{pattern} is no regular expression: {error}. {fix}") from None


def _settle_folder(keys: Json) -> None:
    written = keys.pop("dir", ".")
    folder = os.path.normpath(written)
    if re.match(r"/|~|\.\.(/|$)", folder) or "${" in folder or "\\" in folder:
        raise BadInput(f"{written} is no folder in the project. Write its path from the root")
    if folder != ".":
        keys["dir"] = folder


def _pin_commands(keys: Json, pins: Pins) -> None:
    for key in kinds.SHELL_KEYS:
        commands.pin_named_validators(listed(keys.get(key)), pins)
    if "run" in keys:
        keys["run"] = commands.with_whole_paths(keys["run"], pins)
    if "command" in keys:
        keys["validators_folder"] = os.path.relpath(pins.folder, pins.root)
    if pins.is_copy:
        _use_copied_validators(keys, pins)


def _use_copied_validators(keys: Json, pins: Pins) -> None:
    for key in ("command", "tests"):  # A judge's command has whole paths already.
        if key in keys:
            keys[key] = commands.with_copied_validators(keys[key], pins)
    if "command" in keys:
        keys["validators_folder"] = pins.folder


def _link_targets(spec: ApprovalSpec | JudgeSpec, specs: list[Spec], source: Source) -> None:
    """An approval or a judge is about other artifacts, which must have bytes to be about."""
    eligible = {other["id"]: other for other in specs if other["kind"] in spec["target_kinds"]}
    for name in spec["targets"]:
        if name not in eligible:
            where = ("artifacts", spec["id"], spec["kind"])
            wanted = " or ".join(spec["target_kinds"])
            problem = f"`{name}` is no {wanted} artifact of this contract"
            raise source.error(where, f"{problem}. {suggestion(name, eligible)}")
        if spec["kind"] == "judge" and eligible[name]["sensitive"]:
            spec["sensitive"] = True  # Its answer may quote the bytes.
