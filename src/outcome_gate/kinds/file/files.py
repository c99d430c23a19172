"""Looks at one file of a `file` artifact."""

from __future__ import annotations

import hashlib
import os
import re
import stat
import time

from outcome_gate.evidence import content
from outcome_gate.formats import documents
from outcome_gate.rules import freshness, hashing, limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact, FileMark
from outcome_gate.rules.states import Reason, State
from outcome_gate.rules.times import clock_slack, timestamp
from outcome_gate.rules.turn import Stamp
from outcome_gate.system import digests
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import Spec

LEFT_OVER = (
    Reason.UNCHANGED_SINCE_START,
    Reason.PREDATES_RUN,
    Reason.TOO_OLD,
    Reason.NO_RECORDED_START,
)
TINY_BYTES = 16  # A file with only a newline or a byte-order mark is empty too.
MOST_FILTERED = 100  # Asking git about each member of a large folder would take seconds.
_COARSEST_CLOCK_SECONDS = 2


def _size_and_time(stamp: Stamp) -> str:
    """All that tells one file from another when the baseline did not hash it."""
    return f"{stamp.size} {stamp.mtime_ns}"


class Files:
    def __init__(self, spec: Spec, context: CheckContext, path: str) -> None:
        self.spec, self.context, self.path = spec, context, path
        self.before = context.baseline.files.get(path, {})
        self.stamps: dict[str, Stamp] = {}  # Of the files that were read.
        self.committed: dict[str, str] | None = None
        self._is_recorded = path in context.baseline.files
        self._old_marks: set[str] | None = None

    def facts(self, member: str, among_many: bool = False) -> Iterator[Fact]:
        """Among many, age comes first: a file left from earlier work is no member, whatever it holds."""
        file, status = f"{self.context.tree}/{member}", self.status_of(member)
        known = self.known_stamp(member, status)
        if among_many:
            ages = self.ages(member, known, status)
            yield from (fact for fact in ages if fact.reason in LEFT_OVER)
        self.context.details["modified_at"] = timestamp(status.st_mtime)
        if (
            status.st_size > limits.HASHED_TREE_FILE_BYTES and "identity" not in self.spec
        ):  # Spare a long read.
            ages = self.ages(member, known, status)
            yield from (fact for fact in ages if fact.state == State.STALE)
        data, sha256 = self.read(file, status)
        stamp: Stamp = Stamp(mtime_ns=status.st_mtime_ns, size=status.st_size, sha256=sha256)
        ages = self.ages(member, stamp, status)
        yield from (fact for fact in ages if among_many and fact.reason in LEFT_OVER)
        if status.st_size <= TINY_BYTES and not documents.text(data, "replace").strip():
            raise Unmet(Reason.EMPTY, "it is empty", f"content in {member}")
        yield Fact("exists", None, member, f"{status.st_size:,} bytes")
        self.stamps[member] = stamp
        body = content.Content(self.spec, self.context, data, sha256, os.path.splitext(member)[1])
        yield from body.identity()
        yield from (fact for fact in ages if fact.state in (State.STALE, State.VERIFIED))
        yield from body.digest()
        yield from body.acceptance(file)
        yield from (fact for fact in ages if fact.state in (State.UNVERIFIED, State.UNCERTAIN))
        if self.spec["fresh"] == "changed" and not ages[0].reason and self.is_committed(member):
            yield freshness.restored(sha256)

    def status_of(self, member: str) -> os.stat_result:
        file = f"{self.context.tree}/{member}"
        if self._leads_out(member):
            raise Unmet(
                Reason.OUTSIDE_PROJECT,
                f"{member} leads out of the project",
                "a file in the project",
            )
        try:
            status = os.stat(file)
        except (FileNotFoundError, NotADirectoryError):
            raise Unmet(Reason.NOT_FOUND, "it does not exist", f"the file {member}") from None
        if not stat.S_ISREG(status.st_mode):
            raise Unmet(
                Reason.WRONG_TYPE, f"{member} is a pipe, socket or device", "a regular file"
            )
        return status

    def _leads_out(self, member: str) -> bool:
        tree = self.context.tree
        if project.inside(os.path.realpath(f"{tree}/{member}"), tree):
            return False
        from outcome_gate.kinds.file import links

        main = self.context.run.project
        return not links.are_users(member, tree, main, self.context.baseline.started)

    def known_stamp(self, member: str, status: os.stat_result) -> Stamp:
        """What can be told without reading, so that a folder's old files cost only a stat each."""
        before = self.before.get(member)
        if before and not self._changed_in_run(status, _COARSEST_CLOCK_SECONDS):
            return before
        return Stamp(mtime_ns=status.st_mtime_ns, size=status.st_size, sha256="not read yet")

    def _changed_in_run(self, status: os.stat_result, slack: float) -> bool:
        """A copy can keep an old mtime, but not an old ctime."""
        return status.st_ctime >= self.context.baseline.started - slack

    def _has_new_bytes(self, member: str, stamp: Stamp, status: os.stat_result) -> bool:
        """Whether the baseline shows it. A file that was not read yet may have."""
        if not self._is_recorded:
            return False
        slack: float = _COARSEST_CLOCK_SECONDS
        if os.path.islink(f"{self.context.tree}/{member}"):  # The baseline may not know its target.
            slack = clock_slack(status.st_ctime_ns)
        if not self._changed_in_run(status, slack):
            return False
        before = self.before.get(member)
        may_be_same = before and before.sha256 is None and before.size == stamp.size
        return not may_be_same and not self._was_a_member(stamp)

    def _was_a_member(self, stamp: Stamp) -> bool:
        """Whether the baseline has these bytes under any name. Their time then decides."""
        if self._old_marks is None:
            self._old_marks = {old.sha256 or _size_and_time(old) for old in self.before.values()}
        return stamp.sha256 in self._old_marks or _size_and_time(stamp) in self._old_marks

    def read(self, file: str, status: os.stat_result) -> tuple[bytes, str]:
        signature = digests.signature(status) if digests.settled(status) else ""
        with digests.open_regular(file) as stream:
            if not content.needs_bytes(self.spec) and status.st_size > TINY_BYTES:
                data, sha256 = b"", hashlib.file_digest(stream, "sha256").hexdigest()
            elif status.st_size > limits.PARSED_BYTES:
                most = limits.PARSED_BYTES // limits.MIB
                raise Unmet(
                    Reason.OVER_LIMIT,
                    f"content is read only up to {most} MiB. Use a program as validator",
                )
            else:
                sha256 = hashing.digest(data := stream.read(status.st_size + 1))
        self.context.read.files[file] = FileMark(signature=signature, sha256=sha256)
        content.record_digest(self.spec, self.context, sha256)
        return data, sha256

    def ages(self, member: str, stamp: Stamp, status: os.stat_result) -> list[Fact]:
        baseline, rule, clock, facts = self.context.baseline, self.spec["fresh"], time.time(), []
        if rule != "any" and self._has_new_bytes(member, stamp, status):
            facts.append(freshness.new_bytes(rule, baseline.started))
        elif rule != "any":
            before = self.before.get(member)
            facts.append(
                freshness.freshness(rule, stamp, before, baseline.started, clock, baseline.is_late)
            )
        if "max_age" in self.spec:
            facts.append(freshness.age(stamp.mtime_ns / 1e9, self.spec["max_age"], clock))
        return [fact.saying(f"{member}: {fact.seen}") for fact in facts]

    def is_committed(self, member: str) -> bool:
        """Whether these are the bytes of the commit that the run started on."""
        if not (head := self.context.baseline.head):
            return False
        from outcome_gate.workspace import git

        tree = self.context.tree
        if self.committed is None:
            fixed_part = member if member == self.path else re.sub(r"[^/]*[*?\[].*", "", self.path)
            self.committed = git.remembered_blobs(tree, head, fixed_part or ".")
        if not (blob := self.committed.get(member)):
            return False
        if digests.of_file(f"{tree}/{member}", as_git_blob=True) == blob:
            return True
        # Line-ending rules and filters such as LFS make the blob differ from the file.
        return (
            len(self.stamps) <= MOST_FILTERED and git.ask(tree, "hash-object", "--", member) == blob
        )
