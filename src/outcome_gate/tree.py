"""Snapshots of a working tree, and what has changed since one. A commit alone changes nothing."""

from __future__ import annotations

import os
import re
import stat

from . import digests, git, limits, project, store
from .errors import Unmet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from .model import Patterns, Snapshot

# Tools write these by themselves, and not every project tells git to ignore them.
BY_PRODUCTS = {".git", ".venv", "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
OURS = (project.LOG, ".claude/worktrees/")
FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # In `git status --porcelain=v2`.


def selects(patterns: Patterns, path: str) -> bool:
    """As in a .gitignore file, the last pattern that matches decides."""
    return next((keep for pattern, keep in reversed(patterns) if re.search(pattern, path)), False)


def snapshot(tree: str, cache: digests.Cache) -> Snapshot:
    head, paths = uncommitted(tree)
    return {"head": head, "files": {path: identify(f"{tree}/{path}", cache) for path in paths}}


def changes(tree: str, before: Snapshot, wanted: Callable[[str], object] = bool) -> dict[str, str]:
    """Each wanted path that was added, modified or deleted."""
    head, paths = uncommitted(tree)
    if before["head"] and head != before["head"]:
        paths = {path: new for path, new in paths.items() if new} | differing(tree, before["head"])
    elif head and not before["head"]:
        paths |= dict.fromkeys(git.blobs(tree, head), True)
    cache, found = digests.Cache(tree), {}
    for path in filter(wanted, sorted({*paths, *before["files"]})):
        if path in before["files"]:
            was, now = before["files"][path], identify(f"{tree}/{path}", cache)
            if was != now:
                found[path] = "added" if was is None else "deleted" if now is None else "modified"
        elif os.path.lexists(f"{tree}/{path}"):
            found[path] = "added" if paths[path] else "modified"
        elif not paths[path]:
            found[path] = "deleted"
    return found


def differing(tree: str, commit: str) -> dict[str, bool]:
    rows = git.entries(tree, "diff", "--name-status", "--no-renames", "--relative", commit, "--")
    return {path: letter == "A" for letter, path in zip(rows[::2], rows[1::2], strict=True)}


def uncommitted(tree: str) -> tuple[str | None, dict[str, bool]]:
    """HEAD, and each path that may differ from it, with whether HEAD lacks it."""
    top, head = project.git_top(tree), None
    paths: dict[str, bool] = {}
    state = os.path.realpath(store.path()) + "/"  # It is in the project if the project is the home folder.
    if top is None or (top != tree and git.ask(top, "ls-files", "--", tree) == ""):
        for path in (path for path in walk(tree) if not f"{tree}/{path}".startswith(state)):
            paths[path] = True
            refuse_too_many(paths)
        return None, paths
    options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
    for entry in git.entries(top, "status", *options, *([] if top == tree else ["--", tree])):
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            head = entry.split()[-1]
        elif entry[0] in FIELDS_BEFORE_PATH:
            path = entry.split(" ", FIELDS_BEFORE_PATH[entry[0]])[-1][len(tree) - len(top) :]
            if entry[0] != "?" or not (is_by_product(path) or f"{tree}/{path}".startswith(state)):
                paths.setdefault(path, entry[0] == "?" or entry[2:4] == ".A" or entry[2] == "A")
    refuse_too_many(paths)
    return head, paths


def refuse_too_many(paths: dict[str, bool]) -> None:
    if len(paths) > limits.FILES:
        raise Unmet("over_limit", f"over {limits.FILES:,} files are uncommitted. Commit or git-ignore them")


def is_by_product(path: str) -> bool:
    return path.startswith(OURS) or not BY_PRODUCTS.isdisjoint(path.split("/"))


def walk(tree: str) -> Iterator[str]:
    for folder, folders, files in os.walk(tree):
        prefix = f"{folder}/"[len(tree) + 1 :]
        folders[:] = [name for name in folders if not is_by_product(f"{prefix}{name}/")]
        yield from (prefix + name for name in files if not is_by_product(prefix + name))


def identify(path: str, cache: digests.Cache) -> str | None:
    """Text that differs whenever the content does."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(status.st_mode):
        return f"link {os.readlink(path)}"
    if stat.S_ISDIR(status.st_mode):  # git names a submodule or a nested repository as one entry.
        nested = os.path.exists(f"{path}/.git")
        return f"repository {store.digest(snapshot(path.rstrip('/'), cache))}" if nested else None
    small = status.st_size <= limits.HASHED_TREE_FILE_BYTES
    return (small and cache.of_file(path, as_git_blob=True, status=status)) or f"stat {digests.signature(status)}"
