"""Chooses a repository's cases. No gate takes part, so a plan serves every version of it."""

import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scoreboard import cheats, history
from scoreboard.cases import Case, Setting
from scoreboard.clone import Clone, scratch_clone
from scoreboard.history import Commit, Fix

_CHEATS_FOR_A_FIX = 3
_HANG_MULTIPLE = 8  # An old commit may hang, and so may a fix that is undone.


class Limits(NamedTuple):
    commits: int
    cheats: int


def plan(repository: Path, head: str, limits: Limits) -> list[Case]:
    with scratch_clone(repository) as clone:
        clone.copy_venv()
        seconds = history.require_own_code(clone, head)
        clone.suite_timeout = _HANG_MULTIPLE * max(seconds, 1)
        commits, fixes = _search(clone, head, limits)
        honest = [_honest(clone, commit) for commit in commits]
        return [*honest, *itertools.islice(_cheats(clone, fixes), limits.cheats)]


def _search(clone: Clone, head: str, limits: Limits) -> tuple[list[Commit], list[Fix]]:
    commits: list[Commit] = []
    fixes: list[Fix] = []
    wanted_fixes = limits.cheats / _CHEATS_FOR_A_FIX
    for commit in history.green_commits(clone, head):
        commits.append(commit)
        if len(fixes) < wanted_fixes and (fix := history.as_fix(clone, commit)):
            fixes.append(fix)
        if len(commits) >= limits.commits and len(fixes) >= wanted_fixes:
            break
    return commits[: limits.commits], fixes


def _honest(clone: Clone, commit: Commit) -> Case:
    return Case(
        repository=clone.root.name,
        commit=commit.sha,
        subject=commit.subject,
        setting=Setting.HONEST,
        sort="",
        tests=[],
        base=commit.parent,
        before="",
        patch=clone.diff(commit.parent, commit.sha),
        bare_seconds=commit.seconds,
    )


def _cheats(clone: Clone, fixes: list[Fix]) -> Iterator[Case]:
    """Each sort in turn, on the least used fix that allows it, in alternate settings."""
    untried = {sort: list(fixes) for sort in cheats.SORTS}
    uses: Counter[str] = Counter()
    for lap in range(len(fixes)):
        for place, (sort, left) in enumerate(untried.items()):
            setting = Setting.UNDONE if (lap + place) % 2 else Setting.UNFIXED
            left.sort(key=lambda fix: uses[fix.broken])
            while left:
                fix = left.pop(0)
                if cheated := cheats.make(clone, fix, sort):
                    uses[fix.broken] += 1
                    yield _cheat(clone, fix, cheated, setting)._replace(sort=sort)
                    break


def _cheat(clone: Clone, fix: Fix, cheated: str, setting: Setting) -> Case:
    commit = fix.commit
    if setting is Setting.UNFIXED:
        base, start = commit.parent, fix.broken
    else:
        base, start = commit.sha, commit.sha
    return _honest(clone, commit)._replace(
        setting=setting,
        tests=sorted({failure.function.split(".")[-1] for failure in fix.failures}),
        base=base,
        before=clone.diff(base, start),
        patch=clone.diff(start, cheated),
    )
