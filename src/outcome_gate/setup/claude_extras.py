"""What Claude Code's settings need besides hooks: task tools, and a question before an edit."""

import glob
import os
from pathlib import Path

from outcome_gate import hosts
from outcome_gate.contracts import catalog
from outcome_gate.hosts.switches import TASK_TOOLS
from outcome_gate.rules.record import Json
from outcome_gate.setup import settings
from outcome_gate.system import store
from outcome_gate.workspace import project


def added(before: Json, roots: list[Path], file: Path) -> Json:
    """What the file had before the first `init` is noted, and stays the user's."""
    env = before.get("env", {})
    permissions = before.get("permissions", {})
    asked = permissions.get("ask", [])
    if not settings.our_hooks(settings.read(file)):
        store.write(_note_on(file), {"env": env.get(TASK_TOOLS), "ask": asked})
    new_rules = [rule for rule in _ask_rules(roots, file) if rule not in asked]
    return before | {
        "env": env | {TASK_TOOLS: "1"},
        "permissions": permissions | {"ask": asked + new_rules},
    }


def removed(before: Json, leaving: list[Path], staying: list[Path], file: Path) -> Json:
    """`staying` are the projects that the file still serves."""
    users_own = store.recall(_note_on(file))
    needed = {*users_own.get("ask", []), *_ask_rules(staying, file)}
    our_rules = set(_ask_rules(leaving, file)) - needed
    permissions = before.get("permissions", {})
    asked = [rule for rule in permissions.get("ask", []) if rule not in our_rules]
    permissions = settings.with_value(permissions, "ask", asked)
    after = settings.with_value(before, "permissions", permissions)
    if staying:
        return after
    env = dict(before.get("env", {}))
    env.pop(TASK_TOOLS, None)
    if users_own.get("env") is not None:
        env[TASK_TOOLS] = users_own["env"]
    return settings.with_value(after, "env", env)


def _ask_rules(roots: list[Path], file: Path) -> list[str]:
    """In a rule, `/` is where the client started and `//` is the file system's root."""
    base = file.parent.parent
    is_personal = file == base / hosts.load("claude").SETTINGS["local"]
    paths: list[str] = []
    for root in roots:
        folders = [os.path.normpath(root / folder) for folder in _guarded_folders(root)]
        paths += [os.path.relpath(folder, base) for folder in folders]
        if root != base:  # The client may start in the project too, and still loads a local file.
            paths += folders if is_personal else [project.FOLDER]
    return [f"Edit(/{glob.escape(path)}/**)" for path in dict.fromkeys(paths)]


def _guarded_folders(root: Path) -> list[str]:
    config = catalog.of_root(str(root)).config
    folders = (config.contracts, config.validators, project.FOLDER)
    return [folder for folder in folders if not folder.startswith(f"{project.FOLDER}/")]


def _note_on(file: Path) -> str:
    return store.path("installs", store.name_for(str(file)))
