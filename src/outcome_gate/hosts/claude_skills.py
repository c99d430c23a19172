"""Finds the file of a skill or a slash command as Claude Code does. No payload has its text."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress

from outcome_gate.hosts import switches
from outcome_gate.rules import skill_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.record import Json

    Named = tuple[str, str]  # A name that invokes it, and its file.

_SKILL_FILE = "SKILL.md"
_MANAGED = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
_READ_CHARACTERS = 1024 * 1024
_DEEPEST = 4  # Of the folders that are searched below a project, and below `commands`.


def find(name: str, cwd: str) -> str | None:
    return next((file for known, file in _by_precedence(cwd) if known == name), None)


def read(file: str) -> str:
    """Empty if it cannot be read, for then the client has no text either."""
    if os.path.isfile(file):
        with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(_READ_CHARACTERS)
    return ""


def _by_precedence(cwd: str) -> Iterator[Named]:
    launched_in = os.environ.get("CLAUDE_PROJECT_DIR") or cwd
    levels = [f"{_MANAGED}/.claude", _user_folder()]
    levels += dict.fromkeys([*_project_levels(launched_in), *_project_levels(cwd)])
    skills = [skill for level in levels for skill in _skills(f"{level}/skills")]
    yield from skills
    for level in levels:
        yield from _commands(f"{level}/commands")
    yield from _by_declared_name(skills)
    for plugin, folder in _plugins(launched_in):
        yield from _of_plugin(plugin, folder)
    yield from _nested(launched_in)


def _user_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _project_levels(folder: str) -> Iterator[str]:
    """Up to the root of the repository."""
    folder = os.path.abspath(folder)
    while folder not in ("/", os.path.expanduser("~")):
        yield f"{folder}/.claude"
        if os.path.exists(f"{folder}/.git"):
            return
        folder = os.path.dirname(folder)


def _skills(folder: str) -> list[Named]:
    found = [(name, f"{folder}/{name}/{_SKILL_FILE}") for name in _subfolders(folder)]
    return [(name, file) for name, file in found if os.path.isfile(file)]


def _commands(folder: str) -> Iterator[Named]:
    for parts in _folders_below(folder):
        inner = os.path.join(folder, *parts)
        for entry in _entries(inner):
            if entry.name == _SKILL_FILE:
                yield ":".join(parts), entry.path
            elif entry.name.endswith(".md"):
                yield ":".join([*parts, entry.name.removesuffix(".md")]), entry.path


def _by_declared_name(skills: list[Named]) -> Iterator[Named]:
    for name, file in skills:
        yield skill_text.declared_name(read(file)) or name, file


def _nested(root: str) -> Iterator[Named]:
    """A package's own skills, which have its path before their name where names clash."""
    for parts in _folders_below(root):
        skills = _skills(os.path.join(root, *parts, ".claude/skills"))
        yield from ((f"{'/'.join(parts)}:{name}", file) for name, file in skills)
        yield from skills
        yield from _by_declared_name(skills)


def _plugins(root: str) -> Iterator[Named]:
    """The name and the folder of each that is installed and enabled."""
    enabled: Json = {}
    for file in switches.settings_files(root):
        enabled |= _object(_json(file).get("enabledPlugins"))
    record = _json(f"{_user_folder()}/plugins/installed_plugins.json")
    for key, installs in _object(record.get("plugins")).items():
        for install in map(_object, _as_list(installs)):
            applies_here = f"{root}/".startswith(f"{install.get('projectPath', '')}/")
            if enabled.get(key) and applies_here and install.get("installPath"):
                yield key.partition("@")[0], str(install["installPath"])


def _of_plugin(plugin: str, folder: str) -> Iterator[Named]:
    manifest = _json(f"{folder}/.claude-plugin/plugin.json")
    prefix = f"{manifest.get('name') or plugin}:"
    skills: list[Named] = []
    for path in [".", "skills", *_as_list(manifest.get("skills"))]:
        listed = os.path.normpath(f"{folder}/{path}")
        if os.path.isfile(f"{listed}/{_SKILL_FILE}"):
            skills.append((os.path.basename(listed), f"{listed}/{_SKILL_FILE}"))
        elif path != ".":
            skills += _skills(listed)
    commands: list[Named] = []
    for path in _as_list(manifest.get("commands") or "commands"):
        listed = os.path.normpath(f"{folder}/{path}")
        if listed.endswith(".md"):
            commands.append((os.path.basename(listed).removesuffix(".md"), listed))
        commands += _commands(listed)
    declared = list(_by_declared_name(skills))
    for name, file in [*skills, *commands, *declared]:
        yield prefix + name.removeprefix(prefix), file
    yield from declared  # A skill, unlike a command, also answers to its bare name.


def _folders_below(root: str) -> Iterator[tuple[str, ...]]:
    """Each as the parts of its path, the nearest first."""
    level: list[tuple[str, ...]] = [()]
    yield ()
    for _ in range(_DEEPEST):
        level = [
            (*parts, name) for parts in level for name in _subfolders(os.path.join(root, *parts))
        ]
        yield from level


def _subfolders(folder: str) -> list[str]:
    names = [entry.name for entry in _entries(folder) if _is_folder(entry)]
    return sorted(name for name in names if not name.startswith(".") and name != "node_modules")


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """A link may lead in a circle, which only `isdir` bears."""
    return os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (OSError, ValueError):
        return []


def _json(file: str) -> Json:
    try:
        return _object(json.loads(read(file)))
    except (ValueError, RecursionError):
        return {}


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _as_list(value: object) -> list[object]:
    if isinstance(value, list):
        return value
    return [value] if value else []
