"""The versions that files have in commits, and merges of them. Nothing is written in git."""

from __future__ import annotations

import os
from contextlib import suppress

from outcome_gate.rules import identities, limits
from outcome_gate.rules.record import Record
from outcome_gate.rules.turn import Snapshot
from outcome_gate.system import digests
from outcome_gate.workspace import git, project, tree

Version = str | None  # A file's identity, or None where there is no file.

_RAW = ("-r", "--raw", "--no-renames", "--ignore-submodules=none")
_ABSENT_MODE = "000000"
_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"


class Conflict(Exception):
    """Two changes to one file cannot be told apart."""


class Edit(Record):
    old: Version
    new: Version


class Versions:
    def __init__(self, root: str) -> None:
        self._root = root
        # `--relative` has no effect on the files of a merge.
        self._prefix = f"{root}/".removeprefix(f"{project.git_top(root)}/")
        self._merges_left = limits.MERGED_FILES
        self.texts: dict[str, str] = {}  # Of the merged versions.
        self.submodules: dict[Version, Snapshot] = {}  # By their identities.

    def between(self, old: str, new: str) -> dict[str, Edit]:
        return self._edits(old, new) if old != new else {}

    def of_commit(self, commit: str) -> dict[str, Edit]:
        """Of a merge, the files that are like no parent's, against its first parent."""
        return self._edits("-c", "--root", "--no-commit-id", commit)

    def of_commits(self, latest_first: list[str]) -> dict[str, Edit]:
        """What they come to together."""
        edits: dict[str, Edit] = {}
        for commit in latest_first:
            for path, edit in self.of_commit(commit).items():
                edits.setdefault(path, edit).old = edit.old
        return edits

    def file_lacks(self, path: str, edit: Edit) -> bool:
        """Whether the edit could still be made to the working file. A conflict says no."""
        with suppress(OSError), digests.open_regular(f"{self._root}/{path}") as stream:
            data = stream.read(limits.HASHED_TREE_FILE_BYTES)
            present = digests.git_blob(data)
            self.texts[present] = os.fsdecode(data)
            return self.with_edit(edit, present) != present
        return False

    def applied(self, edit: Edit, version: Version) -> Version:
        """The version with that edit made to it too. Raises Conflict."""
        if version in (edit.old, edit.new):
            return edit.new
        if edit.old == edit.new:
            return version
        self._merges_left -= 1
        if self._merges_left < 0:
            raise Conflict
        merged = self._merge(version, edit)
        identity = digests.git_blob(merged)
        self.texts[identity] = os.fsdecode(merged)
        return identity

    def with_edit(self, edit: Edit, version: Version) -> Version:
        """The same, but a conflict leaves the version as it is."""
        with suppress(Conflict):
            return self.applied(edit, version)
        return version

    def _edits(self, *selection: str) -> dict[str, Edit]:
        rows = git.entries(self._root, "diff-tree", *_RAW, *selection, "--", ".")
        edits = {}
        for details, path in zip(rows[::2], rows[1::2], strict=True):
            # A mode for each parent and for the result, as many object ids, and a status.
            *fields, _status = details.lstrip(":").split()
            modes = fields[: len(fields) // 2]
            objects = fields[len(fields) // 2 :]
            edits[path.removeprefix(self._prefix)] = Edit(
                old=self._version(modes[0], objects[0]), new=self._version(modes[-1], objects[-1])
            )
        return edits

    def _version(self, mode: str, object_id: str) -> Version:
        if mode == _ABSENT_MODE:
            return None
        if mode == _LINK_MODE:
            return identities.of_link(git.output(self._root, "cat-file", "blob", object_id))
        if mode == _SUBMODULE_MODE:
            snapshot = Snapshot.at_commit(object_id)
            identity = tree.repository_identity(snapshot)
            self.submodules[identity] = snapshot
            return identity
        return object_id

    def _merge(self, version: Version, edit: Edit) -> bytes:
        import tempfile  # It is slow to import, and only a file that two have changed needs it.

        sides = {"ours": version, "base": edit.old, "theirs": edit.new}
        with tempfile.TemporaryDirectory(prefix="outcome-gate-") as scratch:
            for name, side in sides.items():
                with open(f"{scratch}/{name}", "wb") as stream:
                    stream.write(self._content(side))
            finished = git.run(scratch, "merge-file", "--stdout", *sides)
        if finished.status:
            raise Conflict
        return finished.output

    def _content(self, version: Version) -> bytes:
        if version in self.texts:
            return os.fsencode(self.texts[version])
        found = (
            git.content(self._root, version) if version and identities.is_blob(version) else None
        )
        if found is None:
            raise Conflict
        return found
