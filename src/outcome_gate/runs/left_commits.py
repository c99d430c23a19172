"""Work that the agent committed on a branch and then left, where no check would find it."""

from __future__ import annotations

from outcome_gate.rules import hashing, limits
from outcome_gate.rules.contract import Contract
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.record import Record
from outcome_gate.rules.run import Run
from outcome_gate.rules.states import Reason
from outcome_gate.rules.text import first_few
from outcome_gate.runs.attribution import Start
from outcome_gate.system import digests, store
from outcome_gate.workspace import tree

_SHOWN_FILES = 5
_EXPECTED = "all of the agent's commits checked"


class LeftWork(Record):
    branch: str
    commit: str
    files: dict[str, str | None]  # With their identities there.


def find(start: Start, root: str) -> list[LeftWork]:
    """An edit that is here as well, as after a squash or a pick, is checked here."""
    left = start.commits_left()
    if not left:
        return []
    from outcome_gate.workspace.versions import Versions  # Most turns are spared it.

    versions = Versions(root)
    changed_here = start.changes()
    found = []
    for branch, commits in left.items():
        files = {}
        for path, edit in versions.of_commits(commits).items():
            is_here = path in changed_here and not versions.file_lacks(path, edit)
            if edit.old != edit.new and not is_here:
                files[path] = edit.new
        found.append(LeftWork(branch=branch, commit=commits[0], files=files))
    return found


def unchecked(start: Start, run: Run, contract: Contract, root: str) -> dict[str, Fact]:
    """By branch."""
    is_watched = tree.watched_by(contract, root)
    facts = {}
    for work in find(start, root):
        verified = set(_verified_versions(run))
        unseen = [path for path in work.files if _version(path, work.files[path]) not in verified]
        if paths := list(filter(is_watched, unseen)):
            name = work.branch.removeprefix("refs/heads/").removeprefix("refs/remotes/")
            seen = (
                f"commit {work.commit[:12]} on the branch {name} changes "
                f"{first_few(paths, _SHOWN_FILES, before_rest=' and ')}, and was not checked. "
                "Work is checked on the branch that is checked out"
            )
            fact = Fact("commits", Reason.COMMITS_LEFT, _EXPECTED, seen)
            facts[work.branch] = fact.approvable(work.commit).after_approvals(run.approved)
    return facts


def note_verified(start: Start, run: Run, root: str) -> None:
    """The agent may commit these files as they are, and then leave the branch."""
    cache = digests.Cache(root)
    present = [_version(path, tree.identify(f"{root}/{path}", cache)) for path in start.changes()]
    every = list(dict.fromkeys([*present, *_verified_versions(run)]))
    store.write(_file(run), {"versions": every[: limits.FILES]})


def _verified_versions(run: Run) -> list[str]:
    return list(store.recall(_file(run)).get("versions", []))


def _file(run: Run) -> str:
    """A worktree's run and its parent's share it."""
    owner = run.session or run.id
    return store.path("lists", hashing.digest(["verified", owner, run.project, run.contract]))


def _version(path: str, identity: str | None) -> str:
    return f"{identity} {path}"
