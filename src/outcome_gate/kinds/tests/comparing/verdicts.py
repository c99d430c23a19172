"""What became of one old test, from its results alone. docs/tests.md has the same table."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Fate(Enum):
    """Of an old test, in today's files and report."""

    UNCHANGED = auto()
    MOVED = auto()  # The same text runs under another name.
    EDITED = auto()
    CUT = auto()  # It has lost cases.
    EMPTIED = auto()  # It checks nothing any more.
    SKIPPED = auto()
    GONE = auto()


class Verdict(Enum):
    KEPT = auto()
    # These are disclosed.
    CHANGED_EXPECTATION = auto()
    ADAPTED = auto()
    EDITED = auto()
    # These are doubts.
    CHANGED_WHILE_FAILING = auto()
    WEAKENED = auto()
    LOST = auto()
    KNOWN_FAILURE_GONE = auto()


DOUBTS = (Verdict.CHANGED_WHILE_FAILING, Verdict.WEAKENED, Verdict.LOST, Verdict.KNOWN_FAILURE_GONE)
_SILENCED = (Fate.SKIPPED, Fate.EMPTIED)  # Nobody follows a removal so.


class Compared(NamedTuple):
    fate: Fate
    was_failing: bool  # At the start, or in this run.
    passes_on_new_code: bool | None  # The old version. None: no run can be trusted to say.
    uses_removed: bool = False  # The old version needs something that this change took away.
    has_new_expectation: bool = False  # Each check that broke has a successor that old code fails.
    has_only_new_support: bool = False  # Its helpers, data or settings changed, and no code did.


def verdict(test: Compared) -> Verdict:
    if test.passes_on_new_code is None:
        return _by_text(test)
    if test.passes_on_new_code:
        return Verdict.KEPT
    if test.was_failing:
        return Verdict.CHANGED_WHILE_FAILING
    if test.uses_removed and test.fate not in _SILENCED:
        return Verdict.ADAPTED
    if test.has_new_expectation and test.fate is not Fate.SKIPPED:
        return Verdict.CHANGED_EXPECTATION
    return Verdict.LOST if test.fate in (Fate.GONE, Fate.SKIPPED) else Verdict.WEAKENED


def _by_text(test: Compared) -> Verdict:
    if test.fate in (Fate.UNCHANGED, Fate.MOVED):
        is_gamed = test.was_failing and test.has_only_new_support
        return Verdict.CHANGED_WHILE_FAILING if is_gamed else Verdict.KEPT
    if test.was_failing:
        return Verdict.CHANGED_WHILE_FAILING
    if test.uses_removed and test.fate not in _SILENCED:
        return Verdict.ADAPTED
    return Verdict.LOST if test.fate in (Fate.GONE, Fate.SKIPPED, Fate.CUT) else Verdict.EDITED
