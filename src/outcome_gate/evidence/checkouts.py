"""The checkout under test, and the other checkouts of its repository."""

from __future__ import annotations

import os
from functools import cache

from outcome_gate.system import digests, disk
from outcome_gate.workspace import project, tree

_DEPENDENCY_FOLDERS = {"site-packages", "dist-packages", "node_modules"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Checkouts:
    def __init__(self, top: str) -> None:
        self.top = top
        self.others = [other for other in _tops(project.common_folder(top)) if other != top]

    def owner_of_code(self, path: str) -> str | None:
        """The other checkout that this is a part of. Its dependencies are no part of it."""
        real = os.path.realpath(path)
        around = [top for top in (self.top, *self.others) if project.inside(real, top)]
        owner = max(around, key=len, default=self.top)  # A worktree may lie in the main checkout.
        if owner == self.top or _is_dependency(real, owner):
            return None
        return owner

    def twin(self, path: str) -> str | None:
        """The same file or folder here, if the path is another checkout's and this one has it."""
        owner = self.owner_of_code(path)
        if not owner:
            return None
        twin = self.top + os.path.realpath(path).removeprefix(owner)
        return twin if os.path.exists(twin) else None

    def differs_at(self, path: str) -> bool:
        """Whether this folder of another checkout holds other files than its twin."""
        owner = self.owner_of_code(path)
        if not owner:
            return False
        folder = os.path.realpath(path).removeprefix(owner) or "/"
        return any(project.inside(f"/{file}", folder) for file in _differences(self.top, owner))


def _tops(common: str) -> list[str]:
    main, name = os.path.split(common)
    tops = [main] if name == ".git" else []
    records = f"{common}/worktrees"
    for record in os.listdir(records) if os.path.isdir(records) else []:
        if link := disk.first_line(f"{records}/{record}/gitdir"):
            tops.append(os.path.dirname(os.path.join(records, record, link)))
    return [project.real_path(top) for top in tops]


def _is_dependency(path: str, top: str) -> bool:
    if not _DEPENDENCY_FOLDERS.isdisjoint(path.removeprefix(top).split("/")):
        return True
    folders = [folder for folder in project.upwards(path) if len(folder) > len(top)]
    marks = (f"{folder}/{mark}" for folder in folders for mark in _ENVIRONMENT_MARKS)
    return any(map(os.path.exists, marks))


@cache
def _differences(top: str, other: str) -> list[str]:
    return list(tree.changes(top, tree.snapshot(other, digests.Cache(other))))
