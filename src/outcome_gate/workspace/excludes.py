"""Git's private exclude list. It holds on every branch, and changes nothing that is shared."""

from __future__ import annotations

import os

from outcome_gate.workspace import project


def set_pattern(top: str, pattern: str, is_excluded: bool) -> None:
    folder = f"{project.common_folder(top)}/info"
    file = f"{folder}/exclude"
    before = _content(file)
    ours = os.fsencode(f"\n# outcome-gate\n{pattern}\n")
    was_excluded = ours in before
    if was_excluded == is_excluded:
        return
    if not os.path.isdir(folder):
        os.mkdir(folder)
    # Two hooks may add a pattern at once, and neither may empty the list.
    with open(file, "ab" if is_excluded else "wb") as stream:
        stream.write(ours if is_excluded else before.replace(ours, b""))


def hide_logs(root: str) -> None:
    """The project's own .gitignore is not on a branch from before `init`."""
    if top := project.git_top(root):
        set_pattern(top, f"**/{project.FOLDER}/{project.LOG_NAMES}", is_excluded=True)


def _content(file: str) -> bytes:
    try:
        with open(file, "rb") as stream:
            return stream.read()
    except FileNotFoundError:
        return b""
