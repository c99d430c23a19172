"""Where the project, its worktree and its log are. This reads git's files, since starting git is slower."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .model import Place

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
        start = os.path.realpath(start)
    except (OSError, ValueError):  # The current folder was deleted, or the text is no path.
        return None
    own = next(filter(is_project, upwards(start)), None)
    for worktree in upwards(start):
        if main := main_checkout(worktree):
            here = own if own and inside(own, worktree) else None
            for folder in [here] if here else upwards(start):
                twin = main + folder[len(worktree) :]
                if inside(folder, worktree) and is_project(twin):
                    return {"project": twin, "tree": folder}
    return {"project": own, "tree": own} if own else None


def git_top(folder: str) -> str | None:
    return next((top for top in upwards(folder) if os.path.exists(f"{top}/.git")), None)


def git_folder(top: str) -> str:
    link = first_line(f"{top}/.git").removeprefix("gitdir: ")
    return os.path.realpath(os.path.join(top, link)) if link else f"{top}/.git"


def common_folder(top: str) -> str:
    folder = git_folder(top)
    return os.path.normpath(os.path.join(folder, first_line(f"{folder}/commondir")))


def main_checkout(folder: str) -> str | None:
    """The main checkout, if this folder is the top of a linked worktree."""
    if not os.path.isfile(f"{folder}/.git"):
        return None
    main, name = os.path.split(common_folder(folder))
    return main if name == ".git" and main != folder else None


def branch(tree: str) -> str | None:
    top = git_top(tree)
    head = first_line(f"{git_folder(top)}/HEAD") if top else ""
    return head.removeprefix("ref: ") if head.startswith("ref: ") else None


def commit(tree: str) -> str | None:
    """HEAD's commit; None outside a repository and before the first commit."""
    if not (top := git_top(tree)):
        return None
    name = branch(tree)
    if found := first_line(f"{common_folder(top)}/{name}" if name else f"{git_folder(top)}/HEAD"):
        return found
    from . import git

    return git.ask(tree, "rev-parse", "--quiet", "--verify", "HEAD")  # The ref is packed or unborn.


def first_line(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            return os.fsdecode(stream.readline(4096)).strip()
    except OSError:
        return ""
