"""The variables that Claude Code gives the agent's shell, but not its hooks.

Before each command the client sources the user's CLAUDE_ENV_FILE, and then the files that other
hooks were handed under that name, which it keeps in a folder for each session.
"""

from __future__ import annotations

import json
import os
import re
import sys

from outcome_gate.rules import variables
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.system import process

_EVENTS = ("setup", "sessionstart", "cwdchanged", "filechanged")  # In the client's order.
# The shell's own, and those that say where the gate's state is.
_KEPT = ("_", "PWD", "OLDPWD", "SHLVL", "HOME", "XDG_STATE_HOME")
_HOOK_FILE = r"(?P<event>[a-z]+)-hook-(?P<number>\d+)\.sh"
_PRINT = "import json, os; print(json.dumps(dict(os.environ)))"


def adopt(tree: str, mark: str, deadline: float) -> None:
    """Put them in this process's environment, where programs, secrets and masking all look."""
    files = _files()
    if not files:
        return
    wanted = _sourced(files, tree, mark, deadline)
    for name in {*os.environ, *wanted}:
        if name in _KEPT or name.startswith("OUTCOME_GATE_"):
            continue
        if name in wanted:
            os.environ[name] = wanted[name]
        else:
            del os.environ[name]


def _files() -> list[str]:
    files = [os.environ.get("CLAUDE_ENV_FILE", ""), *_written_by_hooks()]
    present = [os.path.abspath(file) for file in files if file and os.path.isfile(file)]
    return [file for file in present if os.path.getsize(file)]


def _written_by_hooks() -> list[str]:
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if not session:
        return []
    config = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    folder = f"{config}/session-env/{session}"
    if not os.path.isdir(folder):
        return []
    ranked = []
    for name in os.listdir(folder):
        found = re.fullmatch(_HOOK_FILE, name)
        if found and found["event"] in _EVENTS:
            rank = (_EVENTS.index(found["event"]), int(found["number"]))
            ranked.append((rank, name))
    return [f"{folder}/{name}" for _, name in sorted(ranked)]


def _sourced(files: list[str], tree: str, mark: str, deadline: float) -> dict[str, str]:
    from shlex import join  # Most sessions have no such files, and are spared it.

    # What the files print is dropped: it may hold secrets that masking does not know yet.
    lines = [f"{join(['.', file])} >/dev/null 2>&1" for file in files]
    lines.append(join(["exec", sys.executable, "-IS", "-c", _PRINT]))
    users_shell = os.environ.get("SHELL", "")
    shell = users_shell if os.path.basename(users_shell) in ("bash", "zsh") else "bash"
    argv = [shell, "-c", "\n".join(lines)]
    env = {**os.environ, variables.CHECK: mark}
    try:
        finished = process.run(argv, tree, env, deadline, merge=False)
        return dict(json.loads(finished.text.splitlines()[-1]))
    except (ValueError, IndexError):
        cause = f"the shell ended while it read the agent's variables from {', '.join(files)}"
        raise Unmet(Reason.CANNOT_START, f"{cause}. Correct that file") from None
