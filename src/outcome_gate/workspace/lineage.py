"""Tells the agent's commits from those made elsewhere. In doubt, a commit is the agent's.

A commit was made elsewhere if a local branch had it at the start, or if it came from a remote and
no reflog here shows it being made.
"""

from __future__ import annotations

from outcome_gate.rules.turn import Position
from outcome_gate.workspace import git, reflog


def since(position: Position) -> Lineage | None:
    """None if HEAD has at most gained commits of the agent's own, or if the reflog cannot tell."""
    if not position.head or not reflog.has_moved(position):
        return None
    every = reflog.moves(position.tree, "HEAD")
    moves = reflog.after(position, every)
    if all(move.is_plain_commit for move in moves):
        return None
    now = git.position(position.tree)
    is_complete = moves[0].commit == now.head
    return Lineage(position, position.head, now, every) if is_complete else None


class Lineage:
    def __init__(
        self, then: Position, old_head: str, now: Position, every_move: list[reflog.Move]
    ) -> None:
        unchecked = then.unchecked or []
        moves = reflog.after(then, every_move)
        self.root = then.tree
        self.old_head = old_head
        self.head = moves[0].commit
        self._then = then
        self._now = now
        self._moves = moves
        self._tips = {name: tip for name, tip in then.tips.items() if name not in unchecked}
        self._old_tips = sorted({old_head, *self._tips.values()})

        made = [move.commit for move in moves if move.made_commit]
        self._new = git.commits(self.root, self.head, *made, "--not", *self._old_tips)
        self._made = [commit for commit in dict.fromkeys(made) if commit in self._new]
        self._in_head = self._ancestry(self.head)
        ever_moved = [*every_move, *self._moves_of_other_branches()]
        own = {move.commit for move in ever_moved if move.made_commit} | self._unpublished()
        if not own.issuperset(self._in_head):
            own |= self._pushed_from_here()
        self._own = [commit for commit in self._new if commit in own and commit in self._in_head]

        self.are_new = len(self._own) < len(self._in_head)
        self.anchor = self._anchor()
        self.arrived = self._latest_of_others()

    def own_on_top(self) -> list[str]:
        """The agent's commits in HEAD that nobody else has built on."""
        built_on = self._ancestry(*self.arrived)
        return [commit for commit in self._own if commit not in built_on]

    def own_built_on(self) -> list[str]:
        """Those that came back from a remote under other people's commits. The latest is first."""
        built_on = self._ancestry(*self.arrived)
        return [commit for commit in self._own if commit in built_on]

    def own_elsewhere(self) -> list[str]:
        """Those that HEAD lacks. A remote may have rewritten them, as in a squashing merge."""
        return [commit for commit in self._made if commit not in self._in_head]

    def made_elsewhere(self) -> list[reflog.Move]:
        """The moves that made those."""
        elsewhere = self.own_elsewhere()
        return [move for move in self._moves if move.made_commit and move.commit in elsewhere]

    def _moves_of_other_branches(self) -> list[reflog.Move]:
        """As in another worktree, whose HEAD has a reflog of its own."""
        new_tips = self._now.tips.items() - self._then.tips.items()
        others = sorted(name for name, _ in new_tips if name != self._now.branch)
        return reflog.moves(self.root, *others) if others else []

    def _unpublished(self) -> set[str]:
        fetched = [move.commit for move in self._moves if move.fetched_commit]
        known = [*self._old_tips, *fetched, "FETCH_HEAD", "--remotes"]
        return set(git.commits(self.root, self.head, "--not", *known))

    def _pushed_from_here(self) -> set[str]:
        """A worktree and a branch that were removed took their reflogs with them."""
        moves = reflog.moves(self.root, "--remotes")
        pushes = [move for move in moves if move.is_push and move.second >= int(self._then.at)]
        pushed: set[str] = set()
        for push in pushes:
            earlier = [move for move in moves if move.second <= push.second]
            fetched = [move.commit for move in earlier if not move.is_push]
            pushed.update(git.commits(self.root, push.commit, "--not", *self._old_tips, *fetched))
        return pushed

    def _anchor(self) -> str:
        """Where the present branch was before the agent's work. A reset never moves that."""
        anchors = dict(self._tips)
        anchor = self.old_head
        last_commit = self.old_head
        for move in reversed(self._moves):
            if name := move.switched_to:
                went_elsewhere = move.commit != last_commit and self._is_others(move.commit)
                anchor = anchors.setdefault(name, move.commit if went_elsewhere else anchor)
            last_commit = move.commit
        return anchors.get(self._now.branch or "", anchor)

    def _is_others(self, commit: str) -> bool:
        """Whether it holds nothing that the agent made."""
        unknown = git.commits(self.root, commit, "--not", *self._old_tips)
        if not unknown.keys().isdisjoint([*self._made, *self._own]):
            return False
        return commit in self._in_head or not unknown or self._is_on_remote(commit)

    def _is_on_remote(self, commit: str) -> bool:
        return not git.commits(self.root, commit, "--not", "FETCH_HEAD", "--remotes")

    def _latest_of_others(self) -> list[str]:
        """The fewest commits that hold all that HEAD has gained from others since the anchor."""
        parents = [parent for commit in self._own for parent in self._new[commit]]
        others = {self.head, *parents} - {*self._own, self.anchor}
        if not others:
            return []
        latest = git.output(self.root, "merge-base", "--independent", self.anchor, *sorted(others))
        return [commit for commit in latest.split() if commit != self.anchor]

    def _ancestry(self, *commits: str) -> set[str]:
        """These and their ancestors, as far as they are new."""
        found = set()
        waiting = list(commits)
        while waiting:
            commit = waiting.pop()
            if commit in self._new and commit not in found:
                found.add(commit)
                waiting += self._new[commit]
        return found
