"""Snapshots of a working tree, and what has changed since one. A commit alone changes nothing."""

from __future__ import annotations

import os
import re
import stat
from enum import StrEnum, auto

from outcome_gate.rules import hashing, identities, limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.record import Record
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Snapshot
from outcome_gate.system import digests, store
from outcome_gate.workspace import git, project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from outcome_gate.rules.contract import Contract, Patterns

# Tools write these by themselves, and not every project tells git to ignore them.
BY_PRODUCTS = {
    ".git",
    ".venv",
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".DS_Store",
}
OURS = (project.LOG, ".claude/worktrees/")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # In `git status --porcelain=v2`.
_ALL_SUBMODULES = "--ignore-submodules=none"  # A project's settings may hide them.
_STATUS_OPTIONS = (
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    _ALL_SUBMODULES,
)
_CLOCK_TICK_SECONDS = 0.02  # A file's time can lag the clock.


class Change(StrEnum):
    ADDED = auto()
    MODIFIED = auto()
    DELETED = auto()


class Uncommitted(Record):
    head: str | None
    is_new: dict[str, bool]  # For each path that may differ from HEAD: whether HEAD lacks it.


def selector(patterns: Patterns, tree: str) -> Callable[[str], bool]:
    """As in a .gitignore file, the last pattern that matches a path decides."""
    flags = re.IGNORECASE if patterns and project.ignores_case(tree) else 0

    def is_selected(path: str) -> bool:
        for pattern, selects_it in reversed(patterns):
            if re.search(pattern, path, flags):
                return selects_it
        return False

    return is_selected


def watched_by(contract: Contract, tree: str) -> Callable[[str], bool]:
    """A contract with no `when.changed` watches every file."""
    return selector(contract.when.changed, tree) if contract.when.changed else bool


def snapshot(tree: str, cache: digests.Cache) -> Snapshot:
    status = uncommitted(tree)
    taken = Snapshot.at_commit(status.head)
    for path in status.is_new:
        if is_repository(f"{tree}/{path}"):
            inner = snapshot(f"{tree}/{path.rstrip('/')}", cache)
            taken.nested = (taken.nested or {}) | {path.rstrip("/"): inner}
            taken.files[path] = repository_identity(inner)
        else:
            taken.files[path] = identify(f"{tree}/{path}", cache)
    return taken


def changes(
    tree: str, before: Snapshot, wanted: Callable[[str], object] = bool
) -> dict[str, Change]:
    """Each wanted path that was added, modified or deleted, inside submodules too."""
    is_new = _candidates(tree, before)
    cache = digests.Cache(tree)
    found = {}
    for path in sorted({*is_new, *before.files}):
        has_files = is_repository(f"{tree}/{path}")
        if not has_files and not wanted(path):
            continue
        if path in before.files:
            how = _difference(before.files[path], identify(f"{tree}/{path}", cache))
        else:
            how = _difference_from_commit(f"{tree}/{path}", is_new[path])
        if how and wanted(path):
            found[path] = how
        if how and has_files:
            found |= _changes_inside(tree, path.rstrip("/"), before, wanted)
    return found


def with_present_files(
    tree: str, before: Snapshot, paths: set[str], cache: digests.Cache
) -> Snapshot:
    """The snapshot, as if these paths had been then as they are now."""
    if not paths:
        return before
    updated = before.copy()
    updated.files = dict(before.files)
    inner: dict[str, set[str]] = {}
    for path in paths:
        if folder := repository_around(tree, path):
            inner.setdefault(folder, set()).add(path.removeprefix(f"{folder}/"))
        else:
            updated.files[path] = identify(f"{tree}/{path}", cache)
    for folder, inner_paths in inner.items():
        start = nested_start(tree, folder, before)
        start = with_present_files(f"{tree}/{folder}", start, inner_paths, cache)
        updated.nested = (updated.nested or {}) | {folder: start}
    return updated


def changed_at(root: str, path: str) -> float:
    """For a deleted file, when its folder last changed."""
    file = f"{root}/{path}"
    while not os.path.lexists(file):
        file = os.path.dirname(file)
    return os.lstat(file).st_ctime


def is_untouched_since(tree: str, moment: float, head: str | None) -> bool:
    """By times alone, and with one call of git. HEAD has not moved, and no file has changed."""
    top = project.git_top(tree)
    if top and project.head_moved_at(top) >= moment - _CLOCK_TICK_SECONDS:
        return False
    status = uncommitted(tree)
    return status.head == head and all(changed_at(tree, path) < moment for path in status.is_new)


def repository_around(tree: str, path: str) -> str | None:
    parts = path.split("/")
    folders = ("/".join(parts[:length]) for length in range(1, len(parts)))
    return next((folder for folder in folders if is_repository(f"{tree}/{folder}")), None)


def nested_start(tree: str, folder: str, before: Snapshot) -> Snapshot:
    """A submodule or nested repository as it was at the snapshot."""
    if before.nested and folder in before.nested:
        return before.nested[folder]
    committed = git.blobs(tree, before.head, folder) if before.head else {}
    return Snapshot.at_commit(committed.get(folder))


def is_repository(path: str) -> bool:
    """git names a submodule or a nested repository as one entry."""
    return os.path.exists(f"{path}/.git") and not os.path.islink(path.rstrip("/"))


def _candidates(tree: str, before: Snapshot) -> dict[str, bool]:
    """Each path that may differ from the snapshot's commit, with whether that commit lacks it."""
    status = uncommitted(tree)
    if before.head and status.head != before.head:
        untracked = {path: True for path, is_new in status.is_new.items() if is_new}
        return untracked | _differing(tree, before.head)
    if status.head and not before.head:
        return status.is_new | dict.fromkeys(git.blobs(tree, status.head), True)
    return status.is_new


def _difference(was: str | None, now: str | None) -> Change | None:
    if was == now:
        return None
    if was is None:
        return Change.ADDED
    return Change.DELETED if now is None else Change.MODIFIED


def _difference_from_commit(file: str, is_new: bool) -> Change | None:
    if os.path.lexists(file):
        return Change.ADDED if is_new else Change.MODIFIED
    return None if is_new else Change.DELETED


def _changes_inside(
    tree: str, folder: str, before: Snapshot, wanted: Callable[[str], object]
) -> dict[str, Change]:
    start = nested_start(tree, folder, before)
    found = changes(f"{tree}/{folder}", start, lambda path: wanted(f"{folder}/{path}"))
    return {f"{folder}/{path}": how for path, how in found.items()}


def _differing(tree: str, commit: str) -> dict[str, bool]:
    options = ("--name-status", "--no-renames", "--relative", _ALL_SUBMODULES)
    rows = git.entries(tree, "diff", *options, commit, "--")
    pairs = zip(rows[::2], rows[1::2], strict=True)
    return {path: letter == "A" for letter, path in pairs if not _is_ds_store(path)}


def repository_top(tree: str) -> str | None:
    """None also for a folder of which the repository around it, such as a home's, knows nothing."""
    top = project.git_top(tree)
    is_stranger = top is not None and top != tree and git.ask(top, "ls-files", "--", tree) == ""
    return None if is_stranger else top


def uncommitted(tree: str) -> Uncommitted:
    top = repository_top(tree)
    if top is None:
        return Uncommitted(head=None, is_new=_every_file(tree))
    found = Uncommitted(head=None, is_new={})
    state = _state_folder()
    only_the_tree = [] if top == tree else ["--", tree]
    for entry in git.entries(top, "status", *_STATUS_OPTIONS, *only_the_tree):
        sort, _, rest = entry.partition(" ")
        if rest.startswith("branch.oid ") and sort == "#" and not rest.endswith("(initial)"):
            found.head = rest.removeprefix("branch.oid ")
        elif sort in _FIELDS_BEFORE_PATH:
            *_, from_top = entry.split(" ", _FIELDS_BEFORE_PATH[sort])
            path = from_top[len(tree) - len(top) :]
            is_untracked = sort == "?"
            is_litter = is_by_product(path) or f"{tree}/{path}".startswith(state)
            if not (is_untracked and is_litter) and not _is_ds_store(path):
                found.is_new.setdefault(path, is_untracked or rest.startswith(("A", ".A")))
    _refuse_too_many(len(found.is_new))
    return found


def _every_file(tree: str) -> dict[str, bool]:
    state = _state_folder()
    is_new = {}
    for path in walk(tree):
        if not f"{tree}/{path}".startswith(state):
            is_new[path] = True
            _refuse_too_many(len(is_new))
    return is_new


def _state_folder() -> str:
    """It is in the project if that is the home folder."""
    return os.path.realpath(store.path()) + "/"


def _refuse_too_many(count: int) -> None:
    if count > limits.FILES:
        fix = "Commit or git-ignore them"
        raise Unmet(Reason.OVER_LIMIT, f"over {limits.FILES:,} files are uncommitted. {fix}")


def is_by_product(path: str) -> bool:
    return path.startswith(OURS) or not BY_PRODUCTS.isdisjoint(path.split("/"))


def _is_ds_store(path: str) -> bool:
    """Finder rewrites this file when a person opens the folder, even where it was committed."""
    return os.path.basename(path) == ".DS_Store"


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
        return identities.of_link(os.readlink(path))
    if is_repository(path):
        return repository_identity(snapshot(path.rstrip("/"), cache))
    if stat.S_ISDIR(status.st_mode):
        return None
    is_small = status.st_size <= limits.HASHED_TREE_FILE_BYTES
    blob = cache.of_file(path, as_git_blob=True, status=status) if is_small else None
    return blob or identities.of_large_file(digests.signature(status))


def repository_identity(taken: Snapshot) -> str:
    return identities.of_repository(hashing.digest({"head": taken.head, "files": taken.files}))
