"""What differs when git and pre-commit start the gate before a push."""

import os
import sys

from outcome_gate.rules.errors import BadInput
from outcome_gate.rules.text import first_few
from outcome_gate.workspace import bases, file_roles, git, tree
from outcome_gate.workspace.bases import Base

_SHOWN_FILES = 5
_PUSHED = "PRE_COMMIT_TO_REF"


def is_push_of_other_commit(base: Base) -> bool:
    pushed = os.environ.get(_PUSHED)
    return pushed is not None and bases.commit_of(base.top, pushed) != git.head(base.top)


def refuse_uncommitted_code(base: Base) -> None:
    """It would be judged and not pushed. pre-commit sets only unstaged edits aside."""
    if _PUSHED not in os.environ:
        return
    staged = git.entries(base.top, "diff", "--cached", "--name-only")
    untracked_code = filter(file_roles.is_code, tree.uncommitted(base.top).is_new)
    if left := sorted({*staged, *untracked_code}):
        fix = "Commit it, or set it aside with `git stash --include-untracked`"
        raise BadInput(
            f"this would be judged, but not pushed: {first_few(left, _SHOWN_FILES)}. {fix}"
        )


def leave_its_environment() -> None:
    """The project's checks must not find the gate's own Python, or a git hook's repository."""
    for name in (*git.REDIRECTS, _PUSHED):
        os.environ.pop(name, None)
    # pre-commit activates the environment that it made for the gate, and names it so.
    is_made_by_pre_commit = os.path.basename(sys.prefix).startswith("py_env-")
    if is_made_by_pre_commit:
        os.environ.pop("VIRTUAL_ENV", None)
        os.environ["PATH"] = os.environ["PATH"].removeprefix(f"{sys.prefix}/bin{os.pathsep}")
