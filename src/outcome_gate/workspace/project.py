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
    """This folder, then each one above it."""
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if parent == folder:
            return
        folder = parent


def find(cwd: str = "") -> Place | None:
    """The project for an event's folder, else for the host's, else for this process's."""
    for start in (cwd, os.environ.get("CLAUDE_PROJECT_DIR"), "."):
        is_unusable = start == "." and not os.path.isdir(start)
        if not start or is_unusable:
            continue
        if place := locate(start):
            return place
    return None


def locate(start: str) -> Place | None:
    try:
        start = real_path(start)
    except (OSError, ValueError):  # The current folder was deleted, or the text is no path.
        return None
    nearest = next(filter(is_project, upwards(start)), None)
    for folder in upwards(start):
        if place := _in_linked_worktree(folder, start, nearest):
            return place
    return Place(project=nearest, tree=nearest) if nearest else None


def git_top(folder: str) -> str | None:
    return next((top for top in upwards(folder) if os.path.exists(f"{top}/.git")), None)


def common_folder(top: str) -> str:
    """The git folder that all the worktrees of a repository share."""
    folder = _git_folder(top)
    link = disk.first_line(f"{folder}/commondir")
    return os.path.normpath(os.path.join(folder, link))


def ignores_case(folder: str) -> bool:
    """Whether the file system there takes `Tests` and `tests` for one name, as macOS's does."""
    if os.path.lexists(os.path.join(folder, FOLDER.upper())):
        return True
    return os.path.lexists(os.path.join(folder, ".GIT"))


def real_path(path: str) -> str:
    """With links followed and, where names ignore case, spelt as they are on disk."""
    path = os.path.realpath(path)
    if not any(map(ignores_case, upwards(path))):
        return path
    spelt = "/"
    for name in filter(None, path.split("/")):
        spelt = os.path.join(spelt, _as_on_disk(spelt, name))
    return spelt


def _in_linked_worktree(top: str, start: str, nearest_project: str | None) -> Place | None:
    """If `top` is a linked worktree, the project is the same folder of the main checkout."""
    main = _main_checkout(top)
    if not main:
        return None
    if nearest_project and inside(nearest_project, top):
        candidates = [nearest_project]
    else:
        candidates = [folder for folder in upwards(start) if inside(folder, top)]
    for folder in candidates:
        twin = main + folder.removeprefix(top)
        if is_project(twin):
            return Place(project=twin, tree=folder)
    return None


def _main_checkout(folder: str) -> str | None:
    """The main checkout, if this folder is the top of a linked worktree."""
    if not os.path.isfile(f"{folder}/.git"):
        return None
    main, name = os.path.split(common_folder(folder))
    return main if name == ".git" and main != folder else None


def _git_folder(top: str) -> str:
    link = disk.first_line(f"{top}/.git").removeprefix("gitdir: ")
    return os.path.realpath(os.path.join(top, link)) if link else f"{top}/.git"


def _as_on_disk(folder: str, name: str) -> str:
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    if name in names:
        return name
    alike = (found for found in names if found.casefold() == name.casefold())
    return next(alike, name)
