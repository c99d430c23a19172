"""Which files a declared path stands for: one file, or the non-hidden files of a folder or glob."""

from __future__ import annotations

import os
import re

from outcome_gate.rules import limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.rules.contract import Params


def declared(path: str, params: Params) -> str:
    """The path with its params filled in. A wildcard in a param is plain text."""
    if "${" in path:
        from glob import escape

        path = re.sub(
            r"\$\{(\w+)\}", lambda m: escape(params[m[1]]) if m[1] in params else m[0], path
        )
    return path


def is_glob(tree: str, path: str) -> bool:
    # `app/[id]/page.tsx` is a real name, so a file that is there wins over the pattern.
    return any(mark in path for mark in "*?[") and not os.path.lexists(f"{tree}/{path}")


def is_many(tree: str, path: str) -> bool:
    return is_glob(tree, path) or os.path.isdir(f"{tree}/{path}")


def of(tree: str, path: str) -> list[str]:
    if not is_many(tree, path):
        return [path] if os.path.lexists(f"{tree}/{path}") else []
    found = set()
    for member in expand(tree, path):
        found.add(member)
        if len(found) > limits.FILES:
            raise Unmet(
                Reason.OVER_LIMIT,
                f"{path} has over {limits.FILES:,} files. Declare a narrower path",
            )
    return sorted(found)


def expand(tree: str, path: str) -> Iterator[str]:
    if is_glob(tree, path):
        from glob import iglob

        for match in iglob(path, root_dir=tree, recursive=True):
            yield from within(tree, match) if os.path.isdir(f"{tree}/{match}") else [match]
    else:
        yield from within(tree, path)


def within(tree: str, folder: str) -> Iterator[str]:
    with os.scandir(f"{tree}/{folder}") as entries:
        visible = [
            (e.name, e.is_dir(follow_symlinks=False)) for e in entries if not e.name.startswith(".")
        ]
    for name, is_folder in visible:
        member = f"{folder.rstrip('/')}/{name}"
        if is_folder:
            yield from within(tree, member)
        elif not os.path.isdir(
            f"{tree}/{member}"
        ):  # A link to a folder is no file, and may be a loop.
            yield member
