"""Pins the files that a contract's command names."""

from __future__ import annotations

import os
import re
import shlex

from outcome_gate.contracts import kept
from outcome_gate.contracts.validators import Pins
from outcome_gate.rules.errors import BadInput
from outcome_gate.workspace import project

_CURRENT_FOLDER = r"\$\{?PWD\}?/"
_PATH = r"[\w./-]+"
_QUOTED = r"""(?P<quote>["'])(?P<text>.*?)(?P=quote)"""
_PYTHON_MODULE = r"-m +([\w.]+)"
_SHELL_WORD = r"(?a)(?<!\S)[\w./-]+(?![^\s;|&])"


def pin_named_validators(arguments: list[str], pins: Pins) -> None:
    for path in _named_validators(arguments, pins):
        pins.add_with_helpers(path)


def with_copied_validators(command: str | list[str], pins: Pins) -> str | list[str]:
    """The command runs in the tree, which lacks the validators that it names."""
    folder = re.escape(os.path.relpath(pins.folder, pins.root))
    mention = re.compile(rf"(?<![\w./-])(?:{_CURRENT_FOLDER}|\./)?{folder}(?=/)")
    arguments = command if isinstance(command, list) else [command]
    if not _named_validators(arguments, pins):
        return command
    others = _named_validators([mention.sub("/", argument) for argument in arguments], pins)
    needs_quotes = isinstance(command, str) and shlex.quote(pins.folder) != pins.folder
    if others or needs_quotes or project.inside(pins.root, pins.folder):
        cause = kept.why_copied(pins.folder)
        raise BadInput(f"the command needs its validators in the tree. {cause}")
    moved = [mention.sub(lambda _: pins.folder, argument) for argument in arguments]
    return moved if isinstance(command, list) else moved[0]


def with_whole_paths(command: str | list[str], pins: Pins) -> str | list[str]:
    """A judge starts in another folder. Each file of the project that it names is pinned."""
    if isinstance(command, list):
        return [_pinned_path(word, pins) for word in command]
    return re.sub(_SHELL_WORD, lambda word: shlex.quote(_pinned_path(word.group(), pins)), command)


def _named_validators(arguments: list[str], pins: Pins) -> list[str]:
    named = []
    for word in _possible_paths(arguments):
        path = os.path.normpath(os.path.join(pins.root, word))
        is_among_validators = project.inside(path, pins.folder) and path != pins.folder
        if is_among_validators and os.path.exists(path):
            named.append(path)
    return named


def _possible_paths(arguments: list[str]) -> list[str]:
    """A command may name a script, a folder or a module, in quotes or not."""
    command = re.sub(_CURRENT_FOLDER, "", " ".join(arguments))
    bare = re.findall(_PATH, command)
    quoted = [found["text"] for found in re.finditer(_QUOTED, command)]
    modules = [name.replace(".", "/") + ".py" for name in re.findall(_PYTHON_MODULE, command)]
    return list(dict.fromkeys([*arguments, *bare, *quoted, *modules]))


def _pinned_path(word: str, pins: Pins) -> str:
    """A word that names no file of the project stays as it is."""
    path = os.path.normpath(os.path.join(pins.root, word))
    looks_like_path = "." in word or "/" in word
    is_ours = project.inside(path, pins.root) and os.path.isfile(path)
    if not (looks_like_path and is_ours):
        return word
    pins.paths.append(path)
    return path
