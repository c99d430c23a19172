"""Turns a contract's file into the plain value that a run pins."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from outcome_gate import kinds
from outcome_gate.contracts import helpers, validators
from outcome_gate.contracts.source import Source, seconds, suggestion
from outcome_gate.formats.patterns import patterns
from outcome_gate.formats.yamltext import Where, listed
from outcome_gate.rules.contract import Config, Contract, Patterns, When
from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Json
from outcome_gate.rules.specs import Spec
from outcome_gate.system import digests
from outcome_gate.workspace import project

NAME = re.compile(r"\w[\w.-]{0,99}")
USUAL_FOLDERS = ("contracts", f"{project.FOLDER}/contracts")
SHELL_WORD = r"(?a)(?<!\S)[\w./-]+(?![^\s;|&])"
DURATIONS = ("max_age", "observe_for")
LISTS = ("contains", "validator", "must_pass", "known_failures", "approval")


def read_config(root: str, last: Config | None) -> Config:
    """A config that cannot be read keeps the last readable values, so that contracts still bind."""
    source, problem = Source(f"{root}/{project.CONFIG}", root), None
    try:
        values = source.checked(source.load() or {}, "config")
        # git keeps no empty folder, so the ones that `init` makes may be absent from a clone.
        if values["contracts"] not in USUAL_FOLDERS and not os.path.isdir(
            os.path.join(root, values["contracts"])
        ):
            raise source.error(
                ("contracts",),
                f"there is no folder {values['contracts']}. Make it, or correct the name",
            )
    except BadInput as error:
        if last:
            kept = last.copy()
            kept.problem = str(error)
            return kept
        values, problem = source.checked({}, "config"), str(error)
    return Config(
        contracts=values["contracts"],
        validators=values["validators"],
        require_contract=values["require_contract"],
        stalled_after=seconds(values["stalled_after"]),
        problem=problem,
    )


def read_contract(path: str, root: str, config: Config, last: Contract | None = None) -> Contract:
    """A contract that cannot be used has a `problem`, and keeps its last readable `when`."""
    source, read = Source(path, root), list[str]()
    contract = Contract.blank(os.path.splitext(os.path.basename(path))[0], path, None)
    if last:
        contract["when"] = last.when
    try:
        fill(
            contract,
            source,
            Folders(root, os.path.normpath(os.path.join(root, config.validators)), read),
        )
    except BadInput as error:
        contract.problem, contract.artifacts = str(error), []
    pins = {path: source.sha256 or digests.of_file(path)} | {
        file: digests.of_file(file) for file in read
    }
    contract.pins = pins
    return contract


class Folders(NamedTuple):
    root: str
    validators: str
    read: list[str]  # Every file that the contract judges by.


def fill(contract: Contract, source: Source, folders: Folders) -> None:
    value = source.load()
    if isinstance(value, dict) and "when" in value:
        contract.when = read_when(source, value["when"])
    values = source.checked(value, "contract")
    if "when" not in values:
        contract.when = When.never()
    if not NAME.fullmatch(contract.id):
        raise source.error(
            (), "a tag cannot name this file. Use letters, digits, `-`, `_` and `.` in its name"
        )
    contract.protect = patterns_at(source, ("protect",), values.get("protect"))
    contract.repair_attempts = values["repair_attempts"]
    contract.timeout = seconds(values["timeout"])
    if not contract.timeout:
        raise source.error(("timeout",), "no check can finish in no time. Raise `timeout`")
    params = values.get("params", {})
    for name, default in (dict.fromkeys(params) if isinstance(params, list) else params).items():
        contract.params[name] = None if default == "required" else default
    for name, artifact in values["artifacts"].items():
        contract.artifacts.append(read_artifact(source, name, artifact, contract, folders))
    for spec in contract.artifacts:
        link_targets(source, spec, contract.artifacts)
    promises = (f"  - {spec['id']}: {promise(spec)}" for spec in contract.artifacts)
    guarded = ", ".join(listed(values.get("protect")))
    rules = [f"  - Leave these existing files as they are: {guarded}"] if guarded else []
    contract.promise = "\n".join([values.get("description", "").strip(), *promises, *rules])


def read_when(source: Source, value: Any) -> When:
    when = source.checked(value, "contract", "when", ("when",))
    changed = patterns_at(source, ("when", "changed"), when.get("changed"))
    return When(task=listed(when.get("task")), prompt=listed(when.get("prompt")), changed=changed)


def patterns_at(source: Source, where: Where, value: Any) -> Patterns:
    try:
        return patterns(value)
    except BadInput as error:
        raise source.error(where, str(error)) from None


def read_artifact(
    source: Source, name: str, value: Json, contract: Contract, folders: Folders
) -> Spec:
    where = ("artifacts", name)
    found = [kind for kind in kinds.NAMES if kind in value]
    if len(found) != 1:
        close = next((hint for key in value if "?" in (hint := suggestion(key, kinds.NAMES))), "")
        problem = f"has both `{found[0]}` and `{found[1]}`" if found else "has no kind"
        rule = f"Give it exactly one of: {', '.join(kinds.NAMES)}."
        raise source.error(
            where, f"the artifact `{name}` {problem}. {rule} {'' if found else close}".strip()
        )
    spec = source.checked(value, "contract", found[0], where)
    for place, text in texts(spec, where):
        refuse_unknown_params(source, place, text, contract)
    spec |= {key: seconds(spec[key]) for key in DURATIONS if key in spec}
    spec |= {key: listed(spec[key]) for key in LISTS if key in spec}
    for key in kinds.SHELL_KEYS:
        _pin_named_validators(listed(spec.get(key)), folders)
    if "run" in spec:
        spec["run"] = _with_whole_paths(spec["run"], folders)
    if "command" in spec:
        spec["validators_folder"] = os.path.relpath(folders.validators, folders.root)
    if "sha256" in spec:
        spec["sha256"] = re.sub(r"(?i)^sha-?256:\s*", "", spec["sha256"].strip())
    if spec.get("observe_for", 0) >= contract.timeout:
        raise source.error(
            (*where, "observe_for"), "`observe_for` must be shorter than `timeout`. Raise that"
        )
    try:
        spec["validator"] = [
            validators.resolve(folders.validators, validator, folders.root, folders.read)
            for validator in spec.get("validator", [])
        ]
    except BadInput as error:
        raise source.error((*where, "validator"), str(error)) from None
    try:
        if "rubric" in spec:
            folders.read.append(
                path := validators.find(folders.validators, spec["rubric"], folders.root)
            )
            spec["rubric"] = {"name": spec["rubric"], "path": path, "sha256": digests.of_file(path)}
        return kinds.load(found[0]).prepare({**spec, "id": name, "kind": found[0]})
    except BadInput as error:
        raise source.error(where, str(error)) from None


def _pin_named_validators(arguments: list[str], folders: Folders) -> None:
    """A command may name a script, a folder or a module, in quotes or not."""
    command = re.sub(r"\$\{?PWD\}?/", "", " ".join(arguments))
    words = [*arguments, *re.findall(r"[\w./-]+", command)]
    words += [text for _, text in re.findall(r"""(["'])(.*?)\1""", command)]
    words += [f"{name.replace('.', '/')}.py" for name in re.findall(r"-m +([\w.]+)", command)]
    for word in dict.fromkeys(words):
        path = os.path.normpath(os.path.join(folders.root, word))
        is_below = project.inside(path, folders.validators) and path != folders.validators
        if is_below and os.path.exists(path):
            folders.read.extend(helpers.pinned_with(path, folders.validators))


def _with_whole_paths(command: str | list[str], folders: Folders) -> str | list[str]:
    """A judge starts in another folder. Each file of the project that it names is pinned."""

    def pinned(word: str) -> str:
        path = os.path.normpath(os.path.join(folders.root, word))
        is_ours = project.inside(path, folders.root) and os.path.isfile(path)
        if not (re.search("[./]", word) and is_ours):
            return word
        folders.read.append(path)
        return path

    if isinstance(command, list):
        return list(map(pinned, command))
    return re.sub(SHELL_WORD, lambda word: shlex.quote(pinned(word[0])), command)


def link_targets(source: Source, spec: Spec, specs: list[Spec]) -> None:
    """An approval or a judge is about other artifacts, which must have bytes to be about."""
    for name in spec.get("targets", []):
        able = {other["id"]: other for other in specs if other["kind"] in spec["target_kinds"]}
        if name not in able:
            rule = f"`{name}` is no {' or '.join(spec['target_kinds'])} artifact of this contract"
            raise source.error(
                ("artifacts", spec["id"], spec["kind"]), f"{rule}. {suggestion(name, able)}"
            )
        spec["sensitive"] |= (
            able[name]["sensitive"] and spec["kind"] == "judge"
        )  # Its answer may quote the bytes.


def texts(value: Any, where: Where) -> Iterator[tuple[Where, str]]:
    if isinstance(value, str):
        yield where, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts(item, (*where, key))


def refuse_unknown_params(source: Source, where: Where, text: str, contract: Contract) -> None:
    """In a command, `${HOME}` is the shell's business."""
    known = [*contract.params, "run_id"]
    for name in [] if where[2] in kinds.SHELL_KEYS else re.findall(r"\$\{(\w+)\}", text):
        if name not in known:
            hint = f"Declare it under `params`, or write ${{env:{name}}}. {suggestion(name, known)}"
            raise source.error(where, f"${{{name}}} is no param. {hint}")


def promise(spec: Spec) -> str:
    demands = [kinds.load(spec["kind"]).promise(spec)]
    identity = spec.get("identity")
    if isinstance(identity, dict):
        demands += [f"{pointer} is {value}" for pointer, value in identity.items()]
    demands += [
        f"it contains {text!r}"
        for text in [*listed(identity), *spec.get("contains", [])]
        if isinstance(text, str)
    ]
    if "sha256" in spec and not spec["sensitive"]:
        demands.append(f"its SHA-256 is {spec['sha256']}")
    demands += [f"it passes {validator['path']}" for validator in spec["validator"]]
    return "; ".join(demands)
