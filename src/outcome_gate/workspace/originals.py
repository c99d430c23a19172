"""The files that have changed since a run's start, as they were then."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from outcome_gate.rules import identities, limits
from outcome_gate.rules.turn import Snapshot
from outcome_gate.system import digests
from outcome_gate.workspace import copies, git, project, tree

_PATHS_AT_ONCE = 500
# The export uses an index of its own, and must write nothing in the repository.
_PLAIN_INDEX = (
    *("-c", "core.splitIndex=false"),
    *("-c", "core.sparseCheckout=false"),
    *("-c", "core.hooksPath=/dev/null"),
)


class Originals:
    def __init__(
        self, root: str, start: Snapshot, changes: dict[str, tree.Change], scratch: str
    ) -> None:
        self.root = root
        self.changes = {
            path: how for path, how in changes.items() if not tree.is_repository(f"{root}/{path}")
        }
        self.folder = f"{scratch}/originals"
        os.mkdir(self.folder)
        existed = [path for path, how in self.changes.items() if how != tree.Change.ADDED]
        _export(root, start, existed, self.folder)

    def file_of(self, path: str) -> str | None:
        """Where the start's version is. None if there was none, or if no copy of it was kept."""
        file = f"{self.folder}/{path}" if path in self.changes else f"{self.root}/{path}"
        return file if os.path.lexists(file) else None

    def is_unknown(self, path: str) -> bool:
        was_altered = self.changes.get(path) in (tree.Change.MODIFIED, tree.Change.DELETED)
        return was_altered and not self.file_of(path)

    def text_then(self, path: str) -> str:
        return _text(self.file_of(path))

    def text_now(self, path: str) -> str:
        return _text(f"{self.root}/{path}")


def _text(file: str | None) -> str:
    with suppress(OSError), digests.open_regular(file or "") as stream:
        return stream.read(limits.COPIED_FILE_BYTES).decode(errors="replace")
    return ""


def _export(root: str, start: Snapshot, paths: list[str], target: str) -> None:
    committed: list[str] = []
    uncommitted: list[str] = []
    nested: dict[str, list[str]] = {}
    for path in paths:
        if repository := tree.repository_around(root, path):
            nested.setdefault(repository, []).append(path.removeprefix(f"{repository}/"))
        elif path in start.files:
            uncommitted.append(path)
        else:
            committed.append(path)
    _export_uncommitted(root, start, uncommitted, target)
    for folder, inner in nested.items():
        _export(
            f"{root}/{folder}", tree.nested_start(root, folder, start), inner, f"{target}/{folder}"
        )
    if committed and start.head:
        _export_committed(root, start.head, committed, target)


def _export_uncommitted(root: str, start: Snapshot, paths: list[str], target: str) -> None:
    """A start that has moved also has versions that only git or the snapshot itself holds."""
    texts = start.texts or {}
    for path in paths:
        identity = start.files[path] or ""
        file = f"{target}/{path}"
        os.makedirs(os.path.dirname(file), exist_ok=True)
        if link_target := identities.link_target(identity):
            os.symlink(link_target, file)
            continue
        if kept := copies.file_of(identity):
            shutil.copyfile(kept, file)
        elif identity in texts:
            _write(file, os.fsencode(texts[identity]))
        elif start.has_moved and identities.is_blob(identity):
            _export_blob(root, path, identity, file)
        with suppress(OSError):
            shutil.copymode(f"{root}/{path}", file)


def _export_blob(root: str, path: str, blob: str, file: str) -> None:
    finished = git.run(root, "cat-file", "--filters", f"--path={path}", blob)
    if not finished.status:
        _write(file, finished.output)


def _write(file: str, data: bytes) -> None:
    with open(file, "wb") as stream:
        stream.write(data)


def _export_committed(root: str, commit: str, paths: list[str], target: str) -> None:
    """git writes them itself, so that line endings and the repository's filters apply."""
    top = project.git_top(root) or root
    prefix = f"{root}/"[len(top) + 1 :]
    os.makedirs(target, exist_ok=True)
    checkout = f"{target}.checkout"
    index = f"{target}.index"
    git.output(top, *_PLAIN_INDEX, "read-tree", commit, GIT_INDEX_FILE=index)
    for first in range(0, len(paths), _PATHS_AT_ONCE):
        batch = [prefix + path for path in paths[first : first + _PATHS_AT_ONCE]]
        git.output(
            top,
            *_PLAIN_INDEX,
            "checkout-index",
            f"--prefix={checkout}/",
            "--",
            *batch,
            GIT_INDEX_FILE=index,
        )
    shutil.copytree(f"{checkout}/{prefix}", target, symlinks=True, dirs_exist_ok=True)
