"""Asks git, without taking the index lock or prompting anyone."""

from __future__ import annotations

import os
import time

from outcome_gate.rules import hashing, limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.rules.turn import Position
from outcome_gate.system import process, store
from outcome_gate.workspace import project

# Set when the gate is started from a git hook; they would point git at another repository.
REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_TIP = "%(objectname) %(refname) %(HEAD)"  # The last is `*` or blank.


def run(
    folder: str, *arguments: str, deadline: float | None = None, **extra: str
) -> process.Finished:
    env = {name: value for name, value in os.environ.items() if name not in REDIRECTS}
    env |= {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_LITERAL_PATHSPECS": "1",
        **extra,
    }
    deadline = deadline or time.monotonic() + limits.GIT_SECONDS
    return process.run(["git", *arguments], folder, env, deadline, merge=False)


def output(folder: str, *arguments: str, deadline: float | None = None, **extra: str) -> str:
    finished = run(folder, *arguments, deadline=deadline, **extra)
    if finished.status:
        said = os.fsdecode(finished.errors).strip()
        raise Unmet(Reason.GIT_FAILED, f"git {arguments[0]} failed: {said}")
    return os.fsdecode(finished.output)


def ask(folder: str, *arguments: str) -> str | None:
    """The answer to a question that git may answer with "no"."""
    finished = run(folder, *arguments)
    return None if finished.status else os.fsdecode(finished.output).strip()


def head(folder: str) -> str | None:
    """HEAD's commit; None outside a repository and before the first commit."""
    return ask_if_there(folder, "rev-parse", "--quiet", "--verify", "HEAD")


def branch(folder: str) -> str | None:
    """The whole name of the branch that is checked out, if one is."""
    return ask_if_there(folder, "symbolic-ref", "--quiet", "HEAD")


def position(folder: str) -> Position:
    """One git answers a whole prompt, unless HEAD is on no branch."""
    found = Position(tree=folder, at=time.time(), head=None, branch=None, tips={})
    listed = ask_if_there(folder, "for-each-ref", f"--format={_TIP}", "refs/heads")
    for line in listed.split("\n") if listed else []:
        commit, name, *is_checked_out = line.rstrip(" ").split(" ")
        found.tips[name] = commit
        if is_checked_out:
            found.head = commit
            found.branch = name
    if listed is not None and not found.head:
        found.head = head(folder)
        found.branch = branch(folder)
    return found


def commits(folder: str, *selection: str) -> dict[str, list[str]]:
    """Each commit that `git rev-list` selects, with its parents. Children come first."""
    options = ("--topo-order", "--parents", "--ignore-missing")
    lines = output(folder, "rev-list", *options, *selection, "--").splitlines()
    return {commit: parents for commit, *parents in map(str.split, lines)}


def changed_paths(folder: str, old: str, new: str) -> list[str]:
    return entries(folder, "diff", "--name-only", "--no-renames", "--relative", old, new, "--")


def is_shallow(folder: str) -> bool:
    return ask(folder, "rev-parse", "--is-shallow-repository") == "true"


def content(folder: str, blob: str) -> bytes | None:
    finished = run(folder, "cat-file", "blob", blob)
    return None if finished.status else finished.output


def entries(folder: str, command: str, *arguments: str) -> list[str]:
    """The entries that a command prints under `-z`."""
    *found, _after_last = output(folder, command, "-z", *arguments).split("\0")
    return found


def ignored(folder: str) -> list[str]:
    """The ignored files under this folder. One path stands for a folder that is ignored whole."""
    found = entries(
        folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    return [path.rstrip("/") for path in found]


def submodules(top: str) -> list[str]:
    """The folders of those that are checked out, at any depth."""
    if not os.path.exists(f"{top}/.gitmodules"):
        return []
    listed = ask(top, "submodule", "--quiet", "foreach", "--recursive", 'echo "$displaypath"')
    return [f"{top}/{path}" for path in (listed or "").splitlines()]


def blobs(folder: str, commit: str, *paths: str) -> dict[str, str]:
    """The object id of each file that the commit has under this folder."""
    found = {}
    for entry in entries(folder, "ls-tree", "-r", commit, "--", *paths):
        details, path = entry.split("\t", 1)
        _mode, _type, blob = details.split()
        found[path] = blob
    return found


def remembered_blobs(folder: str, commit: str, path: str) -> dict[str, str]:
    """A commit never changes, so the answer for a declared path serves until HEAD moves."""
    file = store.path("lists", hashing.digest([folder, path]))
    known = store.recall(file)
    if known.get("commit") != commit:
        known = {"commit": commit, "blobs": blobs(folder, commit, path)}
        store.write(file, known)
    return dict(known["blobs"])


def ask_if_there(folder: str, *arguments: str) -> str | None:
    """A project that needs no git must work without it."""
    can_ask = project.git_top(folder) and process.which("git", os.environ) and os.path.isdir(folder)
    return ask(folder, *arguments) if can_ask else None
