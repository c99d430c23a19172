"""The start: the tree as it would be without this agent's changes. In doubt, a change is its own.

Everything that asks what the agent changed asks here.
"""

from __future__ import annotations

import os
from functools import cached_property

from outcome_gate.rules.turn import Arrivals, Position, Snapshot
from outcome_gate.runs.authors import Authors
from outcome_gate.system import digests
from outcome_gate.workspace import branches, git, lineage, reflog, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from outcome_gate.workspace.arrivals import Moved


class Start:
    """As of one look."""

    def __init__(
        self,
        root: str,
        recorded: Snapshot,
        position: Position | None,
        conversation_folder: str | None,
    ) -> None:
        self._root = root
        self._recorded = recorded
        self._position = position
        self._conversation_folder = conversation_folder

    def changes(self, wanted: Callable[[str], object] = bool) -> dict[str, tree.Change]:
        """Each wanted path that the agent added, modified or deleted."""
        found = tree.changes(self._root, self._after_arrivals, wanted)
        others = self._edited_by_others(list(found))
        return {path: how for path, how in found.items() if path not in others}

    def snapshot(self) -> Snapshot:
        start = self._after_arrivals
        if not self._authors:
            return start
        others = self._edited_by_others(list(tree.changes(self._root, start)))
        return tree.with_present_files(self._root, start, others, digests.Cache(self._root))

    def arrivals(self) -> Arrivals | None:
        """None if all that HEAD has gained is the agent's."""
        found = self._moved.arrivals() if self._moved else None
        old_head = self._position.head if self._position else None
        if not old_head or not self._only_others_committed():
            return found
        # The user may have committed the agent's edits for it, or only their own.
        paths = found.own_paths if found else git.changed_paths(self._root, old_head, "HEAD")
        return Arrivals(own_paths=sorted({*paths} - self._edited_by_others(paths)), are_new=True)

    def commits_left(self) -> dict[str, list[str]]:
        """For each branch, the agent's commits there that HEAD lacks. The latest is first."""
        if not self._position:
            return {}
        made = self._lineage.made_elsewhere() if self._lineage else []
        if self._authors:  # Only its time ties a commit in another worktree to the agent.
            made += branches.made_on_idle_ones(self._position)
        own = [move.commit for move in made if self._may_be_own(move)]
        return branches.holding(self._position, own)

    def changed_only_by_others(self, files: list[str]) -> bool:
        """For files that are known to have changed, though git may ignore them."""
        paths = {os.path.relpath(file, self._root) for file in files}
        arrived = set(filter(self._moved.was_changed_by_others, paths)) if self._moved else set()
        if arrived:
            arrived -= tree.changes(self._root, self._after_arrivals, paths.__contains__).keys()
        rest = paths - arrived
        return rest == self._edited_by_others(list(rest))

    @cached_property
    def _lineage(self) -> lineage.Lineage | None:
        return lineage.since(self._position) if self._position else None

    @cached_property
    def _moved(self) -> Moved | None:
        found = self._lineage
        if not found or not (found.arrived or found.anchor != found.old_head):
            return None
        from outcome_gate.workspace.arrivals import Moved  # Most turns are spared it.

        return Moved(found)

    @cached_property
    def _after_arrivals(self) -> Snapshot:
        is_in_git = self._recorded.head is not None
        return self._moved.snapshot(self._recorded) if is_in_git and self._moved else self._recorded

    @cached_property
    def _authors(self) -> Authors | None:
        if not self._position or not self._conversation_folder:
            return None
        authors = Authors(self._conversation_folder, self._root, self._position.at)
        return authors if authors.are_known else None

    def _may_be_own(self, move: reflog.Move) -> bool:
        return not self._authors or self._authors.may_have_committed(move.second)

    def _only_others_committed(self) -> bool:
        if not self._authors or not self._position:
            return False
        moves = reflog.after(self._position, reflog.moves(self._root, "HEAD"))
        return bool(moves) and not any(map(self._may_be_own, moves))

    def _edited_by_others(self, paths: list[str]) -> set[str]:
        if not paths or not self._authors:
            return set()
        if self._moved:
            # Discarding a teammate's change in a merge writes no file, so no time shows it.
            paths = [path for path in paths if not self._moved.was_changed_by_both(path)]
        by_file = {os.path.normpath(f"{self._root}/{path}"): path for path in paths}
        return {by_file[file] for file in self._authors.settle(list(by_file))}
