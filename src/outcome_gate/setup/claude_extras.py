"""What Claude Code's settings need besides hooks: task tools, and a question before an edit."""

import os
from pathlib import Path

from outcome_gate.hosts.switches import TASK_TOOLS
from outcome_gate.rules.contract import Config
from outcome_gate.rules.record import Json
from outcome_gate.setup import settings
from outcome_gate.system import store
from outcome_gate.workspace import project


def added(before: Json, config: Config, file: Path) -> Json:
    """What the file had before the first `init` is noted, and stays the user's."""
    env = before.get("env", {})
    permissions = before.get("permissions", {})
    asked = permissions.get("ask", [])
    if not settings.our_hooks(settings.read(file)):
        store.write(_note_on(file), {"env": env.get(TASK_TOOLS), "ask": asked})
    new_rules = [rule for rule in _ask_rules(config) if rule not in asked]
    return before | {
        "env": env | {TASK_TOOLS: "1"},
        "permissions": permissions | {"ask": asked + new_rules},
    }


def removed(before: Json, config: Config, file: Path) -> Json:
    users_own = store.recall(_note_on(file))
    env = dict(before.get("env", {}))
    env.pop(TASK_TOOLS, None)
    if users_own.get("env") is not None:
        env[TASK_TOOLS] = users_own["env"]
    our_rules = set(_ask_rules(config)) - set(users_own.get("ask", []))
    permissions = before.get("permissions", {})
    asked = [rule for rule in permissions.get("ask", []) if rule not in our_rules]
    permissions = settings.with_value(permissions, "ask", asked)
    after = settings.with_value(before, "permissions", permissions)
    return settings.with_value(after, "env", env)


def _ask_rules(config: Config) -> list[str]:
    folders = (config.contracts, config.validators, project.FOLDER)
    outermost = [folder for folder in folders if not folder.startswith(f"{project.FOLDER}/")]
    return [f"Edit(/{os.path.normpath(folder)}/**)" for folder in outermost]


def _note_on(file: Path) -> str:
    return store.path("installs", store.name_for(str(file)))
