"""Everything in a repository that a suite may read, to tie a verdict to one state of it."""

from __future__ import annotations

import os
from contextlib import suppress

from outcome_gate.rules import hashing, limits
from outcome_gate.system import digests, store
from outcome_gate.workspace import git, project, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator

_DEPENDENCIES_AND_CACHES = {
    *tree.BY_PRODUCTS,
    *("venv", ".tox", ".nox", "vendor", ".yarn", ".pnpm-store", ".gradle"),
    *(".cache", ".hypothesis", ".coverage", ".nyc_output", ".turbo", ".next", ".eslintcache"),
}
_FOLDER_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")  # Of an environment or a cache.


class Inputs:
    """The whole repository with its ignored files, but for dependency and cache folders."""

    def __init__(self, root: str, cache: digests.Cache) -> None:
        top = tree.repository_top(root)
        self.top = top or root
        status = tree.uncommitted(self.top)
        is_new = status.is_new
        self.head = status.head
        self.untracked = {path for path in is_new if is_new[path]}
        self.files = {
            path: tree.identify(f"{self.top}/{path}", cache)
            for path in is_new
            if not _is_ours(path)
        }
        self.ignored: dict[str, str] = {}
        self.is_whole = True
        for file in _ignored_files(top) if top else []:
            if len(self.ignored) >= limits.FILES:
                self.is_whole = False
                break
            with suppress(OSError):
                self.ignored[file[len(self.top) + 1 :]] = digests.signature(os.stat(file))

    @property
    def paths(self) -> set[str]:
        """Of the files that are uncommitted or ignored."""
        return self.files.keys() | self.ignored.keys()

    def digest(self, left_out: Container[str] = ()) -> str | None:
        if not self.is_whole:
            return None
        files = {path: identity for path, identity in self.files.items() if path not in left_out}
        return hashing.digest([self.top, self.head, files, self.ignored])

    def changed_since(self, before: Inputs) -> set[str]:
        then = {**before.files, **before.ignored}
        now = {**self.files, **self.ignored}
        return {
            path for path in then.keys() | now.keys() if then.get(path, "") != now.get(path, "")
        }


def _is_ours(path: str) -> bool:
    """The log grows with each verdict, and another worktree is another tree."""
    return any(f"/{own}" in f"/{path}/" for own in tree.OURS)


def _ignored_files(top: str) -> Iterator[str]:
    for repository in [top, *git.submodules(top)]:
        for path in git.ignored(repository):
            yield from _files_at(f"{repository}/{path}", top)


def _files_at(path: str, top: str) -> Iterator[str]:
    inside = path[len(top) :]
    is_state = project.inside(path, store.path())
    # A cache with a .gitignore of its own is listed by what it holds.
    is_cache = os.path.basename(path) in _DEPENDENCIES_AND_CACHES or tree.is_by_product(inside)
    if is_cache or _is_ours(inside) or is_state:
        return
    if os.path.islink(path) or not os.path.isdir(path):
        yield path
    elif not any(os.path.exists(f"{path}/{mark}") for mark in _FOLDER_MARKS):
        with suppress(OSError):
            for name in os.listdir(path):
                yield from _files_at(f"{path}/{name}", top)
