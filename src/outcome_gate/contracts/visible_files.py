"""Tries a line of a path pattern on the files whose changes the gate can see."""

from __future__ import annotations

import os
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache

from outcome_gate.formats.patterns import patterns
from outcome_gate.workspace import git, project, tree

_LEAST_LIKENESS = 0.7
_MOST_GUESSES = 5


def match(root: str, line: str) -> bool:
    selects = tree.selector(patterns(line), root)
    return any(map(selects, _files(root)))


def is_ignored(root: str, line: str) -> bool:
    if not project.git_top(root):
        return False
    sample_path = line.lstrip("/").replace("*", "x")
    if line.endswith("/"):
        sample_path += "x"
    answer = git.run(root, "check-ignore", "-q", sample_path, GIT_LITERAL_PATHSPECS="0")
    return answer.status == 0 and not match(root, line)


def hint(root: str, line: str) -> str:
    """For a line that matches nothing."""
    if is_ignored(root, line):
        return "Files that git ignores do not count"
    for guess in _guesses(root, line):
        if match(root, guess):
            return f"Did you mean `{guess}`?"
    return "Check its spelling"


@cache
def _files(root: str) -> list[str]:
    files = []
    for entry in _listed_by_git(root) or tree.walk(root):
        if os.path.exists(f"{root}/{entry}/.git"):  # git lists a submodule as one entry.
            files += [os.path.join(entry, path) for path in _files(os.path.join(root, entry))]
        else:
            files.append(entry)
    return files


def _listed_by_git(root: str) -> list[str]:
    in_git = project.git_top(root) and git.ask(root, "rev-parse", "--git-dir")
    if not in_git:
        return []
    return git.entries(root, "ls-files", "--cached", "--others", "--exclude-standard")


def _guesses(root: str, line: str) -> Iterator[str]:
    """The pattern with one of its names respelt, or freed from the project's root."""
    names: set[str] = set()
    for path in _files(root):
        names.update(path.split("/"))
    steps = line.split("/")
    for index, step in enumerate(steps):
        for name in _alike(step, names):
            respelt = steps.copy()
            respelt[index] = name
            yield "/".join(respelt)
    yield line.rstrip("/")
    yield "**/" + line.removeprefix("./").lstrip("/")


def _alike(word: str, names: set[str]) -> list[str]:
    """By their letters in any order, since `tset` and `tests` share no long run."""
    matcher = SequenceMatcher(b=word.lower())
    likeness = {}
    for name in sorted(names - {word}):
        matcher.set_seq1(name.lower())
        if matcher.quick_ratio() >= _LEAST_LIKENESS:
            likeness[name] = matcher.quick_ratio() + matcher.ratio()
    best_first = sorted(likeness, key=lambda name: -likeness[name])
    return best_first[:_MOST_GUESSES]
