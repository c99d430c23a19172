"""A private copy of a commit's config, contracts and validators.

It serves a branch from before `init`, and one that is judged by its base. It is laid out
as the repository is, so it can be read like any project.
"""

from __future__ import annotations

import os
import stat
from typing import NamedTuple

from outcome_gate.rules import hashing
from outcome_gate.system import digests, store
from outcome_gate.workspace import git, project, tree

_OF_A_BASE = "-base"  # It ends the folder's name.
_NAME_DIGITS = 16


class _Blob(NamedTuple):
    id: str
    mode: int


def is_copy(path: str) -> bool:
    return project.inside(path, _all_copies())


def why_copied(folder: str) -> str:
    name, _, _ = folder.removeprefix(f"{_all_copies()}/").partition("/")
    if name.endswith(_OF_A_BASE):
        return (
            "The validators of this branch differ from its base's, so only a copy elsewhere could "
            "judge it. Merge the base, and change validators in a branch of their own"
        )
    return (
        "This branch is from before `init`, and has only a copy of the validators elsewhere. "
        "Merge them into it"
    )


def discard(root: str) -> None:
    for only_committed in (False, True):
        store.remove_folder(_folder_of(root, only_committed))


class Copy:
    def __init__(self, root: str, commit: str, only_committed: bool = False) -> None:
        self._only_committed = only_committed
        self._folder = _folder_of(root, only_committed)
        self._project = root
        self._commit = commit
        self._top = project.git_top(root) or root
        self.root = self._folder + root.removeprefix(self._top)
        self.lock = f"{self._folder}.lock"

    def update_config(self) -> None:
        """A commit with none has the defaults."""
        if blob := self._committed([project.CONFIG]).get(project.CONFIG):
            self._write_blob(project.CONFIG, blob)
        else:
            store.write_bytes(f"{self.root}/{project.CONFIG}", b"")

    def update(self, folders: list[str], files: list[str]) -> None:
        """The commit's version wins. The tree adds what was never committed."""
        folders = list(filter(self._is_in_repository, folders))
        files = [project.CONFIG, *filter(self._is_in_repository, files)]
        committed = self._committed([*folders, *files])
        uncommitted = set() if self._only_committed else self._in_tree(folders) - committed.keys()
        for path, blob in committed.items():
            self._write_blob(path, blob)
        for path in uncommitted:
            self._copy_file(path)
        self._remove_all_but({project.CONFIG, *committed, *uncommitted})

    def _is_in_repository(self, path: str) -> bool:
        whole = os.path.normpath(f"{self._project}/{path}")
        return not os.path.isabs(path) and project.inside(whole, self._top)

    def _holds_the_work(self, folder: str) -> bool:
        """Of such a folder, as `validators: .` is, only its own files are copied."""
        return project.inside(self._project, os.path.normpath(f"{self._project}/{folder}"))

    def _committed(self, paths: list[str]) -> dict[str, _Blob]:
        deep = [path for path in paths if not self._holds_the_work(path)]
        entries = git.entries(self._project, "ls-tree", "-r", self._commit, "--", *deep)
        for folder in filter(self._holds_the_work, paths):
            entries += git.entries(self._project, "ls-tree", self._commit, "--", f"{folder}/")
        found = {}
        for entry in entries:
            details, path = entry.split("\t", 1)
            mode, kind, blob = details.split()
            if kind == "blob":
                found[path] = _Blob(blob, int(mode, 8))
        return found

    def _in_tree(self, folders: list[str]) -> set[str]:
        paths: set[str] = set()
        for folder in folders:
            whole = os.path.normpath(f"{self._project}/{folder}")
            names = os.listdir(whole) if self._holds_the_work(folder) else tree.walk(whole)
            files = filter(os.path.isfile, (f"{whole}/{name}" for name in names))
            paths.update(os.path.relpath(file, self._project) for file in files)
        return paths

    def _write_blob(self, path: str, blob: _Blob) -> None:
        file = f"{self.root}/{path}"
        if digests.of_file(file, as_git_blob=True) != blob.id:
            data = os.fsencode(git.output(self._project, "cat-file", "blob", blob.id))
            _write(file, data, blob.mode)

    def _copy_file(self, path: str) -> None:
        original = f"{self._project}/{path}"
        file = f"{self.root}/{path}"
        if digests.of_file(file) != digests.of_file(original):
            with digests.open_regular(original) as stream:
                _write(file, stream.read(), os.stat(original).st_mode)

    def _remove_all_but(self, paths: set[str]) -> None:
        folder = self._folder
        for path in list(tree.walk(folder)):
            if os.path.relpath(f"{folder}/{path}", self.root) not in paths:
                store.remove(f"{folder}/{path}")


def _write(file: str, data: bytes, mode: int) -> None:
    file = os.path.normpath(file)
    if stat.S_ISLNK(mode):
        store.make_folder(os.path.dirname(file))
        store.remove(file)
        os.symlink(os.fsdecode(data), file)
    else:
        store.write_bytes(file, data)
        os.chmod(file, stat.S_IMODE(mode))


def _folder_of(root: str, only_committed: bool) -> str:
    """Its name goes into commands, so a shell must take it as it is."""
    name = hashing.digest(root)[:_NAME_DIGITS]
    ending = _OF_A_BASE if only_committed else ""
    return f"{_all_copies()}/{name}{ending}"


def _all_copies() -> str:
    return os.path.realpath(store.path("kept"))
