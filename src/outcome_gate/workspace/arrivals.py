"""Moves a snapshot along with the commits that were made elsewhere.

It takes the branch as it was, and merges in what others committed. Whatever else differs in HEAD is
the agent's, be it a commit, an amendment, a reset or the way that it settled a conflict.
"""

from __future__ import annotations

from outcome_gate.rules.turn import Arrivals, Snapshot
from outcome_gate.workspace import git, tree
from outcome_gate.workspace.lineage import Lineage
from outcome_gate.workspace.versions import Conflict, Edit, Version, Versions


class Moved:
    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._versions = Versions(lineage.root)
        # Versions are kept only for the files that differ from HEAD in some commit of interest.
        self._at_head: dict[str, Version] = {}
        self._then = self._files_of(lineage.old_head)
        is_same_branch = lineage.anchor == lineage.old_head
        self._start = dict(self._then) if is_same_branch else self._files_of(lineage.anchor)
        merged = [lineage.anchor]
        for commit in lineage.arrived:
            for path, edit in self._others_edits(commit, merged).items():
                self._start[path] = self._versions.with_edit(edit, self._in(self._start, path))
            merged.append(commit)

    def arrivals(self) -> Arrivals:
        own = [path for path, version in self._start.items() if version != self._at_head[path]]
        return Arrivals(own_paths=sorted(own), are_new=self._lineage.are_new)

    def was_changed_by_others(self, path: str) -> bool:
        return path in self._at_head and self._in(self._start, path) != self._in(self._then, path)

    def was_changed_by_both(self, path: str) -> bool:
        is_own = path in self._start and self._start[path] != self._at_head[path]
        return is_own and self.was_changed_by_others(path)

    def snapshot(self, before: Snapshot) -> Snapshot:
        """What was uncommitted in `before` goes along, as it does through a stash."""
        files = {path: self._start[path] for path in self.arrivals().own_paths}
        for path in filter(self._is_submodule_left_alone, self._then):
            files[path] = self._then[path]
        for path, version in before.files.items():
            files[path] = version
            if self.was_changed_by_others(path):
                edit = Edit(old=self._in(self._then, path), new=self._in(self._start, path))
                files[path] = self._versions.with_edit(edit, version)
        submodules = self._versions.submodules
        nested = {path: submodules[found] for path, found in files.items() if found in submodules}
        return Snapshot(
            head=self._lineage.head,
            files=files,
            nested=nested | (before.nested or {}),
            has_moved=True,
            texts=self._versions.texts,
        )

    def _others_edits(self, commit: str, merged: list[str]) -> dict[str, Edit]:
        """What the commit adds to those, without any work of the agent's that it holds."""
        base = git.ask(self._lineage.root, "merge-base", commit, *merged)
        if not base and git.is_shallow(self._lineage.root):  # The history between was not fetched.
            base = self._lineage.anchor
        if not base:
            return {}
        at_base = self._then if base == self._lineage.old_head else self._files_of(base)
        at_commit = self._files_of(commit)
        edits = {
            path: Edit(old=self._in(at_base, path), new=self._in(at_commit, path))
            for path in at_base.keys() | at_commit.keys()
        }
        for path, own in self._own_edits_within():
            if path in edits and edits[path].old != edits[path].new:
                self._take_out(own, edits[path])
        return edits

    def _own_edits_within(self) -> list[tuple[str, Edit]]:
        """The agent's edits that other people's commits may hold, the latest first."""
        lineage = self._lineage
        edits = self._edits_of(lineage.own_built_on())
        if elsewhere := lineage.own_elsewhere():
            # After a rebase or an amendment here, the commits on top stand for the old ones.
            on_top = dict(self._edits_of(lineage.own_on_top()))
            edits += [
                (path, edit) for path, edit in self._edits_of(elsewhere) if path not in on_top
            ]
        return edits

    def _edits_of(self, commits: list[str]) -> list[tuple[str, Edit]]:
        return [item for commit in commits for item in self._versions.of_commit(commit).items()]

    def _take_out(self, own: Edit, others: Edit) -> None:
        try:
            others.new = self._versions.applied(Edit(old=own.new, new=own.old), others.new)
        except Conflict:
            others.new = others.old

    def _is_submodule_left_alone(self, path: str) -> bool:
        """A pull records a submodule's new commit, and does not check it out."""
        was = self._versions.submodules.get(self._then[path])
        folder = f"{self._lineage.root}/{path}"
        return was is not None and tree.is_repository(folder) and git.head(folder) == was.head

    def _files_of(self, commit: str) -> dict[str, Version]:
        edits = self._versions.between(self._lineage.head, commit)
        self._at_head |= {path: edit.old for path, edit in edits.items()}
        return {path: edit.new for path, edit in edits.items()}

    def _in(self, files: dict[str, Version], path: str) -> Version:
        return files.get(path, self._at_head[path])
