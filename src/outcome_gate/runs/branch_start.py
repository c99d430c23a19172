"""A branch's merge base as the start of a turn. A clone's file times tell nothing, so git does."""

from __future__ import annotations

import os
from contextlib import suppress

from outcome_gate.rules.blocks import Block
from outcome_gate.rules.contract import Contract, Params
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.turn import Baseline, Snapshot, Stamp
from outcome_gate.runs.baseline import stamps
from outcome_gate.system import digests
from outcome_gate.workspace import bases, git, members, tree
from outcome_gate.workspace.bases import Base


class BranchStart:
    def __init__(self, root: str, base: Base) -> None:
        self._root = root
        self._commit = base.start
        self._began = bases.began_at(base)
        self.changed = set(tree.changes(root, Snapshot.at_commit(base.start)))

    def baseline(self) -> Baseline:
        """It has no position, so every change is the branch's."""
        times_of_changes = (tree.changed_at(self._root, path) for path in self.changed)
        return Baseline(
            tree=self._root,
            started=min([self._began, *times_of_changes]),
            is_late=False,
            head=self._commit,
            files={},
            snapshot=Snapshot.at_commit(self._commit),
            problem=None,
            counts={},
        )

    def add_files(self, baseline: Baseline, contract: Contract, params: Params) -> None:
        for path in members.fresh_paths(contract, params):
            with suppress(OSError, Unmet):  # The check will meet the same fault.
                baseline.files[path] = self._old_members(path)
        for path, _ in members.added_texts(contract, params):
            baseline.counts = {path: {}} | (baseline.counts or {})  # git knows the rest.

    def blocks_for(self, contract: Contract) -> list[Block]:
        """No failure on the branch was seen, so a command may not check less than at its start."""
        return [
            Block(
                artifact_id=spec["id"],
                tree=self._root,
                snapshot=Snapshot.at_commit(self._commit),
                position=None,
                failed=[],
                is_amid_plan=False,
            )
            for spec in contract.artifacts
            if spec["kind"] == "command"
        ]

    def _old_members(self, path: str) -> dict[str, Stamp]:
        """A file that git ignores has only its time to go by."""
        committed = git.blobs(self._root, self._commit)

        def is_old(member: str) -> bool:
            if member in self.changed:
                return False
            written = os.stat(os.path.join(self._root, member)).st_mtime
            return member in committed or written < self._began

        present = stamps(self._root, path, digests.Cache(self._root))
        return {member: stamp for member, stamp in present.items() if is_old(member)}
