"""Which links a declared path may follow out of the project: the user's, and none from the run."""

from __future__ import annotations

import errno
import os

from outcome_gate.rules.times import clock_slack
from outcome_gate.workspace import project

_MOST_LINKS = 40  # As in Linux.


def are_users(member: str, tree: str, main: str, started: float) -> bool:
    """Whether only the user's links lead it out of the tree. `main` is the main checkout."""
    walk = _Walk(tree, main, started)
    target = walk.resolve(tree, member)
    return walk.is_allowed(target) and not walk.escaped


class _Walk:
    """Resolves a path link by link. What one of the user's links leads to counts as the project."""

    def __init__(self, tree: str, main: str, started: float) -> None:
        self._tree = tree
        self._main = main
        self._started = started
        self._allowed = [tree]
        self._followed = 0
        self.escaped = False

    def is_allowed(self, path: str) -> bool:
        return any(project.inside(path, folder) for folder in self._allowed)

    def resolve(self, folder: str, path: str) -> str:
        here = "/" if os.path.isabs(path) else folder
        for name in path.split("/"):
            here = os.path.normpath(os.path.join(here, name))
            if os.path.islink(here):
                here = self._follow(here)
        return here

    def _follow(self, link: str) -> str:
        self._followed += 1
        if self._followed > _MOST_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), link)
        is_projects = self.is_allowed(link)
        target = self.resolve(os.path.dirname(link), os.readlink(link))
        if is_projects and self._is_users(link):
            self._allowed.append(target)
        elif is_projects and not self.is_allowed(target):
            self.escaped = True
        return target

    def _is_users(self, link: str) -> bool:
        if self._is_old(link):
            return True
        if not project.inside(link, self._tree):
            return False
        # A worktree made during the run has new copies of the main checkout's links.
        twin = self._main + link.removeprefix(self._tree)
        is_copy = os.path.islink(twin) and os.readlink(twin) == os.readlink(link)
        return is_copy and self._is_old(twin)

    def _is_old(self, link: str) -> bool:
        status = os.lstat(link)
        return status.st_ctime < self._started - clock_slack(status.st_ctime_ns)
