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

    from outcome_gate.rules.contract import Contract, Params
    from outcome_gate.rules.specs import FileSpec

_PARAM = r"\$\{(?P<name>\w+)\}"


def declared(spec: FileSpec, params: Params) -> str:
    """Its path with the params filled in. A wildcard in a param is plain text."""
    path = _with_params(spec["file"], params)
    return os.path.expanduser(path) if spec.get("outside") else path.lstrip("/")


def is_outside(path: str) -> bool:
    """By its text alone."""
    return f"{path}/".startswith(("/", "~/", "../"))


def fresh_paths(contract: Contract, params: Params) -> dict[str, bool]:
    """Each path that must be fresh, with whether that takes new bytes and not only a write."""
    paths: dict[str, bool] = {}
    for spec in contract.artifacts:
        if spec["kind"] == "file" and spec["fresh"] != "any":
            path = declared(spec, params)
            paths[path] = paths.get(path, False) or spec["fresh"] == "changed"
    return paths


def added_texts(contract: Contract, params: Params) -> Iterator[tuple[str, list[str]]]:
    """Each path that has `adds`, with those texts."""

    def filled(text: str) -> str:
        return re.sub(_PARAM, lambda param: params.get(param["name"], param.group()), text)

    for spec in contract.artifacts:
        if spec["kind"] == "file" and "adds" in spec:
            yield declared(spec, params), list(map(filled, spec["adds"]))


def is_many(tree: str, path: str) -> bool:
    return _is_glob(tree, path) or os.path.isdir(os.path.join(tree, path))


def of(tree: str, path: str) -> list[str]:
    if not is_many(tree, path):
        return [path] if os.path.lexists(os.path.join(tree, path)) else []
    members = _matching(tree, path) if _is_glob(tree, path) else _within(tree, path)
    found = set()
    for member in members:
        found.add(member)
        if len(found) > limits.FILES:
            problem = f"{path} has over {limits.FILES:,} files. Declare a narrower path"
            raise Unmet(Reason.OVER_LIMIT, problem)
    return sorted(found)


def _with_params(path: str, params: Params) -> str:
    if "${" not in path:
        return path
    import glob  # A plain path is spared it.

    def filled(param: re.Match[str]) -> str:
        name = param["name"]
        return glob.escape(params[name]) if name in params else param.group()

    return re.sub(_PARAM, filled, path)


def _is_glob(tree: str, path: str) -> bool:
    has_wildcard = any(mark in path for mark in "*?[")
    # `app/[id]/page.tsx` is a real name, so a file that is there wins over the pattern.
    return has_wildcard and not os.path.lexists(os.path.join(tree, path))


def _matching(tree: str, pattern: str) -> Iterator[str]:
    import glob  # A plain path is spared it.

    for match in glob.iglob(pattern, root_dir=tree, recursive=True):
        if os.path.isdir(os.path.join(tree, match)):
            yield from _within(tree, match)
        else:
            yield match


def _within(tree: str, folder: str) -> Iterator[str]:
    with os.scandir(os.path.join(tree, folder)) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(".")]
    for entry in visible:
        member = f"{folder.rstrip('/')}/{entry.name}"
        if entry.is_dir(follow_symlinks=False):
            yield from _within(tree, member)
        elif not os.path.isdir(entry.path):  # A link to a folder is no file, and may be a loop.
            yield member
