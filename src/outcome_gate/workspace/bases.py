"""The base that a branch is judged against."""

from __future__ import annotations

import os

from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.record import Record
from outcome_gate.rules.turn import Place
from outcome_gate.workspace import git, project

_FETCH_ALL = (
    "This clone is shallow. Give actions/checkout `fetch-depth: 0`, or run "
    "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`"
)


class Base(Record):
    top: str  # Of the repository.
    name: str  # As it was given.
    tip: str  # Its commit, which has the contracts.
    start: str  # The merge base.


def find(folder: str, name: str) -> Base:
    top = project.git_top(project.real_path(folder))
    if not top or not git.head(top):
        raise BadInput("there is no git repository with a commit here. Run this in the branch")
    tip = commit_of(top, name)
    start = git.ask(top, "merge-base", tip, "HEAD") if tip else None
    if tip and start:
        return Base(top=top, name=name, tip=tip, start=start)
    problem = f"HEAD has no history in common with {name}" if tip else f"{name} names no commit"
    raise BadInput(f"{problem}. {_fix(top, name, is_known=bool(tip))}")


def projects(base: Base, folder: str) -> list[Place]:
    """As the base has them: the one around this folder, and those below it."""
    folder = project.real_path(folder)
    configs = [path for path in git.blobs(base.top, base.tip) if _is_config(path)]
    roots = sorted(f"{base.top}/{path}".removesuffix(f"/{project.CONFIG}") for path in configs)
    around = [root for root in roots if project.inside(folder, root)][-1:]
    below = [root for root in roots if project.inside(root, folder) and root not in around]
    found = [*around, *below]
    return list(map(_place, found or [base.top]))


def began_at(base: Base) -> float:
    """The time of the merge base, or of an earlier commit of the branch."""
    times = git.output(base.top, "rev-list", "--timestamp", "--boundary", f"{base.start}..HEAD")
    of_start = git.output(base.top, "rev-list", "--timestamp", "-1", base.start)
    return min(float(line.split()[0]) for line in (times + of_start).splitlines())


def commit_of(top: str, name: str) -> str | None:
    return git.ask(top, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")


def _fix(top: str, name: str, is_known: bool) -> str:
    if git.is_shallow(top):
        return _FETCH_ALL
    if is_known:
        return "Name the branch that this one started from"
    if commit_of(top, f"origin/{name}"):
        return f"Write origin/{name}"
    if name == "origin/HEAD":
        return "Run `git remote set-head origin --auto`"
    return "Fetch it, or correct the name"


def _is_config(path: str) -> bool:
    return f"/{path}".endswith(f"/{project.CONFIG}")


def _place(root: str) -> Place:
    """A linked worktree shares the main checkout's log and environment."""
    found = project.locate(root) if os.path.isdir(root) else None
    return found if found and found.tree == root else Place(project=root, tree=root)
