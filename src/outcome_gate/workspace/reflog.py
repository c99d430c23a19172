"""What git's reflogs say was done in this repository. No author or date of a commit counts."""

from __future__ import annotations

import re

from outcome_gate.rules import limits
from outcome_gate.rules.record import Record
from outcome_gate.rules.turn import Position
from outcome_gate.workspace import git

# These subjects mark a move to a commit that was there already. Any other made its commit.
_ONLY_MOVES = (
    r"(?i)(checkout|reset|branch|clone): "
    r"|(rebase|pull)[^:]* \((start|finish|abort|reset)\): "
    r"|(?!commit)[^(]*: (fast-forward|storing \w+|forced-update)( \(no commit .*)?$"
)
_SWITCH = r"checkout: moving from \S+ to (?P<name>\S+)"
_OPTIONS = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")


class Move(Record):
    commit: str
    second: int
    subject: str

    @property
    def made_commit(self) -> bool:
        return not re.match(_ONLY_MOVES, self.subject)

    @property
    def is_plain_commit(self) -> bool:
        return self.subject.startswith(("commit: ", "commit (amend): "))

    @property
    def fetched_commit(self) -> bool:
        return self.subject.startswith(("pull", "fetch")) and not self.made_commit

    @property
    def is_push(self) -> bool:
        return self.subject == "update by push"

    @property
    def switched_to(self) -> str | None:
        """The whole name that a branch would have, though it may have been no branch."""
        found = re.match(_SWITCH, self.subject)
        return f"refs/heads/{found['name']}" if found else None


def moves(folder: str, *refs: str, most: int = limits.REFLOG_ENTRIES) -> list[Move]:
    """The latest is first."""
    listed = git.ask_if_there(folder, "log", *_OPTIONS, f"--max-count={most}", *refs, "--")
    return [_parsed(line) for line in listed.split("\n")] if listed else []


def has_moved(position: Position) -> bool:
    """A quick look, which may say yes needlessly."""
    latest = moves(position.tree, "HEAD", most=1)
    return any(move.commit != position.head or move.second >= int(position.at) for move in latest)


def after(position: Position, every: list[Move]) -> list[Move]:
    """Those of HEAD's moves that came later. There are none if the reflog cannot tell."""
    at_head = {index: move for index, move in enumerate(every) if move.commit == position.head}
    in_time = [move.second for move in at_head.values() if move.second <= position.at]
    # A move may be backdated, and several may fall in one second. In doubt, the oldest is taken.
    last_second = max(in_time, default=None)
    candidates = [index for index, move in at_head.items() if move.second == last_second]
    return every[: max(candidates or at_head, default=0)]


def _parsed(line: str) -> Move:
    commit, selector, *subject = line.split(" ", 2)
    second = selector.rpartition("@{")[-1].removesuffix("}")
    return Move(commit=commit, second=int(second), subject="".join(subject))
