"""Finds the patterns of a contract that match nothing, and the scripts that it leaves unguarded."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import Any

from outcome_gate.contracts.remarks import Found
from outcome_gate.formats.patterns import patterns
from outcome_gate.formats.yamltext import Where, listed
from outcome_gate.rules.contract import Contract
from outcome_gate.workspace import git, project, tree

_SCRIPT = r"(?:^|[;&|]\s*)(?:(?:bash|sh|python3?|node)\s+)?([\w.-]*[./][\w./-]+)"
_REGULAR_EXPRESSION = r"^\^|\$$|\.[*+]|\\[bdsw]|\w\|\w"
_LEAST_LIKENESS = 0.7
_MOST_GUESSES = 5


def of_contract(contract: Contract, written: dict[str, Any], root: str) -> Iterator[Found]:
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


def _of_phrases(when: dict[str, Any]) -> Iterator[Found]:
    for key in ("task", "prompt"):
        for phrase in listed(when.get(key)):
            if re.search(_REGULAR_EXPRESSION, phrase):
                text = f"{phrase!r} is plain text, no regular expression. Only `*` is special"
                yield Found(("when", key), "advice", text)


def _of_changed(contract: Contract, value: Any, root: str) -> Iterator[Found]:
    where = ("when", "changed")
    if value and not any(selects for _, selects in contract.when.changed):
        text = "`changed` selects no path, so it can never match. Add one without `!` or `#`"
        yield Found(where, "error", text)
    for line in _selecting(value):
        is_plain_path = "*" not in line and "/" in line
        if line.startswith(("../", "~/", f"{root}/")) or re.search(r"\{\w+,", line):
            text = f"{line} can never match. Write a path from the project's root, with no braces"
            yield Found(where, "error", text)
        elif tree.is_by_product(f"{line}/") or _is_ignored(root, line):
            text = f"{line} is ignored by git, so it can never match. Name the sources instead"
            yield Found(where, "error", text)
        elif is_plain_path and not os.path.lexists(f"{root}/{line}") and not _matches(root, line):
            yield Found(where, "advice", f"there is no {line} yet. {_hint(root, line)}")


def _unmatched(where: Where, value: Any, root: str, effect: str) -> Iterator[Found]:
    for line in _selecting(value):
        if not _matches(root, line):
            yield Found(where, "advice", f"{line} matches no file, {effect}. {_hint(root, line)}")


def _of_scripts(contract: Contract, root: str) -> Iterator[Found]:
    for spec in contract.artifacts:
        for script in re.findall(_SCRIPT, " ".join(listed(spec.get("command")))):
            path = os.path.normpath(script)
            is_ours = not os.path.isabs(path) and os.path.isfile(f"{root}/{path}")
            is_pinned = f"{root}/{path}" in contract.pins
            if is_ours and not is_pinned and not tree.selector(contract.protect, root)(path):
                text = f"the agent could edit {path}. List it under `protect`"
                yield Found(("artifacts", spec["id"]), "advice", text)


def _selecting(value: Any) -> list[str]:
    lines = (line.strip() for line in listed(value))
    return [line for line in lines if not line.startswith(("!", "#"))]


@cache
def _files(root: str) -> list[str]:
    """The files whose changes the gate can see."""
    in_git = project.git_top(root) and git.ask(root, "rev-parse", "--git-dir")
    listing = ("ls-files", "--cached", "--others", "--exclude-standard")
    entries = git.entries(root, *listing) if in_git else []
    files = []
    for entry in entries or tree.walk(root):
        if os.path.exists(f"{root}/{entry}/.git"):  # git lists a submodule as one entry.
            files += [os.path.join(entry, path) for path in _files(os.path.join(root, entry))]
        else:
            files.append(entry)
    return files


def _matches(root: str, line: str) -> bool:
    compiled = patterns(line)
    return any(map(tree.selector(compiled, root), _files(root)))


def _is_ignored(root: str, line: str) -> bool:
    if not project.git_top(root):
        return False
    sample = line.lstrip("/").replace("*", "x") + ("x" if line.endswith("/") else "")
    asked = git.run(root, "check-ignore", "-q", sample, GIT_LITERAL_PATHSPECS="0")
    return asked.status == 0 and not _matches(root, line)


def _hint(root: str, line: str) -> str:
    if _is_ignored(root, line):
        return "Files that git ignores do not count"
    meant = next((guess for guess in _guesses(root, line) if _matches(root, guess)), None)
    return f"Did you mean `{meant}`?" if meant else "Check its spelling"


def _guesses(root: str, line: str) -> Iterator[str]:
    """The pattern with one of its names respelt, or freed from the project's root."""
    names = {name for path in _files(root) for name in path.split("/")}
    steps = line.split("/")
    for at, step in enumerate(steps):
        for name in _alike(step, names):
            yield "/".join([*steps[:at], name, *steps[at + 1 :]])
    yield line.rstrip("/")
    yield "**/" + line.removeprefix("./").lstrip("/")


def _alike(word: str, names: set[str]) -> list[str]:
    """By their letters in any order, since `tset` and `tests` share no long run."""
    matcher = SequenceMatcher(b=word.lower())
    likeness = {}
    for name in sorted(names - {word}):
        matcher.set_seq1(name.lower())
        if matcher.quick_ratio() >= _LEAST_LIKENESS:
            likeness[name] = matcher.quick_ratio() + matcher.ratio()
    return sorted(likeness, key=lambda name: -likeness[name])[:_MOST_GUESSES]
