"""Finds the patterns of a contract that match nothing, and the scripts that it leaves open."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from outcome_gate.contracts import visible_files
from outcome_gate.contracts.remarks import Found, Level
from outcome_gate.formats.yamltext import Where, listed
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.record import Json
from outcome_gate.workspace import tree

_SCRIPT = r"(?:^|[;&|]\s*)(?:(?:bash|sh|python3?|node)\s+)?([\w.-]*[./][\w./-]+)"
_REGULAR_EXPRESSION = r"^\^|\$$|\.[*+]|\\[bdsw]|\w\|\w"
_BRACES = r"\{\w+,"


def of_contract(contract: Contract, written: Json, root: str) -> Iterator[Found]:
    """`written` is the contract as typed, since the parsed one keeps only compiled patterns."""
    when = written.get("when", {})
    yield from _of_phrases(when)
    yield from _of_changed(contract, when.get("changed"), root)
    yield from _unmatched(("protect",), written.get("protect"), root, "so it protects nothing")
    for spec in contract.artifacts:
        if spec["kind"] == "git":
            where = ("artifacts", spec["id"], "git", "touches")
            lines = [line for line, _ in spec["git"]["touches"]]
            yield from _unmatched(where, lines, root, "so only a commit that adds one can pass")
    yield from _of_scripts(contract, root)


def _of_phrases(when: Json) -> Iterator[Found]:
    for key in ("task", "prompt"):
        for phrase in listed(when.get(key)):
            if re.search(_REGULAR_EXPRESSION, phrase):
                text = f"{phrase!r} is plain text, no regular expression. Only `*` is special"
                yield Found(("when", key), Level.ADVICE, text)


def _of_changed(contract: Contract, value: Any, root: str) -> Iterator[Found]:
    where = ("when", "changed")
    if value and not any(selects for _, selects in contract.when.changed):
        text = "`changed` selects no path, so it can never match. Add one without `!` or `#`"
        yield Found(where, Level.ERROR, text)
    for line in _selecting(value):
        is_outside = line.startswith(("../", "~/", f"{root}/"))
        if is_outside or re.search(_BRACES, line):
            text = f"{line} can never match. Write a path from the project's root, with no braces"
            yield Found(where, Level.ERROR, text)
        elif tree.is_by_product(f"{line}/") or visible_files.is_ignored(root, line):
            text = f"{line} is ignored by git, so it can never match. Name the sources instead"
            yield Found(where, Level.ERROR, text)
        elif _is_absent_path(root, line):
            text = f"there is no {line} yet. {visible_files.hint(root, line)}"
            yield Found(where, Level.ADVICE, text)


def _is_absent_path(root: str, line: str) -> bool:
    is_plain_path = "*" not in line and "/" in line
    if not is_plain_path or os.path.lexists(f"{root}/{line}"):
        return False
    return not visible_files.match(root, line)


def _unmatched(where: Where, value: Any, root: str, effect: str) -> Iterator[Found]:
    for line in _selecting(value):
        if not visible_files.match(root, line):
            text = f"{line} matches no file, {effect}. {visible_files.hint(root, line)}"
            yield Found(where, Level.ADVICE, text)


def _of_scripts(contract: Contract, root: str) -> Iterator[Found]:
    for spec in contract.artifacts:
        if spec["kind"] != "command":
            continue
        command = " ".join(listed(spec["command"]))
        for script in re.findall(_SCRIPT, command):
            path = os.path.normpath(script)
            if _agent_could_edit(path, contract, root):
                text = f"the agent could edit {path}. List it under `protect`"
                yield Found(("artifacts", spec["id"]), Level.ADVICE, text)


def _agent_could_edit(path: str, contract: Contract, root: str) -> bool:
    is_ours = not os.path.isabs(path) and os.path.isfile(f"{root}/{path}")
    if not is_ours or f"{root}/{path}" in contract.pins:
        return False
    is_protected = tree.selector(contract.protect, root)
    return not is_protected(path)


def _selecting(value: Any) -> list[str]:
    """The lines that are neither exceptions nor comments."""
    lines = (line.strip() for line in listed(value))
    return [line for line in lines if not line.startswith(("!", "#"))]
