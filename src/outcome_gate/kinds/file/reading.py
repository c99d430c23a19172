"""Looks at the files of a `file` artifact, one at a time."""

from __future__ import annotations

import hashlib
import os
import stat
from functools import cached_property

from outcome_gate.evidence import content
from outcome_gate.formats import documents, endings
from outcome_gate.kinds.file.ages import LEFT_OVER, Ages
from outcome_gate.rules import freshness, hashing, limits
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact, FileMark
from outcome_gate.rules.states import Reason, State
from outcome_gate.rules.times import timestamp
from outcome_gate.rules.turn import Stamp
from outcome_gate.system import digests
from outcome_gate.workspace import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.kinds.file.additions import Additions
    from outcome_gate.rules.specs import FileSpec

_TINY_BYTES = 16  # A file with only a newline or a byte-order mark is empty too.
_MOST_FILTERED = 100  # Asking git about each member of a large folder would take seconds.


class FileReader:
    def __init__(self, spec: FileSpec, context: CheckContext, path: str) -> None:
        self.spec = spec
        self.context = context
        self.path = path  # As declared, with its params filled in.
        self.stamps: dict[str, Stamp] = {}  # Of the members whose content was judged.
        self._ages = Ages(spec, context.baseline, path)

    def facts(self, member: str, *, among_many: bool = False) -> Iterator[Fact]:
        """The caller stops at the first that fails, so their order decides what is reported.

        Among many, age comes first: a file left from earlier work is no member, whatever it holds.
        """
        file = os.path.join(self.context.tree, member)
        status = self._status(member, file)
        if among_many:
            yield from _left_over(self._ages_unread(member, status))
        self.context.details["modified_at"] = timestamp(status.st_mtime)
        if self._may_spare_long_read(status):
            yield from _in_states(self._ages_unread(member, status), State.STALE)

        body = self._read(file, status)
        stamp = Stamp(mtime_ns=status.st_mtime_ns, size=status.st_size, sha256=body.sha256)
        ages = self._ages.facts(member, stamp, status)
        if among_many:
            yield from _left_over(ages)
        if _is_empty(body.data, status):
            raise Unmet(Reason.EMPTY, "it is empty", f"content in {member}")
        yield Fact("exists", None, member, f"{status.st_size:,} bytes")
        self.stamps[member] = stamp

        yield from body.size(status.st_size)
        yield from self._format(file)
        yield from body.identity()
        yield from _in_states(ages, State.STALE, State.VERIFIED)
        yield from body.digest()
        if self.must_parse(file):
            body.parse()
        yield from body.acceptance(file)
        if "adds" in self.spec:
            yield from self._additions.facts(member, body.text())
        yield from _in_states(ages, State.UNVERIFIED, State.UNCERTAIN)
        if self._was_restored(member, ages):
            yield freshness.restored(body.sha256)

    @cached_property
    def _additions(self) -> Additions:
        from outcome_gate.kinds.file.additions import Additions  # Most checks are spared it.

        return Additions(self.spec, self.context, self.path)

    def _format(self, file: str) -> Iterator[Fact]:
        """Bytes that are pinned by their digest are as the contract wants them."""
        ending = _ending(file).lower()
        is_wanted = self.spec.get("check_format", True) and "sha256" not in self.spec
        if ending not in endings.SIGNED or not is_wanted:
            return
        from outcome_gate.formats import signatures  # Other endings are spared it.

        with digests.open_regular(file) as stream:
            other = signatures.what_else(stream.read(signatures.START_BYTES), ending)
        seen = f"its bytes are {other}" if other else "nothing says otherwise"
        yield Fact.of("format", not other, Reason.WRONG_FORMAT, f"a {ending} file", seen)

    def _status(self, member: str, file: str) -> os.stat_result:
        if self._leads_out(member, file):
            seen = f"{member} leads out of the project"
            raise Unmet(Reason.OUTSIDE_PROJECT, seen, "a file in the project")
        try:
            status = os.stat(file)
        except (FileNotFoundError, NotADirectoryError):
            raise Unmet(Reason.NOT_FOUND, "it does not exist", f"the file {member}") from None
        if not stat.S_ISREG(status.st_mode):
            seen = f"{member} is a pipe, socket or device"
            raise Unmet(Reason.WRONG_TYPE, seen, "a regular file")
        return status

    def _leads_out(self, member: str, file: str) -> bool:
        context = self.context
        if self.spec.get("outside") or project.inside(os.path.realpath(file), context.tree):
            return False
        from outcome_gate.kinds.file import links  # Most checks are spared it.

        started = context.baseline.started
        return not links.are_users(member, context.tree, context.run.project, started)

    def _ages_unread(self, member: str, status: os.stat_result) -> list[Fact]:
        return self._ages.facts(member, self._ages.unread_stamp(member, status), status)

    def _may_spare_long_read(self, status: os.stat_result) -> bool:
        """A wrong identity is reported before a stale file, and only a read can show it."""
        return status.st_size > limits.HASHED_TREE_FILE_BYTES and "identity" not in self.spec

    def _read(self, file: str, status: os.stat_result) -> content.Content:
        """The bytes are kept only if something will look at them."""
        signature = digests.signature(status) if digests.settled(status) else ""
        ending = _ending(file)
        is_looked_at = content.needs_bytes(self.spec, ending) or self.must_parse(file)
        keeps_bytes = is_looked_at or status.st_size <= _TINY_BYTES
        with digests.open_regular(file) as stream:
            if keeps_bytes:
                _refuse_too_large(status)
                data = stream.read(status.st_size + 1)
                sha256 = hashing.digest(data)
            else:
                data = b""
                sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        self.context.read.files[file] = FileMark(signature=signature, sha256=sha256)
        content.record_digest(self.spec, self.context, sha256)
        return content.Content(self.spec, self.context, data, sha256, ending)

    def must_parse(self, file: str) -> bool:
        return self.spec.get("is_from_tag", False) and documents.names_a_format(file)

    def _was_restored(self, member: str, ages: list[Fact]) -> bool:
        """Whether its bytes seem new only because the committed ones were put back."""
        if self.spec["fresh"] != "changed":
            return False
        if any(fact.condition == "fresh" and fact.reason for fact in ages):
            return False
        is_early_member = len(self.stamps) <= _MOST_FILTERED
        return self._ages.is_committed(member, apply_filters=is_early_member)


def _ending(file: str) -> str:
    _, ending = os.path.splitext(file)
    return ending


def _left_over(ages: list[Fact]) -> list[Fact]:
    return [fact for fact in ages if fact.reason in LEFT_OVER]


def _in_states(ages: list[Fact], *states: State) -> list[Fact]:
    return [fact for fact in ages if fact.state in states]


def _is_empty(data: bytes, status: os.stat_result) -> bool:
    return status.st_size <= _TINY_BYTES and not documents.text(data, "replace").strip()


def _refuse_too_large(status: os.stat_result) -> None:
    if status.st_size > limits.PARSED_BYTES:
        most = limits.PARSED_BYTES // limits.MIB
        problem = f"content is read only up to {most} MiB. Use a program as validator"
        raise Unmet(Reason.OVER_LIMIT, problem)
