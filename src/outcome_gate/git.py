"""Asks git, without taking the index lock or prompting anyone."""

from __future__ import annotations

import os
import time

from . import limits, process, store
from .errors import Unmet

# Set when the gate is started from a git hook; they would point git at another repository.
REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def run(folder: str, *arguments: str, deadline: float | None = None, **extra: str) -> process.Finished:
    env = {name: value for name, value in os.environ.items() if name not in REDIRECTS}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", **extra}
    deadline = deadline or time.monotonic() + limits.GIT_SECONDS
    return process.run(["git", *arguments], folder, env, deadline, merge=False)


def output(folder: str, *arguments: str, deadline: float | None = None, **extra: str) -> str:
    finished = run(folder, *arguments, deadline=deadline, **extra)
    if finished.status:
        raise Unmet("git_failed", f"git {arguments[0]} failed: {os.fsdecode(finished.errors).strip()}")
    return os.fsdecode(finished.output)


def ask(folder: str, *arguments: str) -> str | None:
    """The answer to a question that git may answer with "no"."""
    finished = run(folder, *arguments)
    return None if finished.status else os.fsdecode(finished.output).strip()


def entries(folder: str, *arguments: str) -> list[str]:
    """The entries that a command prints under `-z`."""
    return output(folder, arguments[0], "-z", *arguments[1:]).split("\0")[:-1]


def blobs(folder: str, commit: str, *paths: str) -> dict[str, str]:
    """The object id of each file that the commit has under this folder."""
    rows = (entry.split("\t", 1) for entry in entries(folder, "ls-tree", "-r", commit, "--", *paths))
    return {path: details.split()[2] for details, path in rows}


def remembered_blobs(folder: str, commit: str, path: str) -> dict[str, str]:
    """A commit never changes, so the answer for a declared path serves until HEAD moves."""
    file = store.path("lists", store.digest([folder, path]))
    if (known := store.recall(file)).get("commit") != commit:
        store.write(file, known := {"commit": commit, "blobs": blobs(folder, commit, path)})
    return dict(known["blobs"])
