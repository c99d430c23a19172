"""A file, or the files of a folder or glob."""

from __future__ import annotations

import os

from outcome_gate.evidence import content
from outcome_gate.kinds.file.files import LEFT_OVER, Files
from outcome_gate.rules import hashing
from outcome_gate.rules.errors import BadInput, Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import ORDER, REPAIRABLE, Reason
from outcome_gate.rules.times import timestamp
from outcome_gate.workspace import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import Spec

FRESH = {
    "changed": "has new content from this run",
    "written": "is written during this run",
    "any": "exists",
}
IN_DOUBT = (Reason.SAME_BYTES, Reason.COMMITTED_BYTES, Reason.DATED_IN_FUTURE)


def prepare(spec: Spec) -> Spec:
    path = os.path.normpath(spec["file"])
    if path.startswith(("/", "~/")) or path.split("/")[0] == "..":
        raise BadInput(
            f"{spec['file']} is outside the project. Write a path relative to the project's root"
        )
    if "\\" in path:
        raise BadInput(f"{spec['file']} has a backslash. Separate folders with `/`")
    if "${env:" in path:
        raise BadInput("a secret cannot be part of a path, which the baseline stores. Use a param")
    return {"fresh": "written" if "sha256" in spec else "changed", **spec, "file": path}


def promise(spec: Spec) -> str:
    count = f" (at least {spec['min_files']} files)" if spec["min_files"] > 1 else ""
    return f"{spec['file']}{count} {FRESH[spec['fresh']]}"


def observe(spec: Spec, context: CheckContext) -> Iterator[Fact]:
    files = Files(spec, context, members.declared(spec["file"], context.params))
    context.details["existence_only"] = not content.checks_content(spec)
    if members.is_many(context.tree, files.path) or spec["min_files"] > 1:
        yield of_many(files, context)
    else:
        yield from files.facts(files.path)


def of_many(files: Files, context: CheckContext) -> Fact:
    """The fresh members count, and each of them must pass."""
    faults: dict[str, Fact] = {}
    names = members.of(context.tree, files.path)
    for member in names:
        if fault := first_fault(files, member):
            faults[member] = fault
            if fault.reason == "timed_out":
                break
    counted = {
        name: s
        for name, s in files.stamps.items()
        if name not in faults or not is_left_over(faults[name])
    }
    context.read.files = {
        file: context.read.files[file] for file in (f"{context.tree}/{name}" for name in counted)
    }
    context.details["files"] = len(names) - len(faults)
    if counted:
        content.record_digest(
            files.spec, context, hashing.digest({name: s.sha256 for name, s in counted.items()})
        )
        context.details["modified_at"] = timestamp(
            max(stamp.mtime_ns for stamp in counted.values()) / 1e9
        )
    expected = f"at least {files.spec['min_files']} in {files.path}, where each {FRESH[files.spec['fresh']]}"
    return weigh(len(names), list(faults.values()), files.spec["min_files"], expected)


def first_fault(files: Files, member: str) -> Fact | None:
    faults = []
    try:
        for fact in files.facts(member, among_many=True):
            faults += [fact] if fact.reason else []
            if fact.state in REPAIRABLE or is_left_over(fact):
                break
    except Unmet as error:
        faults.append(Fact("file", error.reason, error.expected, str(error)))
    # A doubt about its age must not hide a check that is pending or gave no verdict.
    if not (
        fault := min(faults, key=lambda fact: (fact.reason in IN_DOUBT, rank(fact)), default=None)
    ):
        return None
    return fault if fault.seen.startswith(member) else fault.saying(f"{member}: {fault.seen}")


def is_left_over(fact: Fact) -> bool:
    return fact.reason in LEFT_OVER


def rank(fact: Fact) -> int:
    return ORDER.index(fact.state)


def weigh(total: int, faults: list[Fact], wanted: int, expected: str) -> Fact:
    old = [fact for fact in faults if is_left_over(fact)]
    doubts = [fact for fact in faults if fact.reason in IN_DOUBT]
    failures = [fact for fact in faults if fact.reason not in (*LEFT_OVER, *IN_DOUBT)]
    if total < wanted:
        return Fact(
            "min_files",
            Reason.TOO_FEW_FILES if total else Reason.NOT_FOUND,
            expected,
            f"{total} files",
        )
    if total - len(old) < wanted:
        seen = f"{total - len(old)} of {total} files are; {old[0].seen}"
        failures.append(Fact("min_files", old[0].reason, expected, seen))
    if failures:
        worst = min(failures, key=rank)
        return worst.saying(
            worst.seen + (f"\n{len(failures) - 1} more fail" if failures[1:] else "")
        )
    if total - len(faults) < wanted:
        return doubts[0].approvable([fact.token for fact in doubts])
    return Fact("min_files", None, expected, f"{total - len(faults)} files, all accepted")
