"""Where the project, its worktree and its log are.

Every event asks this, so it follows the `.git` links that git documents and starts no git. Only
where a known project's config is gone is git asked why, once for each move of HEAD.
"""

from __future__ import annotations

import os

from outcome_gate.rules.turn import Place
from outcome_gate.system import disk, store
from outcome_gate.workspace import known, roster

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


FOLDER = ".outcome-gate"
CONFIG = f"{FOLDER}/config.yaml"
LOG = f"{FOLDER}/receipts.jsonl"
LOG_NAMES = "receipts*.jsonl"
_MOVED_WITH_HEAD = ("HEAD", "logs/HEAD", "reftable/tables.list")  # In the git folder.


def is_project(folder: str) -> bool:
    return has_config(folder) or kept_commit(folder) is not None


def has_config(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, CONFIG))


def kept_commit(folder: str) -> str | None:
    """On a branch from before `init`: the commit whose config and contracts keep judging."""
    was_project = known.has(folder) or os.path.lexists(os.path.join(folder, LOG))
    if not was_project or has_config(folder) or known.was_uninstalled(folder):
        return None
    top = git_top(folder)
    if not top or not os.path.isdir(folder) or _main_checkout(top):
        return None  # In a linked worktree, the main checkout's contracts serve.
    commit = _commit_left_behind(folder, top)
    if commit:  # git removed the log's folder if it was empty, and any receipt needs it.
        os.makedirs(os.path.join(folder, FOLDER), exist_ok=True)
    return commit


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
    return next(iter(find_all(cwd)), None)


def find_all(cwd: str = "") -> list[Place]:
    """The projects for an event's folder, else for the host's, else for this process's."""
    for start in (cwd, os.environ.get("CLAUDE_PROJECT_DIR"), "."):
        is_unusable = start == "." and not os.path.isdir(start)
        if not start or is_unusable:
            continue
        if places := in_reach(start):
            return places
    return []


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


def head_moved_at(top: str) -> float:
    return max((ctime_ns for *_, ctime_ns in _mark_of_head(top)), default=0) / 1e9


def private_roster(top: str) -> str:
    return f"{common_folder(top)}/outcome-gate/projects"


def shared_roster(top: str) -> str:
    return f"{top}/{FOLDER}/projects"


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


def in_reach(start: str) -> list[Place]:
    """The project around this folder, then those below it or below where the client started."""
    around = locate(start)
    listed = _listed(start)
    if not listed:
        return [around] if around else []
    # The hooks that stay for the others must not gate a project that took its own out.
    while around and around not in listed and known.was_uninstalled(around.project):
        outer = locate(os.path.dirname(around.tree))
        around = None if outer == around else outer
    client_start = os.environ.get("CLAUDE_PROJECT_DIR") or start
    places = [around] if around else []
    for folder in dict.fromkeys(map(real_path, (start, client_start))):
        places += [place for place in listed if _is_below(place, folder) and place not in places]
    return places


def _is_below(place: Place, folder: str) -> bool:
    return inside(place.tree, folder) or inside(place.project, folder)


def _listed(start: str) -> list[Place]:
    """The projects that `init` listed in this folder's repository."""
    try:
        top = git_top(os.path.realpath(start))
    except (OSError, ValueError):
        return []
    if not top:
        return []
    entries = [*roster.read(private_roster(top)), *roster.read(shared_roster(top))]
    places = []
    for path in sorted({entry.path for entry in entries}):
        place = locate(os.path.join(top, path))
        if place and _is_listed_one(place, top, path) and place not in places:
            places.append(place)
    return places


def _is_listed_one(place: Place, top: str, path: str) -> bool:
    """A line may be out of date, or lead out of the repository."""
    is_that_folder = place.tree == real_path(os.path.join(top, path))
    return is_that_folder and inside(place.tree, real_path(top))


def _commit_left_behind(folder: str, top: str) -> str | None:
    file = store.path("projects", store.name_for(folder), "absence.json")
    answer = store.recall(file)
    head = _mark_of_head(top)
    if answer.get("head") != head:
        from outcome_gate.workspace import absence  # It starts git.

        answer = {"head": head, "commit": absence.commit_left_behind(folder, CONFIG)}
        store.write(file, answer)
    return answer.get("commit")


def _mark_of_head(top: str) -> list[list[int]]:
    """It changes whenever HEAD moves."""
    files = [f"{_git_folder(top)}/{name}" for name in _MOVED_WITH_HEAD]
    statuses = map(os.stat, filter(os.path.exists, files))
    return [[status.st_ino, status.st_size, status.st_ctime_ns] for status in statuses]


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
