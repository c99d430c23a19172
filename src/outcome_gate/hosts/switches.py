"""Claude Code reloads its settings in mid-turn. This tells whether a change would switch the gate off."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.model import Json

ON, OFF = "on ", "off "
TASK_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS"
STEERING = (
    "XDG_STATE_HOME",
    "HOME",
    "PATH",
    "CLAUDE_CODE_ENABLE_TASKS",
    "CLAUDE_CODE_SHELL_PREFIX",
)


def settings_files(root: str) -> list[str]:
    user = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    roots = dict.fromkeys([root, os.environ.get("CLAUDE_PROJECT_DIR") or root])
    own = [
        f"{folder}/.claude/{name}"
        for folder in roots
        for name in ("settings.json", "settings.local.json")
    ]
    return [f"{user}/settings.json", *own]


def is_ours(hook: object) -> bool:
    text = str(hook)
    return "outcome-gate" in text.replace("_", "-") and " hook --" in text and " --origin " in text


def in_file(file: str) -> list[str]:
    try:
        with open(file, "rb") as stream:
            return in_settings(json.loads(stream.read()))
    except (OSError, ValueError, AttributeError, TypeError, RecursionError):
        return []  # The client loads nothing from such a file either.


def in_settings(settings: Json) -> list[str]:
    env, plugins = settings.get("env", {}), settings.get("enabledPlugins", {})
    hooks = [
        f"{ON}{name} {group.get('matcher')} {sorted(hook.items())}"
        for name, groups in settings.get("hooks", {}).items()
        for group in groups
        for hook in group.get("hooks", [])
        if is_ours(hook)
    ]
    return [
        *hooks,
        *(
            f"{ON if on else OFF}enabledPlugins"
            for name, on in plugins.items()
            if name.startswith("outcome-gate@")
        ),
        *([f"{OFF}disableAllHooks"] if settings.get("disableAllHooks") else []),
        *(
            f"{OFF}env.{name}={value}"
            for name, value in env.items()
            if name in STEERING or name.startswith("OUTCOME_GATE_")
        ),
    ]


def record(root: str) -> dict[str, list[str]]:
    return {file: in_file(file) for file in settings_files(root)}


def weakening(before: dict[str, list[str]]) -> str | None:
    """Every file counts, because a change to any of them makes the client load them all."""
    for file, was in before.items():
        now = in_file(file)
        if any(switch.startswith(ON) and switch not in now for switch in was):
            return f"the gate's hooks in {file} were changed or removed"
        if added := [switch for switch in now if switch.startswith(OFF) and switch not in was]:
            return f"{added[0].removeprefix(OFF).partition('=')[0]} was set in {file}"
    return None
