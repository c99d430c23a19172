"""Whether a commit was pushed. A tracking ref may be stale or forged, so this asks the remote."""

from __future__ import annotations

from outcome_gate.kinds.git.commits import is_ancestor
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.workspace import git, project

_BRANCHES = "refs/heads/"
_QUIETLY = (
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--no-recurse-submodules",
)


def pushed(root: str, head: str, deadline: float) -> Fact:
    branch = (git.branch(root) or "").removeprefix(_BRANCHES)
    remote = _Remote(root, _push_remote(root, branch), deadline)
    expected = f"{head[:12]} on {remote.name}"
    if branch:
        expected += f", in the branch {branch}"
    if any(remote.has(head, ref) for ref in _meant_branches(root, branch, remote)):
        return Fact("pushed", None, expected, f"{remote.name} has it")
    others = [ref.removeprefix(_BRANCHES) for ref, tip in remote.tips.items() if tip == head]
    if not others:
        return Fact("pushed", Reason.NOT_PUSHED, expected, f"{remote.name} does not have it")
    seen = f"{remote.name} has it only in {', '.join(others)}, which no branch here pushes to"
    return Fact("pushed", Reason.NOT_PUSHED, expected, seen)


def _push_remote(root: str, branch: str) -> str:
    remotes = git.output(root, "remote").split()
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    configured = [git.ask(root, "config", key) for key in keys]
    for name in [*configured, "origin", *remotes]:
        if name and name in remotes:
            return name
    raise Unmet(Reason.UNREACHABLE, "the repository has no remote")


def _meant_branches(root: str, branch: str, remote: _Remote) -> list[str]:
    """A push to any other name may be a slip of the keyboard, which delivers nothing."""
    candidates: list[str | None] = []
    if branch:
        candidates.append(_BRANCHES + branch)
        candidates.append(git.ask(root, "config", f"branch.{branch}.merge"))
    else:
        candidates += git.output(root, "for-each-ref", "--format=%(refname)", "refs/heads").split()
    candidates.append(remote.default)
    return [ref for ref in dict.fromkeys(candidates) if ref and ref in remote.tips]


class _Remote:
    def __init__(self, root: str, name: str, deadline: float) -> None:
        self.name = name
        self.default: str | None = None  # The ref of its default branch.
        self.tips: dict[str, str] = {}  # The commit of each branch's ref.
        self._top = project.git_top(root) or root  # A relative address starts there.
        self._deadline = deadline
        self._url = git.output(root, "remote", "get-url", "--push", name).strip()
        self._list_branches()

    def has(self, commit: str, ref: str) -> bool:
        """Someone may have pushed on top of it."""
        tip = self.tips[ref]
        is_fetched = git.ask(self._top, "cat-file", "-e", tip) is not None
        if not is_fetched:
            git.output(self._top, "fetch", *_QUIETLY, "--", self._url, ref, deadline=self._deadline)
        return is_ancestor(self._top, commit, tip)

    def _list_branches(self) -> None:
        asked = ("ls-remote", "--symref", "--", self._url, "HEAD", f"{_BRANCHES}*")
        for line in git.output(self._top, *asked, deadline=self._deadline).splitlines():
            target, ref = line.split("\t")
            if ref == "HEAD" and target.startswith("ref: "):
                self.default = target.removeprefix("ref: ")
            elif ref.startswith(_BRANCHES):
                self.tips[ref] = target
