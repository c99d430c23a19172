"""Rebuilds a snapshot of the working tree in a scratch folder, so that its suite can run again."""

from __future__ import annotations

import glob
import os
import shutil
from contextlib import suppress

from .. import digests, git, limits, project, tree
from ..errors import Unmet
from . import copies, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..model import Snapshot

DEPENDENCIES = ("node_modules", ".venv", "venv", "vendor")


def rebuild(root: str, snapshot: Snapshot, scratch: str, deadline: float) -> str:
    """The project's root in the copy."""
    top = (project.git_top(root) if snapshot["head"] else None) or root
    copy = os.path.realpath(scratch) + "/tree"
    if snapshot["head"]:
        git.output(scratch, "clone", "--quiet", "--shared", "--no-checkout", top, copy, deadline=deadline)
        quiet = ("-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach")
        git.output(copy, *quiet, snapshot["head"], deadline=deadline, GIT_LFS_SKIP_SMUDGE="1")
    os.makedirs(copied_root := copy + root[len(top) :], exist_ok=True)
    cache = digests.Cache(root)
    for path, identity in snapshot["files"].items():
        restore(f"{root}/{path}", f"{copied_root}/{path}".rstrip("/"), identity, cache, names.shapes_suite(path, ""))
    carry_over(top, copy, [*DEPENDENCIES, *(unversioned(top) if snapshot["head"] else [])])
    return copied_root


def restore(real: str, target: str, identity: str | None, cache: digests.Cache, matters: bool) -> None:
    if os.path.isdir(target) and not os.path.islink(target):
        shutil.rmtree(target)
    elif os.path.lexists(target):
        os.unlink(target)
    if identity is None:
        return
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if identity.startswith("link "):
        os.symlink(identity.removeprefix("link "), target)
    elif identity.startswith("repository "):
        os.symlink(real, target)
    elif identity.isalnum() and digests.of_file(copies.path_of(identity), as_git_blob=True) == identity:
        shutil.copyfile(copies.path_of(identity), target)
        with suppress(OSError):
            shutil.copymode(real, target)
    elif matters and tree.identify(real, cache) != identity:
        raise Unmet("no_test_list", f"{os.path.basename(real)} was uncommitted, and no copy of it was kept")
    elif os.path.isfile(real) and os.path.getsize(real) <= limits.COPIED_BYTES:
        shutil.copy(real, target)


def unversioned(top: str) -> list[str]:
    """What a checkout lacks: ignored files and folders, and submodules."""
    ignored = git.entries(top, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    submodules = git.ask(top, "config", "--file", ".gitmodules", "--get-regexp", r"\.path$") or ""
    return [path.rstrip("/") for path in ignored] + [line.partition(" ")[2] for line in submodules.splitlines()]


def carry_over(top: str, copy: str, paths: list[str]) -> None:
    """Dependencies are linked. The rest is copied while there is room, since the old suite may write to it."""
    room = limits.COPIED_BYTES
    for path in paths:
        real, target = f"{top}/{path}", f"{copy}/{path}"
        with suppress(OSError):
            os.rmdir(target)  # A submodule's empty folder.
        if os.path.lexists(target) or not os.path.exists(real) or not os.path.isdir(os.path.dirname(target)):
            continue
        with suppress(OSError):
            if os.path.basename(path) in DEPENDENCIES:
                os.symlink(real, target)
            elif not tree.is_by_product(f"{path}/") and (size := size_within(real, room)) <= room:
                room -= size
                shutil.copytree(real, target, symlinks=True) if os.path.isdir(real) else shutil.copy(real, target)


def size_within(path: str, room: int) -> int:
    size = os.path.getsize(path)
    for folder, _, files in os.walk(path):
        size += sum(max(4096, os.lstat(f"{folder}/{name}").st_size) for name in files)
        if size > room:
            break
    return size


def installed(root: str) -> list[int]:
    """Changes when something is installed into the dependencies that a copy links to."""
    marks = glob.glob("*venv/lib/*/site-packages", root_dir=root, include_hidden=True)
    marks += glob.glob("node_modules/.package-lock.json", root_dir=root)
    return [os.stat(f"{root}/{mark}").st_mtime_ns for mark in marks]
