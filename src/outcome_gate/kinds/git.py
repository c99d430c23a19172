"""The repository: new commits, what they touch, and whether the remote has them."""

from __future__ import annotations

from outcome_gate.evidence import content
from outcome_gate.rules import hashing
from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.facts import Fact
from outcome_gate.rules.states import Reason
from outcome_gate.rules.times import timestamp
from outcome_gate.workspace import git, project, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from outcome_gate.evidence.context import CheckContext
    from outcome_gate.rules.specs import Spec

SHOWN_PATHS = 10
QUIETLY = (
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--no-recurse-submodules",
)


def prepare(spec: Spec) -> Spec:
    from outcome_gate.formats.patterns import patterns
    from outcome_gate.formats.yamltext import listed

    rules = {"committed": True, "pushed": False, **(spec["git"] or {})}
    touches = [[line, patterns(line)] for line in listed(rules.get("touches"))]
    return {**spec, "git": {**rules, "touches": touches}}


def promise(spec: Spec) -> str:
    rules = spec["git"]
    touching = (
        f" touching {', '.join(line for line, _ in rules['touches'])}" if rules["touches"] else ""
    )
    rest = [
        text
        for key, text in (("committed", "nothing is left uncommitted"), ("pushed", "it is pushed"))
        if rules[key]
    ]
    return "; ".join([f"there is a new commit{touching}", *rest])


def observe(spec: Spec, context: CheckContext) -> Iterator[Fact]:
    root, rules, baseline = context.tree, spec["git"], context.baseline
    git.output(root, "rev-parse", "--git-dir")
    if not (head := git.head(root)):
        raise Unmet(Reason.NOT_FOUND, "the repository has no commit", "a commit")
    committed_at = int(
        git.output(root, "show", "--no-patch", "--no-show-signature", "--format=%ct", head)
    )
    context.details["modified_at"] = timestamp(committed_at)
    content.record_digest(spec, context, hashing.digest(head.encode()))
    start = baseline.head
    moved = not start or not is_ancestor(root, head, start)
    if not moved and not baseline.is_late:
        raise Unmet(
            Reason.HEAD_UNMOVED,
            "HEAD has no commit that is new since the run began",
            "a new commit",
        )
    if rules["pushed"]:
        yield pushed(root, head, context.deadline)
    if moved:
        paths = (
            git.entries(root, "diff", "--name-only", "--no-renames", "--relative", start, head)
            if start
            else None
        )
        yield from touched(rules, root, list(git.blobs(root, head)) if paths is None else paths)
    if rules["committed"]:
        yield committed(context)
    if not moved:
        yield Fact(
            "new commit",
            Reason.NO_RECORDED_START,
            "a commit made during the run",
            "no start was recorded",
        )
    elif committed_at < int(baseline.started):
        seen = f"HEAD moved to a commit made at {timestamp(committed_at)}, before the run began"
        yield Fact(
            "new commit", Reason.OLD_COMMIT, "a commit made during the run", seen
        ).approvable(head)


def is_ancestor(root: str, old: str, new: str) -> bool:
    finished = git.run(root, "merge-base", "--is-ancestor", old, new)
    if finished.status not in (0, 1):
        raise Unmet(Reason.GIT_FAILED, f"git cannot compare {old[:12]} with {new[:12]}")
    return not finished.status


def touched(rules: Spec, root: str, paths: list[str]) -> Iterator[Fact]:
    seen = f"the commits change {', '.join(paths[:SHOWN_PATHS]) or 'no file'}"
    yield Fact.of("new commit", bool(paths), Reason.EMPTY, "a commit that changes a file", seen)
    for line, pattern in rules["touches"]:
        holds = any(map(tree.selector(pattern, root), paths))
        yield Fact.of("touches", holds, Reason.PATHS_UNTOUCHED, f"a change to {line}", seen)


def committed(context: CheckContext) -> Fact:
    """What the user had left uncommitted before the run is not the agent's to commit."""
    if not (before := context.baseline.snapshot):
        raise Unmet(
            Reason.NO_BASELINE, f"the working tree was not recorded: {context.baseline.problem}"
        )
    left = [
        path for path, now in context.snapshot().files.items() if before.files.get(path, "") != now
    ]
    seen = f"uncommitted: {', '.join(left[:SHOWN_PATHS]) or 'nothing'}"
    return Fact.of(
        "committed", not left, Reason.UNCOMMITTED, "all of the run's changes committed", seen
    )


def pushed(root: str, head: str, deadline: float) -> Fact:
    """This asks the remote. A tracking ref is a local file, and may be stale or forged."""
    branch = (git.branch(root) or "").removeprefix("refs/heads/")
    remote = _Remote(root, _push_remote(root, branch), deadline)
    wanted = _meant_branches(root, branch, remote)
    expected = f"{head[:12]} on {remote.name}" + (f", in the branch {branch}" if branch else "")
    if any(remote.has(head, ref) for ref in wanted):
        return Fact("pushed", None, expected, f"{remote.name} has it")
    others = [ref.removeprefix("refs/heads/") for ref, tip in remote.tips.items() if tip == head]
    if not others:
        return Fact("pushed", Reason.NOT_PUSHED, expected, f"{remote.name} does not have it")
    seen = f"{remote.name} has it only in {', '.join(others)}, which no branch here pushes to"
    return Fact("pushed", Reason.NOT_PUSHED, expected, seen)


def _push_remote(root: str, branch: str) -> str:
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    remotes = git.output(root, "remote").split()
    for name in [*(git.ask(root, "config", key) for key in keys), "origin", *remotes]:
        if name in remotes:
            return name
    raise Unmet(Reason.UNREACHABLE, "the repository has no remote")


def _meant_branches(root: str, branch: str, remote: _Remote) -> list[str]:
    """A push to any other name may be a slip of the keyboard, which delivers nothing."""
    if branch:
        own = [f"refs/heads/{branch}", git.ask(root, "config", f"branch.{branch}.merge")]
    else:
        own = [*git.output(root, "for-each-ref", "--format=%(refname)", "refs/heads").split()]
    return [ref for ref in dict.fromkeys([*own, remote.default]) if ref in remote.tips]


class _Remote:
    def __init__(self, root: str, name: str, deadline: float) -> None:
        self.top = project.git_top(root) or root  # A relative address starts there.
        self.name = name
        self.deadline = deadline
        self.url = git.output(root, "remote", "get-url", "--push", name).strip()
        self.default: str | None = None
        self.tips: dict[str, str] = {}
        asked = ("ls-remote", "--symref", "--", self.url, "HEAD", "refs/heads/*")
        for line in git.output(self.top, *asked, deadline=deadline).splitlines():
            target, ref = line.split("\t")
            if ref == "HEAD" and target.startswith("ref: "):
                self.default = target.removeprefix("ref: ")
            elif ref.startswith("refs/heads/"):
                self.tips[ref] = target

    def has(self, commit: str, ref: str) -> bool:
        """Someone may have pushed on top of it."""
        if git.ask(self.top, "cat-file", "-e", self.tips[ref]) is None:
            git.output(self.top, "fetch", *QUIETLY, "--", self.url, ref, deadline=self.deadline)
        return is_ancestor(self.top, commit, self.tips[ref])
