"""Work that the agent committed on a branch and then left, where no check would find it."""

from __future__ import annotations

from outcome_gate.rules.contract import Contract
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import first_few
from outcome_gate.runs.attribution import Start
from outcome_gate.system import digests
from outcome_gate.workspace import tree

_SHOWN_FILES = 5
_EXPECTED = "all of the agent's commits checked"


class LeftWork(Record):
    branch: str
    commit: str
    files: dict[str, str | None]  # With their identities there.


def find(start: Start) -> list[LeftWork]:
    """A file that the agent has also changed here, as by a squash or a pick, is checked here."""
    lineage = start.lineage
    left = lineage.left_behind() if lineage else {}
    if not lineage or not left:
        return []
    from outcome_gate.workspace.versions import Versions  # Most turns are spared it.

    changed_here = start.changes()
    found = []
    for branch, commits in left.items():
        files: dict[str, str | None] = {}
        for commit in reversed(commits):
            edits = Versions(lineage.root).of_commit(commit)
            files |= {path: edit.new for path, edit in edits.items() if path not in changed_here}
        found.append(LeftWork(branch=branch, commit=commits[0], files=files))
    return found


def unchecked(start: Start, run: Run, contract: Contract, root: str) -> list[Fact]:
    is_watched = tree.selector(contract.when.changed, root) if contract.when.changed else bool
    verified = set(run.verified_files or [])
    facts = []
    for work in find(start):
        unseen = [path for path in work.files if _version(path, work.files[path]) not in verified]
        if paths := list(filter(is_watched, unseen)):
            seen = (
                f"commit {work.commit[:12]} on the branch {work.branch} changes "
                f"{first_few(paths, _SHOWN_FILES, before_rest=' and ')}, and was not checked. "
                "Work is checked on the branch that is checked out"
            )
            fact = Fact("commits", Reason.COMMITS_LEFT, _EXPECTED, seen)
            facts.append(fact.approvable(work.commit).after_approvals(run.approved))
    return facts


def present_versions(start: Start, root: str) -> list[str]:
    cache = digests.Cache(root)
    return [_version(path, tree.identify(f"{root}/{path}", cache)) for path in start.changes()]


def _version(path: str, identity: str | None) -> str:
    return f"{identity} {path}"
