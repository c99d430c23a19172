"""Where the project, its worktree and its log are.

Every event asks this, so it follows the `.git` links that git documents and starts no git.
"""

from __future__ import annotations

import os

from outcome_gate.rules.turn import Place
from outcome_gate.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


FOLDER = ".outcome-gate"
CONFIG = f"{FOLDER}/config.yaml"
LOG = f"{FOLDER}/receipts.jsonl"


def is_project(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, CONFIG))


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def find(cwd: str = "") -> Place | None:
    """The project for an event's folder, else for the host's, else for this process's."""
    for start in (cwd, os.environ.get("CLAUDE_PROJECT_DIR"), "."):
        if start and (start != "." or os.path.isdir(start)) and (place := locate(start)):
            return place
    return None


def locate(start: str) -> Place | None:
    try:
        start = real_path(start)
    except (OSError, ValueError):  # The current folder was deleted, or the text is no path.
        return None
    own = next(filter(is_project, upwards(start)), None)
    for worktree in upwards(start):
        if main := main_checkout(worktree):
            here = own if own and inside(own, worktree) else None
            for folder in [here] if here else upwards(start):
                twin = main + folder[len(worktree) :]
                if inside(folder, worktree) and is_project(twin):
                    return Place(project=twin, tree=folder)
    return Place(project=own, tree=own) if own else None


def git_top(folder: str) -> str | None:
    return next((top for top in upwards(folder) if os.path.exists(f"{top}/.git")), None)


def git_folder(top: str) -> str:
    link = disk.first_line(f"{top}/.git").removeprefix("gitdir: ")
    return os.path.realpath(os.path.join(top, link)) if link else f"{top}/.git"


def common_folder(top: str) -> str:
    folder = git_folder(top)
    return os.path.normpath(os.path.join(folder, disk.first_line(f"{folder}/commondir")))


def main_checkout(folder: str) -> str | None:
    """The main checkout, if this folder is the top of a linked worktree."""
    if not os.path.isfile(f"{folder}/.git"):
        return None
    main, name = os.path.split(common_folder(folder))
    return main if name == ".git" and main != folder else None


def ignores_case(folder: str) -> bool:
    """Whether the file system there takes `Tests` and `tests` for one name, as macOS's does."""
    return os.path.lexists(os.path.join(folder, FOLDER.upper())) or os.path.lexists(
        os.path.join(folder, ".GIT")
    )


def real_path(path: str) -> str:
    """With links followed and, where names ignore case, spelt as they are on disk."""
    path = os.path.realpath(path)
    if not any(map(ignores_case, upwards(path))):
        return path
    spelt = "/"
    for name in filter(None, path.split("/")):
        spelt = os.path.join(spelt, _as_on_disk(spelt, name))
    return spelt


def _as_on_disk(folder: str, name: str) -> str:
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    alike = (found for found in names if found.casefold() == name.casefold())
    return name if name in names else next(alike, name)
