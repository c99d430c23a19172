"""Claude Code reloads its settings in mid-turn. This tells if a change switches the gate off.

A switch is a line of text that starts with ON if it keeps the gate on, and OFF if it turns it off.
"""

from __future__ import annotations

import json
import os

from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.record import Json

ON = "on "
OFF = "off "
TASK_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS"
NO_HOOKS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")  # With either on, no hook runs.
_STEERING_VARIABLES = (
    *NO_HOOKS,
    "XDG_STATE_HOME",
    "HOME",
    "PATH",
    "CLAUDE_CODE_ENABLE_TASKS",
    "CLAUDE_CODE_SHELL_PREFIX",
)


def settings_files(root: str) -> list[str]:
    user = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    files = [f"{user}/settings.json"]
    for folder in dict.fromkeys([root, os.environ.get("CLAUDE_PROJECT_DIR") or root]):
        files += [f"{folder}/.claude/settings.json", f"{folder}/.claude/settings.local.json"]
    if top := project.git_top(root):  # The client loads this one from any folder below.
        files.append(f"{top}/.claude/settings.local.json")
    return list(dict.fromkeys(files))


def is_ours(hook: object) -> bool:
    text = str(hook)
    names_the_gate = "outcome-gate" in text.replace("_", "-")
    return names_the_gate and " hook --" in text and " --origin " in text


def in_settings(settings: Json) -> list[str]:
    switches = list(_our_hooks(settings))
    for name, is_enabled in settings.get("enabledPlugins", {}).items():
        if name.startswith("outcome-gate@"):
            switches.append(f"{ON if is_enabled else OFF}enabledPlugins")
    if settings.get("disableAllHooks"):
        switches.append(f"{OFF}disableAllHooks")
    for name, value in settings.get("env", {}).items():
        if name in _STEERING_VARIABLES or name.startswith("OUTCOME_GATE_"):
            switches.append(f"{OFF}env.{name}={value}")
    # Where the hooks serve several projects, only this shows that one of them was unregistered.
    for rule in settings.get("permissions", {}).get("ask", []):
        if _is_of_subfolder_project(str(rule)):
            switches.append(f"{ON}{rule}")
    return switches


def record(root: str) -> dict[str, list[str]]:
    return {file: _in_file(file) for file in settings_files(root)}


def weakening(before: dict[str, list[str]]) -> str | None:
    """Every file counts, because a change to any of them makes the client load them all."""
    for file, was in before.items():
        now = _in_file(file)
        if any(switch.startswith(ON) and switch not in now for switch in was):
            return f"the gate's hooks in {file} were changed or removed"
        for switch in now:
            if switch.startswith(OFF) and switch not in was:
                name, _, _ = switch.removeprefix(OFF).partition("=")
                return f"{name} was set in {file}"
    return None


def _in_file(file: str) -> list[str]:
    try:
        with open(file, "rb") as stream:
            return in_settings(json.loads(stream.read()))
    except (OSError, ValueError, AttributeError, TypeError, RecursionError):
        return []  # The client loads nothing from such a file either.


def _is_of_subfolder_project(rule: str) -> bool:
    ending = f"/{project.FOLDER}/**)"
    return rule.endswith(ending) and rule != f"Edit({ending}"


def _our_hooks(settings: Json) -> Iterator[str]:
    for name, groups in settings.get("hooks", {}).items():
        for group in groups:
            for hook in filter(is_ours, group.get("hooks", [])):
                yield f"{ON}{name} {group.get('matcher')} {sorted(hook.items())}"
