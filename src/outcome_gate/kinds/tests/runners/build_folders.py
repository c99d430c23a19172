"""Where a build may land, so that a check leaves the working tree as it found it."""

from __future__ import annotations

import os

from outcome_gate.kinds.tests.runners.base import Launch
from outcome_gate.rules import hashing
from outcome_gate.workspace import git, tree


def may_use(folder: str, name: str) -> bool:
    """Whether the project has this build folder, or git would ignore it."""
    if os.path.isdir(os.path.join(folder, name)):
        return True
    if not tree.repository_top(folder):
        return False
    asked = git.run(folder, "check-ignore", "-q", f"{name}/", GIT_LITERAL_PATHSPECS="0")
    return asked.status == 0


def outside(launch: Launch, name: str) -> str:
    """One that lasts from check to check, in the user's cache."""
    caches = launch.env.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    key = hashing.digest([launch.folder, name])[-24:]
    return f"{caches}/outcome-gate/builds/{key}"
