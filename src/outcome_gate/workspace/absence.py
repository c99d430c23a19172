"""Tells a file that a switch of branch took away from one that somebody removed."""

from __future__ import annotations

import os

from outcome_gate.system import process
from outcome_gate.workspace import git, reflog

_MOST_COMMITS = 1000  # Of each list. They go on a command line.
# This lists the file in each commit that has it, since no text matches.
_LIST_FILE = ("grep", "--no-color", "--files-without-match", "--extended-regexp", "-e", "a^")


def commit_left_behind(folder: str, path: str) -> str | None:
    """The last commit that was checked out with this file. None if the file was removed."""
    if not process.which("git", os.environ):
        return None
    tips = _branch_tips(folder)
    head = git.head(folder)
    visited = [move.commit for move in reflog.moves(folder, "HEAD", most=_MOST_COMMITS)]
    # The branches stand in for a reflog that is off or has expired.
    latest_first = list(dict.fromkeys(filter(None, [head, *visited, *tips])))
    having = _those_with(folder, path, latest_first)
    if head in having or having.isdisjoint(tips):
        return None
    last = next(commit for commit in latest_first if commit in having)
    since = latest_first[: latest_first.index(last)]
    return None if _one_removed(folder, path, since, last) else last


def _branch_tips(folder: str) -> list[str]:
    options = ("--sort=-committerdate", f"--count={_MOST_COMMITS}", "--format=%(objectname)")
    return (git.ask(folder, "for-each-ref", *options, "refs/heads", "refs/remotes") or "").split()


def _those_with(folder: str, path: str, commits: list[str]) -> set[str]:
    if not commits:
        return set()
    listed = git.ask(folder, *_LIST_FILE, *commits, "--", path) or ""
    return {line.partition(":")[0] for line in listed.splitlines()}


def _one_removed(folder: str, path: str, commits: list[str], last: str) -> bool:
    """These commits lack the file, so a history of theirs that touches it has removed it."""
    own_history = (*commits, f"^{last}")
    return bool(git.ask(folder, "rev-list", "-1", "--full-history", *own_history, "--", path))
