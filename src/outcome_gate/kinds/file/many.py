"""Sums up the members of a folder or glob. The fresh ones count, and each of them must pass."""

from __future__ import annotations

import os

from outcome_gate.evidence import content
from outcome_gate.kinds.file.ages import DEMANDS, IN_DOUBT, LEFT_OVER
from outcome_gate.rules import hashing
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import ORDER, REPAIRABLE, Reason
from outcome_gate.rules.times import timestamp
from outcome_gate.workspace import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.kinds.file.reading import FileReader


def judged(reader: FileReader) -> Fact:
    """One fact for all the members."""
    names = members.of(reader.context.tree, reader.path)
    if reader.spec.get("is_from_tag"):
        names = _without_litter(names, reader.context.tree)
    faults = _fault_of_each(reader, names)
    if reader.spec.get("is_from_tag") and len(faults) < len(names):
        # Beside a delivery, a table with no row may be an honest list of rejects.
        names = [name for name in names if not _is_table_without_rows(faults.get(name))]
        faults = {name: faults[name] for name in names if name in faults}
    reader.context.details["files"] = len(names) - len(faults)
    left_over = {name for name, fault in faults.items() if fault.reason in LEFT_OVER}
    _record_all_but(left_over, reader)
    wanted = reader.spec["min_files"]
    expected = f"at least {wanted} in {reader.path}, where each {DEMANDS[reader.spec['fresh']]}"
    return _summed_up(len(names), list(faults.values()), wanted, expected)


def _without_litter(names: list[str], root: str) -> list[str]:
    """A tag may name a folder of code, with its caches and its empty `__init__.py`."""
    from outcome_gate.workspace import tree  # A contract's own folder is spared it.

    files = [name for name in names if not tree.is_by_product(name)]
    return [name for name in files if os.lstat(f"{root}/{name}").st_size] or files


def _is_table_without_rows(fault: Fact | None) -> bool:
    return fault is not None and fault.reason is Reason.TOO_FEW_ROWS


def _fault_of_each(reader: FileReader, names: list[str]) -> dict[str, Fact]:
    faults: dict[str, Fact] = {}
    for member in names:
        if found := _faults(reader, member):
            faults[member] = _naming(member, _most_telling(found))
            if faults[member].reason is Reason.TIMED_OUT:
                break
    return faults


def _faults(reader: FileReader, member: str) -> list[Fact]:
    """Up to the first that settles the matter, so that nothing runs after it."""
    faults = []
    try:
        for fact in reader.facts(member, among_many=True):
            if not fact.reason:
                continue
            faults.append(fact)
            if fact.state in REPAIRABLE or fact.reason in LEFT_OVER:
                break
    except Unmet as error:
        faults.append(Fact("file", error.reason, error.expected, str(error)))
    return faults


def _most_telling(faults: list[Fact]) -> Fact:
    """A doubt about a file's age must not hide a check that is pending or gave no verdict."""
    certain = [fault for fault in faults if fault.reason not in IN_DOUBT]
    return min(certain or faults, key=_rank)


def _rank(fact: Fact) -> int:
    return ORDER.index(fact.state)


def _naming(member: str, fault: Fact) -> Fact:
    if fault.seen.startswith(member):
        return fault
    return fault.saying(f"{member}: {fault.seen}")


def _record_all_but(left_over: set[str], reader: FileReader) -> None:
    """Files from earlier work are no part of the artifact's digest, or of what is reviewed."""
    context = reader.context
    counted = {name: stamp for name, stamp in reader.stamps.items() if name not in left_over}
    files = (os.path.join(context.tree, name) for name in counted)
    context.read.files = {file: context.read.files[file] for file in files}
    if not counted:
        return
    sha256_of = {name: stamp.sha256 for name, stamp in counted.items()}
    content.record_digest(reader.spec, context, hashing.digest(sha256_of))
    newest_ns = max(stamp.mtime_ns for stamp in counted.values())
    context.details["modified_at"] = timestamp(newest_ns / 1e9)


def _summed_up(total: int, faults: list[Fact], wanted: int, expected: str) -> Fact:
    """`faults` has one fact for each member that was not accepted."""
    if total < wanted:
        reason = Reason.TOO_FEW_FILES if total else Reason.NOT_FOUND
        return Fact("min_files", reason, expected, f"{total} files")

    left_over = [fault for fault in faults if fault.reason in LEFT_OVER]
    failures = [fault for fault in faults if _is_failure(fault)]
    fresh = total - len(left_over)
    if fresh < wanted:
        example = left_over[0]
        seen = f"{fresh} of {total} files are; {example.seen}"
        failures.append(Fact("min_files", example.reason, expected, seen))
    if failures:
        return _worst_of(failures)

    accepted = total - len(faults)
    if accepted < wanted:
        doubts = [fault for fault in faults if fault.reason in IN_DOUBT]
        return doubts[0].approvable([doubt.token for doubt in doubts])
    return Fact("min_files", None, expected, f"{accepted} files, all accepted")


def _is_failure(fault: Fact) -> bool:
    return fault.reason not in LEFT_OVER and fault.reason not in IN_DOUBT


def _worst_of(failures: list[Fact]) -> Fact:
    worst = min(failures, key=_rank)
    others = len(failures) - 1
    if not others:
        return worst
    return worst.saying(f"{worst.seen}\n{others} more fail")
