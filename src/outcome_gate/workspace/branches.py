"""New commits on the branches that are not checked out."""

from __future__ import annotations

from outcome_gate.rules.turn import Position
from outcome_gate.workspace import git, reflog

_IDLE_TIP = "--format=%(if)%(worktreepath)%(then)%(else)%(refname) %(objectname)%(end)"


def made_on_idle_ones(then: Position) -> list[reflog.Move]:
    """As in a worktree that has been removed since, with its HEAD's reflog."""
    listed = git.ask_if_there(then.tree, "for-each-ref", _IDLE_TIP, "refs/heads")
    lines = (line.rpartition(" ") for line in (listed or "").split("\n"))
    moved = [name for name, _, tip in lines if name and tip != then.tips.get(name)]
    if not moved:
        return []
    new = _new_commits(then, *moved)
    moves = reflog.moves(then.tree, *moved)
    return [move for move in moves if move.made_commit and move.commit in new]


def holding(then: Position, commits: list[str]) -> dict[str, list[str]]:
    """For each branch that has some of these and HEAD does not, those it has, the latest first."""
    if not commits:
        return {}
    having_any = [f"--contains={commit}" for commit in commits]
    asked = ("--format=%(refname)", *having_any, "refs/heads", "refs/remotes")
    present = git.branch(then.tree)
    found: dict[str, list[str]] = {}
    for name in git.output(then.tree, "for-each-ref", *asked).split():
        held = [commit for commit in _new_commits(then, name) if commit in commits]
        is_told_already = any(set(held) <= set(others) for others in found.values())
        if held and not is_told_already and not _is_remote_twin(name, present):
            found[name] = held
    return found


def _new_commits(then: Position, *names: str) -> dict[str, list[str]]:
    return git.commits(then.tree, *names, "--not", "HEAD", *then.tips.values())


def _is_remote_twin(name: str, branch: str | None) -> bool:
    """It still has the commits that were amended or rebased here."""
    is_remote = name.startswith("refs/remotes/")
    return is_remote and branch == f"refs/heads/{name.split('/', 3)[-1]}"
