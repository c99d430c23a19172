"""Whether a file is this run's work, by the baseline and by the commit that the run started on."""

from __future__ import annotations

import os
import re
import time

from outcome_gate.rules import freshness
from outcome_gate.rules.states import Reason
from outcome_gate.rules.times import clock_slack
from outcome_gate.rules.turn import Stamp
from outcome_gate.system import digests
from outcome_gate.workspace import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.facts import Fact
    from outcome_gate.rules.specs import FileSpec, Freshness
    from outcome_gate.rules.turn import Baseline

DEMANDS: dict[Freshness, str] = {
    "changed": "has new content from this run",
    "written": "is written during this run",
    "any": "exists",
}
# The file is from earlier work.
LEFT_OVER = (
    Reason.UNCHANGED_SINCE_START,
    Reason.PREDATES_RUN,
    Reason.TOO_OLD,
    Reason.NO_RECORDED_START,
)
# It may be from this run, and a person can say so.
IN_DOUBT = (Reason.SAME_BYTES, Reason.COMMITTED_BYTES, Reason.DATED_IN_FUTURE)

_COARSEST_CLOCK_SECONDS = 2
_FROM_FIRST_WILDCARD = r"[^/]*[*?\[].*"


class Ages:
    """For the members of one declared `path`."""

    def __init__(self, spec: FileSpec, baseline: Baseline, path: str) -> None:
        self._spec = spec
        self._baseline = baseline
        self._path = path
        self._is_recorded = path in baseline.files
        self._old_stamps = baseline.files.get(path, {})
        # These two are worked out when they are first needed.
        self._old_contents: set[str] | None = None
        self._committed_blobs: dict[str, str] | None = None

    def unread_stamp(self, member: str, status: os.stat_result) -> Stamp:
        """What can be told without reading, so that a folder's old files cost only a stat each."""
        before = self._old_stamps.get(member)
        if before and not self._changed_in_run(status, _COARSEST_CLOCK_SECONDS):
            return before
        return Stamp(mtime_ns=status.st_mtime_ns, size=status.st_size, sha256="not read yet")

    def facts(self, member: str, stamp: Stamp, status: os.stat_result) -> list[Fact]:
        """One for `fresh` and then one for `max_age`, of those that the contract asks for."""
        clock = time.time()
        facts = []
        if self._spec["fresh"] != "any":
            facts.append(self._freshness(member, stamp, status, clock))
        if "max_age" in self._spec:
            facts.append(freshness.age(stamp.mtime_ns / 1e9, self._spec["max_age"], clock))
        return [fact.saying(f"{member}: {fact.seen}") for fact in facts]

    def is_committed(self, member: str, *, apply_filters: bool) -> bool:
        """Whether it has the bytes of the commit that the run started on."""
        tree = self._baseline.tree
        head = self._baseline.head
        if not head or members.is_outside(member):
            return False
        from outcome_gate.workspace import git  # A project with no commit is spared it.

        if self._committed_blobs is None:
            self._committed_blobs = git.remembered_blobs(tree, head, self._fixed_part(member))
        blob = self._committed_blobs.get(member)
        if not blob:
            return False
        if digests.of_file(f"{tree}/{member}", as_git_blob=True) == blob:
            return True
        # Line-ending rules and filters such as LFS make the blob differ from the file.
        return apply_filters and git.ask(tree, "hash-object", "--", member) == blob

    def _fixed_part(self, member: str) -> str:
        """The file or folder that holds every member."""
        if member == self._path:
            return member
        return re.sub(_FROM_FIRST_WILDCARD, "", self._path) or "."

    def _freshness(self, member: str, stamp: Stamp, status: os.stat_result, clock: float) -> Fact:
        rule = self._spec["fresh"]
        started = self._baseline.started
        if self._has_new_bytes(member, stamp, status):
            return freshness.new_bytes(rule, started)
        before = self._old_stamps.get(member)
        return freshness.freshness(rule, stamp, before, started, clock, self._baseline.is_late)

    def _has_new_bytes(self, member: str, stamp: Stamp, status: os.stat_result) -> bool:
        """Whether the baseline shows it. A file that was not read yet may have."""
        if not self._is_recorded:
            return False
        slack: float = _COARSEST_CLOCK_SECONDS
        if os.path.islink(os.path.join(self._baseline.tree, member)):
            slack = clock_slack(status.st_ctime_ns)  # The baseline may not know its target.
        if not self._changed_in_run(status, slack):
            return False
        before = self._old_stamps.get(member)
        may_be_same = before and before.sha256 is None and before.size == stamp.size
        return not may_be_same and not self._was_a_member(stamp)

    def _changed_in_run(self, status: os.stat_result, slack: float) -> bool:
        """A copy can keep an old mtime, but not an old ctime."""
        return status.st_ctime >= self._baseline.started - slack

    def _was_a_member(self, stamp: Stamp) -> bool:
        """Whether the baseline has these bytes under any name. Their time then decides."""
        if self._old_contents is None:
            old_stamps = self._old_stamps.values()
            self._old_contents = {old.sha256 or _size_and_time(old) for old in old_stamps}
        return stamp.sha256 in self._old_contents or _size_and_time(stamp) in self._old_contents


def _size_and_time(stamp: Stamp) -> str:
    """All that tells one file from another when the baseline did not hash it."""
    return f"{stamp.size} {stamp.mtime_ns}"
