"""How two commits are related."""

from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason
from outcome_gate.workspace import git


def is_ancestor(root: str, old: str, new: str) -> bool:
    """A commit is its own ancestor."""
    finished = git.run(root, "merge-base", "--is-ancestor", old, new)
    if finished.status not in (0, 1):
        raise Unmet(Reason.GIT_FAILED, f"git cannot compare {old[:12]} with {new[:12]}")
    return finished.status == 0
